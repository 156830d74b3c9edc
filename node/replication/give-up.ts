import { PartitionSet } from '../../index/mod.js';
import type { PeerId } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';

/**
 * Declares the unresponsive members absent at once, and restarts the partitions that nobody else holds. This node
 * declares its own copies of those complete, and repair moves them to their replicas. Nothing is deleted, so the pages
 * of a holder that returns after all are merged in.
 */
export async function giveUp(swarm: Swarm, holdings: Holdings): Promise<{ members: PeerId[]; partitions: number }> {
  const { membership, roster } = swarm;
  const answers = await Promise.all(roster.active().map(async ({ id }) => ({ id, up: await membership.syncWith(id) })));
  const members = answers.flatMap(({ id, up }) => (up ? [] : id));
  for (const member of roster.active()) if (members.includes(member.id)) membership.declareAbsent(member);
  const lost = PartitionSet.where((partition) => roster.holders('pages', partition).length === 0);
  await holdings.gain(lost);
  await membership.syncWithSome();
  return { members, partitions: lost.size };
}
