import { PartitionSet } from '../../index/mod.js';
import { CATCH_UP, type PeerId } from '../../protocol/mod.js';
import type { Departure } from '../membership/departure.js';
import { sharesByPeer } from '../membership/shares.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageRepository } from '../pages/repository.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { JoinDelay } from './join-delay.js';
import type { RangeDigests } from './range-digests.js';
import { compare, type Direction, reconcile } from './reconcile.js';
import { readPartitions } from './replica.js';

/** Changes of the roster come in bursts, which one step handles together. */
const AFTER_CHANGE_MS = 250;
/** This many partitions are reconciled with a peer at once, as each takes a few round trips however small it is. */
const PARTITIONS_AT_ONCE = 4;
const AUDIT_EVERY_MS = 60_000;
const LONGEST_RETRY_MS = 10_000;
/** A leaver that is keeping its last partition looks this often whether it may give that up. */
const LAST_PARTITION_POLL_MS = 250;

/**
 * Brings what this node holds in line with placement, and with the other replicas.
 *
 * After a restart it answers for a partition once a current replica, or else every other holder, has been compared. It
 * compares with one fellow replica a minute, and with all when a peer comes back. A clock that is set back puts those
 * comparisons off by the size of the step.
 */
export class Repair {
  private readonly task: BackgroundTask;
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  /** These partitions missed further writes while they were being compared. */
  private missedMeanwhile = PartitionSet.NONE;
  /** These partitions are being copied, and have been placed on this node ever since the copy began. */
  private copying = PartitionSet.NONE;
  private readonly joinDelay: JoinDelay;
  private delaying = false;
  private keepingLast = false;
  private audit: 'all' | 'one' | undefined;
  private nextAudit: number;
  changes = 0;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random'>,
    private readonly settings: Pick<NodeSettings, 'role'>,
    private readonly swarm: Swarm,
    private readonly repository: PageRepository,
    private readonly digests: RangeDigests,
    private readonly holdings: Holdings,
    private readonly departure: Pick<Departure, 'hasUnfinishedWork'>,
    /** Hands on what else belongs to the pages of partitions that are about to be dropped. */
    private readonly beforeDropping: (partitions: PartitionSet) => Promise<unknown>,
  ) {
    this.joinDelay = new JoinDelay(world, swarm);
    this.task = new BackgroundTask(world, 'repair', () => this.step());
    this.nextAudit = world.clock.now() + AUDIT_EVERY_MS * (0.5 + world.random());
    swarm.membership.onChange(() => {
      this.joinDelay.noteMembers();
      if (this.copying.size > 0) this.copying = this.copying.intersect(holdings.assigned);
      this.task.wake(AFTER_CHANGE_MS);
    });
    swarm.membership.onReturn(() => this.fallBehind(PartitionSet.ALL));
    swarm.rpc.health.onRecovery(() => this.auditAll());
    swarm.rpc.handle(CATCH_UP, ({ partitions }) => {
      const missed = readPartitions(partitions);
      if (missed.size > 0) this.fallBehind(missed);
      else this.expedite();
      return {};
    });
  }

  get busy(): boolean {
    return this.audit === 'all' || this.wanted.size + this.holdings.behind.size + this.surplus.size > 0;
  }

  /** Makes one attempt to become ready before it resolves, and goes on in the background. */
  async start(): Promise<void> {
    await this.catchUp();
    this.task.wake();
  }

  async stop(): Promise<void> {
    await this.task.stop();
    await this.digests.save();
  }

  /** Compares every partition with all its other replicas, while going on answering for it. */
  auditAll(): void {
    this.audit = 'all';
    this.task.wake(AFTER_CHANGE_MS);
  }

  /** A request to catch up that names no partition says that someone is waiting for this node's copies. */
  private expedite(): void {
    if (this.wanted.size === 0) return;
    this.joinDelay.waive();
    if (this.delaying) this.task.wake();
  }

  private fallBehind(partitions: PartitionSet): void {
    this.holdings.behind = this.holdings.behind.union(partitions.intersect(this.holdings.whole));
    this.missedMeanwhile = this.missedMeanwhile.union(partitions);
    this.task.wake();
  }

  private get wanted(): PartitionSet {
    return this.holdings.assigned.without(this.holdings.whole);
  }

  /** A visitor keeps what it has: the daemon that starts on its folder later will most likely need it. */
  private get surplus(): PartitionSet {
    if (this.settings.role === 'visitor') return PartitionSet.NONE;
    return this.holdings.whole.union(this.repository.pages.occupied).without(this.holdings.assigned);
  }

  private async step(): Promise<number> {
    await this.catchUp();
    const delayMs = await this.joinDelay.remainingMs(this.wanted);
    this.delaying = delayMs > 0;
    if (!this.delaying) await this.copyWanted();
    if (this.wanted.size === 0) this.joinDelay.reset();
    await this.handOver();
    if (this.world.clock.now() >= this.nextAudit) {
      this.audit ??= 'one';
      await this.digests.save();
    }
    if (this.audit !== undefined) await this.runAudit();
    if (this.delaying) return delayMs;
    if (this.keepingLast) return LAST_PARTITION_POLL_MS;
    if (this.busy) return this.backoff.next();
    this.backoff.reset();
    return Math.min(AUDIT_EVERY_MS, this.nextAudit - this.world.clock.now());
  }

  private async catchUp(): Promise<void> {
    const { behind } = this.holdings;
    if (behind.size === 0) return;
    this.missedMeanwhile = PartitionSet.NONE;
    let checked = PartitionSet.NONE;
    let unreconciled = PartitionSet.NONE;
    const shares = sharesByPeer(behind, (partition) => this.otherHolders(partition));
    await Promise.all(
      [...shares].map(async ([peer, share]) => {
        const { done, current } = await this.reconcileWith(peer, share);
        checked = checked.union(current);
        unreconciled = unreconciled.union(share.without(done));
      }),
    );
    // A replica that is behind too proves nothing, unless every other replica has been compared as well.
    checked = checked.union(behind.without(unreconciled));
    await this.repository.indexed();
    this.holdings.behind = this.holdings.behind.without(checked.intersect(behind).without(this.missedMeanwhile));
    this.changes++;
  }

  private async copyWanted(): Promise<void> {
    const tried = new Set<PeerId>();
    while (!this.task.stopped) {
      this.missedMeanwhile = PartitionSet.NONE;
      this.copying = this.wanted;
      const shares = sharesByPeer(this.copying, (partition) => {
        const sources = this.otherHolders(partition).filter((peer) => !tried.has(peer));
        const { health } = this.swarm.rpc;
        return sources.sort((a, b) => health.penalty(a) - health.penalty(b)).slice(0, 1);
      });
      if (shares.size === 0) return;
      let copied = PartitionSet.NONE;
      for (const [peer, share] of shares) {
        const { current } = await this.reconcileWith(peer, share);
        if (current.size < share.size) tried.add(peer);
        copied = copied.union(current);
      }
      await this.repository.indexed();
      if (this.task.stopped) return;
      // Only a partition that was placed here all along has had every write since its copy.
      await this.holdings.gain(copied.intersect(this.copying));
      this.holdings.behind = this.holdings.behind.union(this.missedMeanwhile.intersect(this.holdings.whole));
      this.changes++;
    }
  }

  /** A copy is dropped only when every placed replica has said that it keeps all that is in it. */
  private async handOver(): Promise<void> {
    const { roster } = this.swarm;
    const { pages } = this.repository;
    const { placement } = roster;
    const takenOver = (partition: number): boolean => {
      const replicas = placement.replicasOf(partition);
      return replicas.length > 0 && replicas.every((peer) => roster.holders('pages', partition).includes(peer));
    };
    let safe = PartitionSet.of([...this.surplus].filter(takenOver));
    this.keepingLast = await this.mustKeepOne(safe);
    if (this.keepingLast) safe = safe.without(PartitionSet.of([...this.holdings.whole].slice(0, 1)));
    if (safe.size === 0) return;
    this.holdings.leaving = safe;
    try {
      const heads = new Map([...safe].map((partition) => [partition, pages.summary(partition).head]));
      const shares = sharesByPeer(safe, (partition) => placement.replicasOf(partition));
      // Digests do not show damage, and the last member would have no other copy to heal from.
      const direction = placement.members.length === 1 && this.swarm.manifest.replicas > 1 ? 'give-all' : 'give';
      for (const [peer, share] of shares) {
        safe = safe.without(share.without((await this.reconcileWith(peer, share, direction)).kept));
      }
      await this.beforeDropping(safe);
      if (roster.placement !== placement || this.task.stopped) return;
      await this.holdings.lose(safe);
      await this.repository.drop(safe, (partition) => pages.summary(partition).head === heads.get(partition));
      this.changes++;
    } finally {
      this.holdings.leaving = PartitionSet.NONE;
    }
  }

  /**
   * The others watch a member that does not serve only while it holds a partition. So a leaver keeps one until its
   * hosts and writes are handed over, and if it crashes before that, it is marked absent and its hosts are crawled again.
   */
  private async mustKeepOne(dropping: PartitionSet): Promise<boolean> {
    const { roster, self } = this.swarm;
    const { whole } = this.holdings;
    if (whole.size === 0 || !dropping.contains(whole) || roster.get(self)?.serves === true) return false;
    return this.departure.hasUnfinishedWork();
  }

  private async runAudit(): Promise<void> {
    const shares = [...sharesByPeer(this.holdings.whole, (partition) => this.otherHolders(partition))];
    const one = Math.floor(this.world.random() * shares.length);
    const chosen = this.audit === 'all' ? shares : shares.slice(one, one + 1);
    this.audit = undefined;
    this.nextAudit = this.world.clock.now() + AUDIT_EVERY_MS;
    for (const [peer, share] of chosen) {
      if (!this.swarm.rpc.health.isFailing(peer)) await this.reconcileWith(peer, share);
    }
  }

  /** Returns the partitions that were reconciled, and which of those the peer has up to date and will keep. */
  private async reconcileWith(
    peer: PeerId,
    partitions: PartitionSet,
    direction: Direction = 'both',
  ): Promise<Record<'done' | 'current' | 'kept', PartitionSet>> {
    const { pages } = this.repository;
    const found = await compare(this.swarm, pages, peer, partitions);
    if (found === undefined) return { done: PartitionSet.NONE, current: PartitionSet.NONE, kept: PartitionSet.NONE };
    const due =
      direction === 'give-all' ? found.differing.union(found.whole.intersect(pages.occupied)) : found.differing;
    const unfinished = new Set(due);
    const queue = [...due];
    const reconcileNext = async (): Promise<void> => {
      for (let partition = queue.pop(); partition !== undefined; partition = queue.pop()) {
        if (this.task.stopped || this.swarm.rpc.health.isFailing(peer)) return;
        if (direction === 'both' && !this.holdings.takesWrites(partition)) continue;
        if (await reconcile(this.swarm, this.digests, peer, partition, direction)) unfinished.delete(partition);
        this.changes++;
      }
    };
    const outcomes = await Promise.allSettled(Array.from({ length: PARTITIONS_AT_ONCE }, reconcileNext));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    const done = found.whole.without(PartitionSet.of(unfinished));
    return { done, current: done.intersect(found.current), kept: done.intersect(found.kept) };
  }

  private otherHolders(partition: number): PeerId[] {
    const { roster, rpc, self } = this.swarm;
    return roster.holders('pages', partition).filter((peer) => peer !== self && !rpc.health.isDistrusted(peer));
  }
}
