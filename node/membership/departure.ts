import { sleep } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';
import type { Swarm } from './swarm.js';

const POLL_EVERY_MS = 200;

/** Counts what a member must hand over. `writes` wait in its outbox, and `leads` are URLs in progress. */
export type RemainingWork = Record<'partitions' | 'hosts' | 'leads' | 'writes', number>;

/** Takes this node out of its swarm. Repair, the publisher and the crawler do the work, and report what is left. */
export class Departure {
  private readonly counters = new Map<keyof RemainingWork, () => number | Promise<number>>();

  constructor(
    private readonly world: Pick<World, 'clock'>,
    private readonly swarm: Pick<Swarm, 'self' | 'roster' | 'membership'>,
  ) {}

  track(kind: keyof RemainingWork, count: () => number | Promise<number>): void {
    this.counters.set(kind, count);
  }

  /**
   * Retires this node, and waits until the others have all that it held. It can be called again to wait longer. With no
   * other member to take over, the outcome is `alone`, and the node keeps what it has.
   */
  async handOver(signal?: AbortSignal): Promise<{ outcome: 'done' | 'waiting' | 'alone'; left: RemainingWork }> {
    const { membership, roster, self } = this.swarm;
    // A fetch that ends between two of the counts becomes a write, so the counts must be zero twice in a row.
    for (let wasEmpty = false; ; await sleep(this.world.clock, POLL_EVERY_MS, signal)) {
      const successors = roster.placement.members.filter((peer) => peer !== self);
      if (successors.length === 0) {
        membership.stay();
        return { outcome: 'alone', left: await this.left() };
      }
      membership.retire();
      const left = await this.left();
      const empty = Object.values(left).every((count) => count === 0);
      // Unless some member has this node's last record, the swarm would wait a grace period for it.
      if (empty && wasEmpty && (await membership.syncWithSome())) return { outcome: 'done', left };
      if (signal?.aborted === true) return { outcome: 'waiting', left };
      wasEmpty = empty;
    }
  }

  /** Says whether anything other than partitions is left to hand over. */
  async hasUnfinishedWork(): Promise<boolean> {
    const { hosts, leads, writes } = await this.left();
    return hosts + leads + writes > 0;
  }

  private async left(): Promise<RemainingWork> {
    const left: RemainingWork = { partitions: 0, hosts: 0, leads: 0, writes: 0 };
    for (const [kind, count] of this.counters) left[kind] = await count();
    return left;
  }
}
