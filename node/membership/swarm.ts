import { GET_MANIFEST, type Manifest, type PeerId, RecordSigner, Roster, Rpc } from '../../protocol/mod.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { findSwarm } from './join.js';
import { Membership } from './membership.js';

/** Holds what this node knows of its swarm, and its means to call the other members. */
export interface Swarm {
  self: PeerId;
  manifest: Manifest;
  recordSigner: RecordSigner;
  rpc: Rpc;
  roster: Roster;
  membership: Membership;
}

/** Finds the node's swarm and reads the members known before. It announces nothing and answers nobody yet. */
export async function openSwarm(world: World, settings: NodeSettings): Promise<{ swarm: Swarm; contact?: PeerId }> {
  const store = await section(world.store, 'membership');
  const { manifest, contact } = await findSwarm(world, store, settings);
  const recordSigner = new RecordSigner(world.signer, manifest.id);
  const roster = new Roster(recordSigner, manifest.replicas, settings.versions);
  const onFault = (err: unknown): void => world.log.error({ err }, 'a request failed');
  const rpc = new Rpc(world.transport, world.clock, manifest.id, onFault, roster);
  rpc.handle(GET_MANIFEST, () => manifest);
  const membership = new Membership(world, settings, store, { swarm: manifest.id, recordSigner, rpc, roster });
  await membership.load();
  return { swarm: { self: recordSigner.id, manifest, recordSigner, rpc, roster, membership }, contact };
}
