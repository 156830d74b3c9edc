import { ok } from 'node:assert';
import type { Write } from '../../../node/replication/publisher.js';
import { sleep } from '../../../protocol/mod.js';
import type { Machines, Running } from './machines.js';

/** This is time enough for a write to get past two replicas that do not answer. */
const ACKNOWLEDGED_WITHIN_MS = 12_000;
/** After this long, no message from before a split is under way or counts as recent. */
const CUT_OFF_MS = 5000;
/** A member learns that a split has ended from its regular probes, which need not have run when the others settle. */
const NOTICED_WITHIN_MS = 15_000;

/** Returns whether the writes were acknowledged, with a second member in reach from start to end. */
export async function writeWithSecondMember(machines: Machines, { node }: Running, writes: Write[]): Promise<boolean> {
  const { swarm, up } = machines;
  const { roster, rpc } = node.swarm;
  const inReach = (): Running[] =>
    up.filter(({ id, leaving }) => !leaving && roster.placement.members.includes(id) && !rpc.health.isFailing(id));
  const before = inReach();
  const timeout = new AbortController();
  const written = node.publisher.publish(writes, 'shared').then((outcomes) => Promise.all(outcomes));
  const outcomes = await swarm.run(Promise.race([written, sleep(swarm.clock, ACKNOWLEDGED_WITHIN_MS, timeout.signal)]));
  timeout.abort();
  return outcomes !== undefined && inReach().filter((machine) => before.includes(machine)).length > 1;
}

export async function checkCutOff({ swarm }: Machines, { id, node }: Running): Promise<void> {
  const cutAt = node.world.clock.now();
  swarm.network.split([id]);
  await swarm.clock.advance(CUT_OFF_MS);
  const { stale } = await swarm.run(node.searcher.search({ query: 'rook', limit: 1 }));
  ok(stale !== undefined, `${id} is cut off, and its answer is not marked stale`);
  ok(Date.parse(stale.since) < cutAt + CUT_OFF_MS, `${id} says that it was cut off later than it was`);
}

/** Members that were lost and not given up still count, so the check needs most of all that ever joined. */
export async function checkNoneStale({ swarm, up, made }: Machines): Promise<void> {
  if (2 * up.length <= made) return;
  const hasNotProbed = ({ node }: Running): boolean =>
    node.isolation.staleness() !== undefined && up.some(({ id }) => node.swarm.rpc.health.isFailing(id));
  if (up.some(hasNotProbed)) await swarm.clock.advance(NOTICED_WITHIN_MS);
  for (const { id, node } of up) ok(node.isolation.staleness() === undefined, `${id} is stale in a settled swarm`);
}
