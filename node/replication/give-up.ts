import { PartitionSet } from '../../index/mod.js';
import { EXCHANGE_ROSTERS, type PeerId, unanswered } from '../../protocol/mod.js';
import { isExpected } from '../membership/isolation.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';

/**
 * Declares the unresponsive members absent for good, and restarts the partitions that nobody else holds. This node
 * declares its own copies of those complete, and repair moves them to their replicas. Nothing is deleted, so the pages
 * of a holder that returns after all are merged in.
 *
 * Between their pages and a later write, the higher counter wins. They are ranked by the next epoch of link analysis,
 * and until then answers have full coverage and older ranks.
 */
export async function giveUp(swarm: Swarm, holdings: Holdings): Promise<{ members: PeerId[]; partitions: number }> {
  const { membership, roster, rpc } = swarm;
  const expected = roster.all().filter(isExpected);
  const answers = await Promise.all(expected.map(async ({ id }) => ({ id, up: await membership.syncWith(id) })));
  const members = answers.flatMap(({ id, up }) => (up ? [] : id));
  for (const member of roster.all()) if (members.includes(member.id)) membership.declareAbsent(member, true);
  const lost = PartitionSet.where((partition) => roster.holders('pages', partition).length === 0);
  await holdings.gain(lost);
  // The digests of rosters do not cover members that were absent already, so a comparison would not spread this.
  const records = roster.records();
  const others = answers.filter(({ id, up }) => up && id !== swarm.self);
  await Promise.all(others.map(({ id }) => rpc.call(id, EXCHANGE_ROSTERS, records).catch(unanswered)));
  return { members, partitions: lost.size };
}
