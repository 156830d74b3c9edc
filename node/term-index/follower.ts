import { Mutex } from 'async-mutex';
import { homeOf, PARTITIONS, PartitionSet } from '../../index/mod.js';
import {
  addDigests,
  FEED_CHANGED,
  type FeedResponse,
  type PeerId,
  READ_FEED,
  Refusal,
  sleep,
  unanswered,
} from '../../protocol/mod.js';
import { sharesByPeer } from '../membership/shares.js';
import type { Swarm } from '../membership/swarm.js';
import { isPageId } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import { readPartitions } from '../replication/replica.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import type { FeedSink } from './feed.js';
import { SourceTurns, TURN_MS } from './turns.js';

const AFTER_CHANGE_MS = 300;
const FIRST_PASS_MS = 1000;
const FLUSH_AFTER_MS = 20_000;
/** Sources are polled in case a notification was lost or one has died. Many sources are polled less often. */
const RECHECK_MS = 30_000;
const RECHECK_MS_PER_SOURCE = 4000;
const SOURCES_AT_ONCE = 8;
const MAX_RETRY_MS = 5000;

interface Cursor {
  source?: PeerId;
  position: number;
  digest?: number;
}

interface Checkpoint {
  terms: number[];
  complete: number[];
  cursors: Cursor[];
}

/** Keeps this node's term partitions up to date by reading each home partition's feed from one of its replicas. */
export class FeedFollower {
  changes = 0;
  private readonly task: BackgroundTask;
  private readonly flushing: BackgroundTask;
  private readonly backoff = new Backoff(MAX_RETRY_MS);
  private readonly updates = new Mutex();
  /** `terms` are the term partitions being filled, and `complete` those for which every home has been read. */
  private terms: PartitionSet;
  private complete: PartitionSet;
  private cursors: Cursor[];
  /** These home partitions may have unread changes. */
  private unread = PartitionSet.ALL;
  /** These homes have not been read to their end since this node started, returned or took more term partitions. */
  private unconfirmed = PartitionSet.ALL;
  private stale = true;
  /** This is true while some home can be read only from members of other versions, which an upgrade must end. */
  private awaitsUpgrade = false;
  /** Maps each home to its source's boot number at the last read. A restarted source forgets its followers. */
  private readonly boots = new Map<number, number | undefined>();
  private readonly firstPass = new AbortController();
  private readonly turns = new SourceTurns();
  private recheckAt = 0;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly holdings: Holdings,
    private readonly sink: FeedSink,
  ) {
    const saved = sink.checkpoint && (JSON.parse(Buffer.from(sink.checkpoint).toString()) as Checkpoint);
    this.terms = PartitionSet.of(saved?.terms ?? []);
    this.complete = PartitionSet.of(saved?.complete ?? []);
    this.cursors = saved?.cursors ?? initialCursors();
    sink.retain(this.terms);
    this.task = new BackgroundTask(world, 'following the homes', () =>
      this.step().finally(() => this.firstPass.abort()),
    );
    this.flushing = new BackgroundTask(world, 'flushing the term lists', () =>
      this.updates.runExclusive(() => this.flush()),
    );
    swarm.membership.onChange(() => this.task.wake(AFTER_CHANGE_MS));
    swarm.membership.onReturn(() => {
      this.stale = true;
      this.unread = this.unconfirmed = PartitionSet.ALL;
    });
    swarm.rpc.handle(FEED_CHANGED, ({ partitions }) => {
      this.unread = this.unread.union(readPartitions(partitions));
      this.task.wake();
      return {};
    });
  }

  get ready(): PartitionSet {
    return this.stale ? PartitionSet.NONE : this.complete;
  }

  get busy(): boolean {
    const reading = this.following && !this.awaitsUpgrade && (this.unread.size > 0 || this.task.running);
    return reading || !this.terms.equals(this.holdings.assigned);
  }

  /** Returns the sum of the homes' log digests, as far as they have been read. */
  get followed(): number | undefined {
    if (!this.following || this.awaitsUpgrade) return undefined;
    return this.cursors.reduce((sum, { digest }) => addDigests(sum, digest ?? 0), 0);
  }

  /** Returns the digest of a home's log as it was when last read, if it was read to its end. */
  digestOf(home: number): number | undefined {
    return this.cursors[home].digest;
  }

  /** Resolves when the first pass has ended, or after a short while if that takes long. */
  async start(): Promise<void> {
    this.task.wake();
    await sleep(this.world.clock, FIRST_PASS_MS, this.firstPass.signal);
  }

  requireReady(partitions: PartitionSet): void {
    if (!this.ready.contains(partitions)) throw new Refusal('not-ready', 'this node does not hold those terms');
  }

  async stop(): Promise<void> {
    await Promise.all([this.task.stop(), this.flushing.stop()]);
    await this.updates.runExclusive(() => this.flush()).finally(() => this.sink.close());
  }

  private get following(): boolean {
    return this.terms.size > 0 || (this.sink.always && this.holdings.whole.size > 0);
  }

  private async step(): Promise<number | undefined> {
    await this.reassign(this.holdings.assigned);
    if (!this.following) return undefined;
    const now = this.world.clock.now();
    this.unread = now >= this.recheckAt ? PartitionSet.ALL : this.unread.union(this.unsubscribed());
    if (this.unread.equals(PartitionSet.ALL)) {
      const sources = new Set(this.cursors.map(({ source }) => source)).size;
      this.recheckAt = now + Math.max(RECHECK_MS, sources * RECHECK_MS_PER_SOURCE);
    }

    const refused = new Set<PeerId>();
    let homes = this.unread;
    while (homes.size > 0 && !this.task.stopped) {
      const shares = [...sharesByPeer(homes, (home) => this.sourcesOf(home, refused).slice(0, 1))];
      homes = PartitionSet.NONE;
      const readNext = async (): Promise<void> => {
        for (let next = shares.pop(); next !== undefined; next = shares.pop()) {
          const [source, share] = next;
          if (await this.readFrom(source, share)) continue;
          refused.add(source);
          homes = homes.union(share);
        }
      };
      const outcomes = await Promise.allSettled(Array.from({ length: SOURCES_AT_ONCE }, readNext));
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    }

    this.noteUnreadable(refused);
    if (this.unconfirmed.size === 0) {
      this.stale = false;
      this.complete = this.terms;
    }
    this.swarm.membership.advertise({ terms: this.ready });
    if (this.unread.size > 0) return this.backoff.next();
    this.backoff.reset();
    return Math.min(this.recheckAt - this.world.clock.now(), PARTITIONS * RECHECK_MS_PER_SOURCE);
  }

  /** Marks the term partitions stale if a home cannot be read while a holder is up, since it may be taking writes. */
  private noteUnreadable(refused: Set<PeerId>): void {
    const { roster, rpc } = this.swarm;
    this.awaitsUpgrade = false;
    for (const home of this.unread) {
      const up = roster.holders('pages', home).filter((peer) => !rpc.health.isFailing(peer));
      if (up.length === 0 || this.sourcesOf(home, refused).length > 0) continue;
      this.stale = true;
      this.unconfirmed = this.unconfirmed.union(PartitionSet.of([home]));
      this.awaitsUpgrade ||= up.every((peer) => roster.runsOtherVersions(peer));
    }
  }

  private async reassign(terms: PartitionSet): Promise<void> {
    if (terms.equals(this.terms)) return;
    if (!this.terms.contains(terms)) {
      // Each page's slice is replaced by a wider one, so the partitions held before stay right meanwhile.
      this.cursors = initialCursors();
      this.unread = this.unconfirmed = PartitionSet.ALL;
    }
    this.terms = terms;
    this.complete = this.complete.intersect(terms);
    this.swarm.membership.advertise({ terms: this.ready });
    // The checkpoint must give a partition up before a merge may drop its terms.
    await this.updates.runExclusive(() => this.flush());
    this.sink.retain(terms);
    this.changes++;
  }

  /** Returns the homes whose source will not notify this node of a change. */
  private unsubscribed(): PartitionSet {
    const { roster, rpc } = this.swarm;
    return PartitionSet.where((home) => {
      const { source } = this.cursors[home];
      if (source === undefined || !roster.holders('pages', home).includes(source)) return true;
      return rpc.health.isFailing(source) || roster.get(source)?.boot !== this.boots.get(home);
    });
  }

  /** Lists a home's sources, best first. Followers choose alike, so that one replica analyses each page for all. */
  private sourcesOf(home: number, refused: Set<PeerId>): PeerId[] {
    const { roster, rpc, self } = this.swarm;
    const holders = roster.holders('pages', home);
    const ordered = [this.cursors[home].source, self, ...roster.placement.replicasOf(home), ...holders];
    return ordered
      .filter((peer): peer is PeerId => peer !== undefined && holders.includes(peer))
      .filter((peer) => !refused.has(peer) && !rpc.health.isDistrusted(peer) && !roster.runsOtherVersions(peer))
      .sort((a, b) => this.turns.overruns(a) - this.turns.overruns(b))
      .sort((a, b) => Number(rpc.health.isFailing(a)) - Number(rpc.health.isFailing(b)));
  }

  /** Reads the source's feed for one turn. Returns false if it failed or overran, so that another must be asked. */
  private async readFrom(source: PeerId, share: PartitionSet): Promise<boolean> {
    const { roster, rpc } = this.swarm;
    for (const home of share) {
      const { source: before, digest } = this.cursors[home];
      // A position means nothing to another replica, but a digest does.
      if (before !== source) this.cursors[home] = { source, position: 0, digest };
      this.boots.set(home, roster.get(source)?.boot);
    }
    const started = this.world.clock.now();
    let rest = this.turns.remaining(source, [...share]);
    const reading = PartitionSet.of(rest);
    this.unread = this.unread.without(reading);
    // Homes that this turn leaves out, or does not finish, are read in the next step.
    if (reading.size < share.size) this.task.wake();
    try {
      while (rest.length > 0 && !this.task.stopped) {
        const cursors = rest.map((home) => ({ ...this.cursors[home], home }));
        const response = await rpc.call(source, READ_FEED, { terms: this.terms.encode(), cursors }).catch(unanswered);
        if (response === undefined || !(await this.updates.runExclusive(() => this.apply(source, share, response))))
          break;
        // The source works in the order asked, and its last cursor is where it stopped.
        rest = response.more ? rest.filter((home) => home >= (response.cursors.at(-1)?.home ?? 0)) : [];
        const turnMs = this.world.clock.now() - started;
        if (rest.length === 0 || turnMs < TURN_MS || source === this.swarm.self) continue;
        this.task.wake();
        return this.turns.pause(source, rest[0], turnMs);
      }
    } finally {
      this.unread = this.unread.union(PartitionSet.of(rest));
      this.unconfirmed = this.unconfirmed.without(reading.without(PartitionSet.of(rest)));
    }
    if (rest.length === 0) this.turns.finish(source);
    return rest.length === 0;
  }

  private async apply(source: PeerId, share: PartitionSet, { changes, cursors }: FeedResponse): Promise<boolean> {
    if (this.sink.full) await this.flush();
    try {
      for (const change of changes) {
        if (!isPageId(change.id) || !share.has(homeOf(change.id))) throw new RangeError('a page of another partition');
        // Even if the change fails, the home's old digest does not describe what is stored here.
        this.cursors[homeOf(change.id)].digest = undefined;
        await this.sink.apply(change);
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.world.log.warn({ peer: source, err: error }, 'a peer sent malformed postings');
      this.swarm.rpc.health.distrust(source);
      return false;
    } finally {
      if (changes.length > 0) this.sink.applied?.();
    }
    for (const { home, position, digest } of cursors) {
      if (home < PARTITIONS && share.has(home)) this.cursors[home] = { source, position, digest };
    }
    this.changes += changes.length;
    if (cursors.length > 0) this.flushing.wake(FLUSH_AFTER_MS);
    return true;
  }

  private async flush(): Promise<undefined> {
    const checkpoint: Checkpoint = { terms: [...this.terms], complete: [...this.complete], cursors: this.cursors };
    await this.sink.flush(Buffer.from(JSON.stringify(checkpoint)));
    return undefined;
  }
}

function initialCursors(): Cursor[] {
  return Array.from({ length: PARTITIONS }, () => ({ position: 0 }));
}
