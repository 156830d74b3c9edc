import { PartitionSet } from '../../index/mod.js';
import type { PeerId } from '../../protocol/mod.js';

/** Inverts a mapping from partitions to peers, and so gives the partitions of each peer. */
export function sharesByPeer(
  partitions: Iterable<number>,
  peersOf: (partition: number) => readonly PeerId[],
): Map<PeerId, PartitionSet> {
  const lists = new Map<PeerId, number[]>();
  for (const partition of partitions) {
    for (const peer of peersOf(partition)) {
      const list = lists.get(peer);
      if (list === undefined) lists.set(peer, [partition]);
      else list.push(partition);
    }
  }
  return new Map([...lists].map(([peer, list]) => [peer, PartitionSet.of(list)]));
}
