import { PartitionSet } from '../../index/mod.js';
import type { PeerId } from '../../protocol/mod.js';
import type { ConvergenceCheck } from '../membership/isolation.js';
import { sharesByPeer } from '../membership/shares.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageRepository } from '../pages/repository.js';
import { compare } from './reconcile.js';
import type { Repair } from './repair.js';

/**
 * Makes a check that passes once each partition here has equalled that of every other reachable holder. They need not
 * all be equal at one moment, which they may never be under steady writes.
 */
export function convergenceCheck(
  swarm: Swarm,
  repository: PageRepository,
  holdings: Holdings,
  repair: Pick<Repair, 'auditAll'>,
): ConvergenceCheck {
  const { roster, rpc, self } = swarm;
  const equalled = new Map<PeerId, PartitionSet>();
  const isUsable = (peer: PeerId): boolean =>
    peer !== self && !rpc.health.isFailing(peer) && !rpc.health.isDistrusted(peer);
  const unconfirmed = (): Map<PeerId, PartitionSet> =>
    sharesByPeer(holdings.whole.intersect(roster.get(self)?.pages ?? PartitionSet.NONE), (partition) =>
      roster.holders('pages', partition).filter((peer) => isUsable(peer) && !equalled.get(peer)?.has(partition)),
    );
  return async () => {
    await Promise.all(
      [...unconfirmed()].map(async ([peer, share]) => {
        const found = await compare(swarm, repository.pages, peer, share);
        if (found) equalled.set(peer, share.without(found.differing).union(equalled.get(peer) ?? PartitionSet.NONE));
      }),
    );
    if (unconfirmed().size > 0) {
      repair.auditAll();
      return false;
    }
    await repository.indexed();
    return true;
  };
}
