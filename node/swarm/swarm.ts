import type { Manifest, Notary, PeerId, Roster, Rpc } from '../../protocol/mod.js';
import type { Membership } from './membership.js';

/** This node's place among its peers. */
export interface Swarm {
  self: PeerId;
  manifest: Manifest;
  notary: Notary;
  rpc: Rpc;
  roster: Roster;
  membership: Membership;
}
