import { GET_MANIFEST, type Manifest, type PeerId, RecordSigner, Roster, Rpc } from '../../protocol/mod.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { Admissions } from './admissions.js';
import { withFirstMembers } from './first-members.js';
import { findSwarm, pinSwarm } from './join.js';
import { Membership } from './membership.js';
import { Tickets } from './tickets.js';

/** Holds what this node knows of its swarm, and its means to call the other members. */
export interface Swarm {
  self: PeerId;
  manifest: Manifest;
  recordSigner: RecordSigner;
  rpc: Rpc;
  roster: Roster;
  membership: Membership;
  admissions: Admissions;
  tickets: Tickets;
}

/** Finds the node's swarm and reads the members known before. It announces nothing and serves no member yet. */
export async function openSwarm(world: World, settings: NodeSettings): Promise<{ swarm: Swarm; contact?: PeerId }> {
  const store = await section(world.store, 'membership');
  const { manifest: found, contact } = await findSwarm(world, store, settings);
  const recordSigner = new RecordSigner(world.signer, found.id);
  const roster = new Roster(recordSigner, found.replicas, settings.versions);
  const onFault = (err: unknown): void => world.log.error({ err }, 'a request failed');
  const rpc = new Rpc(world.transport, world.clock, found.id, onFault, roster);
  const manifest = found.founder === '' ? await withFirstMembers(found, store, rpc, contact) : found;
  const admissions = new Admissions(world, settings, store, manifest, recordSigner);
  await admissions.load();
  if (manifest !== found) {
    // Members that upgraded earlier may not know all who have joined since.
    await admissions.sponsor(manifest.firstMembers);
    await pinSwarm(store, manifest, false);
  }
  const tickets = await Tickets.open(world.clock, store);
  rpc.handle(GET_MANIFEST, () => manifest);
  const parts = { self: recordSigner.id, manifest, recordSigner, rpc, roster, admissions, tickets };
  const membership = new Membership(world, settings, store, parts);
  await membership.load();
  return { swarm: { ...parts, membership }, contact };
}
