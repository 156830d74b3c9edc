import type { PartitionSet } from '../../../index/mod.js';
import type { PeerId } from '../../../protocol/mod.js';
import { sharesByPeer } from '../../membership/shares.js';

/**
 * Assigns each partition to one of its holders by greedy set cover: of the peers with the lowest `rank`, it takes the
 * one that holds most of what is left. A partition with no holder is left out.
 */
export function cover(
  partitions: PartitionSet,
  holdersOf: (partition: number) => readonly PeerId[],
  rank: (peer: PeerId) => number,
): Map<PeerId, PartitionSet> {
  const offers = new Map(
    [...sharesByPeer(partitions, holdersOf)].map(([peer, held]) => [
      peer,
      { peer, held, left: held.size, rank: rank(peer) },
    ]),
  );
  const shares = new Map<PeerId, PartitionSet>();
  let uncovered = partitions;
  while (offers.size > 0) {
    const best = [...offers.values()].reduce((a, b) => ((a.rank - b.rank || b.left - a.left) <= 0 ? a : b));
    const share = best.held.intersect(uncovered);
    shares.set(best.peer, share);
    uncovered = uncovered.without(share);
    for (const partition of share) {
      for (const peer of holdersOf(partition)) {
        const offer = offers.get(peer);
        if (offer !== undefined && --offer.left === 0) offers.delete(peer);
      }
    }
  }
  return shares;
}
