import { PartitionSet } from '../index/mod.js';
import { GET_MANIFEST, Notary, type PeerId, Roster, Rpc } from '../protocol/mod.js';
import { openTermPartitions, type TermPartitions } from './feed/term-partitions.js';
import { Counters } from './pages/counters.js';
import { Holdings } from './pages/holdings.js';
import { Outbox } from './pages/outbox.js';
import { Publisher } from './pages/publisher.js';
import { Repair } from './pages/repair.js';
import { serveReplica } from './pages/replica.js';
import { Shelf } from './pages/shelf.js';
import type { NodeSettings } from './settings.js';
import { META, OUTBOX, SHELVES } from './storage/sections.js';
import { Departure } from './swarm/departure.js';
import { findSwarm } from './swarm/join.js';
import { Membership } from './swarm/membership.js';
import type { Swarm } from './swarm/swarm.js';
import { section, type World } from './world.js';

/** Under IFG the holders of term partitions ask for a page's terms just after it is indexed here. */
const ANALYSIS_CACHE_BYTES = 32 * 1024 * 1024;

/** The part of a node that keeps pages, on which crawling, link analysis and search are built. */
export interface Core {
  world: World;
  settings: NodeSettings;
  swarm: Swarm;
  /** This node's share of the swarm's pages, and which partitions those are. */
  shared: Shelf;
  holdings: Holdings;
  /** Pages that never leave this node. */
  own: Shelf;
  terms: TermPartitions | undefined;
  publisher: Publisher;
  repair: Repair;
  departure: Departure;
}

/** Opens the stores and finds the swarm, but announces nothing and answers nobody yet. */
export async function openCore(world: World, settings: NodeSettings): Promise<{ core: Core; contact?: PeerId }> {
  const meta = await section(world.store, META);
  const { manifest, contact } = await findSwarm(world, meta, settings);
  const notary = new Notary(world.signer, manifest.id);
  const roster = new Roster(notary, manifest.replicas);
  const rpc = new Rpc(world.transport, world.clock, manifest.id, (err) => world.log.error({ err }, 'a request failed'));
  rpc.handle(GET_MANIFEST, () => manifest);
  const membership = new Membership(world, settings, meta, { swarm: manifest.id, notary, rpc, roster });
  await membership.load();
  const swarm: Swarm = { self: notary.id, manifest, notary, rpc, roster, membership };

  const cacheBytes = manifest.layout === 'ifg' ? ANALYSIS_CACHE_BYTES : 0;
  const shared = await Shelf.open(world, await section(world.store, SHELVES.shared), cacheBytes);
  const own = await Shelf.open(world, await section(world.store, SHELVES.private), 0);
  const holdings = await Holdings.open(swarm, meta);
  serveReplica(swarm, shared.pages, holdings);
  const terms = await openTermPartitions(world, swarm, shared, holdings);
  const outbox = await Outbox.open(await section(world.store, OUTBOX));
  const publisher = new Publisher(world, swarm, outbox, new Counters(await section(world.store, 'xc')), own.pages);
  const repair = new Repair(world, settings, swarm, shared, holdings);
  const departure = new Departure(world, swarm);
  departure.track('partitions', () => holdings.whole.union(shared.pages.occupied).size);
  departure.track('writes', () => publisher.backlog);
  return { core: { world, settings, swarm, shared, holdings, own, terms, publisher, repair, departure }, contact };
}

/** Every handler must be in place by now. */
export async function startCore({ swarm, holdings, repair, own, terms }: Core, contact?: PeerId): Promise<void> {
  swarm.rpc.listen();
  await swarm.membership.start({ pages: holdings.whole, terms: PartitionSet.NONE }, contact);
  await Promise.all([repair.start(), own.indexed()]);
  await terms?.follower.start();
}

export async function stopCore({ swarm, repair, publisher, terms, shared, own }: Core): Promise<void> {
  swarm.rpc.close();
  const stopping = [swarm.membership, repair, publisher, terms?.source, terms?.follower].map((part) => part?.stop());
  // Those may be waiting for the index, and closing its shelf lets them go.
  const outcomes = await Promise.allSettled([...stopping, shared.close(), own.close()]);
  await shared.pages.written();
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}
