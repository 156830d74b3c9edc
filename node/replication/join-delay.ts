import type { PartitionSet } from '../../index/mod.js';
import { GET_ACTIVITY, type PeerId, unanswered } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { World } from '../runtime/world.js';

/** The delay grows with the pages to copy, since a small copy costs little even if it is wasted. */
const DELAY_MS_PER_PAGE = 3;
const LONGEST_DELAY_MS = 5000;
/** A stream of joins postpones a copy for at most this long in all. */
const LONGEST_TOTAL_MS = 60_000;
const ASK_TIMEOUT_MS = 1000;

/** Postpones a new member's copies while others are still joining, because those take some of its partitions away. */
export class JoinDelay {
  private members = new Set<PeerId>();
  private lastJoinAt = -Infinity;
  private postponed?: { since: number; pagesPerPartition: number };
  private waived = false;

  constructor(
    private readonly world: Pick<World, 'clock'>,
    private readonly swarm: Pick<Swarm, 'self' | 'roster' | 'rpc' | 'manifest'>,
  ) {}

  /** Call it whenever the roster changes. */
  noteMembers(): void {
    const { members } = this.swarm.roster.placement;
    const joined = members.some((peer) => !this.members.has(peer));
    if (joined) this.lastJoinAt = this.world.clock.now();
    if (joined || members.length !== this.members.size) this.members = new Set(members);
  }

  /** Ends the delay, because someone is waiting for the copies. */
  waive(): void {
    this.waived = true;
  }

  /** Call it when nothing is left to copy. */
  reset(): void {
    this.postponed = undefined;
    this.waived = false;
  }

  /** Returns how many milliseconds the copying of these partitions should still wait. */
  async remainingMs(wanted: PartitionSet): Promise<number> {
    const { clock } = this.world;
    if (wanted.size === 0 || this.waived || clock.now() - this.lastJoinAt >= LONGEST_DELAY_MS) return 0;
    if ([...wanted].some((partition) => this.isUrgent(partition))) return 0;
    this.postponed ??= { since: clock.now(), pagesPerPartition: await this.pagesPerPartition(wanted) };
    const { since, pagesPerPartition } = this.postponed;
    const delay = Math.min(LONGEST_DELAY_MS, DELAY_MS_PER_PAGE * pagesPerPartition * wanted.size);
    const left = Math.min(this.lastJoinAt + delay, since + LONGEST_TOTAL_MS) - clock.now();
    // More than the delay is left only if the clock has been set back.
    return this.waived || left > delay + 1 ? 0 : Math.max(0, Math.ceil(left));
  }

  /** A copy is urgent if a leaver waits for it, or if the partition has lost a holder and is short of replicas. */
  private isUrgent(partition: number): boolean {
    const { roster, rpc, manifest } = this.swarm;
    const holders = roster.holders('pages', partition);
    if (holders.some((peer) => rpc.health.isFailing(peer) || roster.get(peer)?.serves === false)) return true;
    if (holders.length >= manifest.replicas) return false;
    return roster.all().some(({ absence, pages }) => absence !== undefined && pages.has(partition));
  }

  /** Asks one holder, and returns 0 if it does not answer. */
  private async pagesPerPartition(wanted: PartitionSet): Promise<number> {
    const { roster, rpc, self } = this.swarm;
    const holder = [...wanted].flatMap((partition) => roster.holders('pages', partition)).find((peer) => peer !== self);
    if (holder === undefined) return 0;
    const activity = await rpc.call(holder, GET_ACTIVITY, {}, { timeoutMs: ASK_TIMEOUT_MS }).catch(unanswered);
    const held = activity?.held ?? [];
    return held.reduce((sum, { pages }) => sum + pages, 0) / Math.max(1, held.length);
  }
}
