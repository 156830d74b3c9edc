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

const AFTER_CHANGE_MS = 300;
const FIRST_PASS_MS = 1000;
const FLUSH_AFTER_MS = 20_000;
/** Every source is asked again now and then, in case its word was lost or it has died; less often if there are many. */
const RECHECK_MS = 30_000;
const RECHECK_MS_PER_SOURCE = 4000;
const SOURCES_AT_ONCE = 8;
const LONGEST_RETRY_MS = 5000;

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

/** The term holder's end of the feed: it reads each home partition from one of its replicas. */
export class FeedFollower {
  private readonly task: BackgroundTask;
  private readonly flushing: BackgroundTask;
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  private readonly updates = new Mutex();
  /** The term partitions that are being read, and those of them that every home has been read for. */
  private terms: PartitionSet;
  private complete: PartitionSet;
  private cursors: Cursor[];
  /** Homes that may have news. */
  private unread = PartitionSet.ALL;
  /** Homes not read to their end since this node started, returned, or took more term partitions. */
  private unconfirmed = PartitionSet.ALL;
  private stale = true;
  /** Whether some home can be read only from members of other versions. Only an upgrade ends that wait. */
  private awaitsUpgrade = false;
  /** By home, its source's boot when it was last read. A source that has restarted has forgotten its followers. */
  private readonly boots = new Map<number, number | undefined>();
  private readonly firstPass = new AbortController();
  private recheckAt = 0;
  private applied = 0;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly holdings: Holdings,
    private readonly lists: FeedSink,
  ) {
    const saved = lists.checkpoint && (JSON.parse(Buffer.from(lists.checkpoint).toString()) as Checkpoint);
    this.terms = PartitionSet.of(saved?.terms ?? []);
    this.complete = PartitionSet.of(saved?.complete ?? []);
    this.cursors = saved?.cursors ?? fromTheStart();
    lists.retain(this.terms);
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

  get changes(): number {
    return this.applied;
  }

  /** The sum of the homes' digests, as far as they have been read. */
  get followed(): number | undefined {
    if (!this.following || this.awaitsUpgrade) return undefined;
    return this.cursors.reduce((sum, { digest }) => addDigests(sum, digest ?? 0), 0);
  }

  /** The digest of a home's log that the lists here stand at, if they have read it to its end. */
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
    await this.updates.runExclusive(() => this.flush()).finally(() => this.lists.close());
  }

  private get following(): boolean {
    return this.terms.size > 0 || (this.lists.always && this.holdings.whole.size > 0);
  }

  private async step(): Promise<number | undefined> {
    await this.adopt(this.holdings.assigned);
    if (!this.following) return undefined;
    const now = this.world.clock.now();
    this.unread = now >= this.recheckAt ? PartitionSet.ALL : this.unread.union(this.orphaned());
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

  /** A home that cannot be read while one of its holders is up may be taking writes, which the lists here then lack. */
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

  private async adopt(terms: PartitionSet): Promise<void> {
    if (terms.equals(this.terms)) return;
    if (!this.terms.contains(terms)) {
      // Each page's slice is replaced by a wider one, so the partitions held before stay right meanwhile.
      this.cursors = fromTheStart();
      this.unread = this.unconfirmed = PartitionSet.ALL;
    }
    this.terms = terms;
    this.complete = this.complete.intersect(terms);
    this.swarm.membership.advertise({ terms: this.ready });
    // The checkpoint must give a partition up before a merge may drop its terms.
    await this.updates.runExclusive(() => this.flush());
    this.lists.retain(terms);
    this.applied++;
  }

  /** Homes whose source will send no word of a change. */
  private orphaned(): PartitionSet {
    const { roster, rpc } = this.swarm;
    return PartitionSet.where((home) => {
      const { source } = this.cursors[home];
      if (source === undefined || !roster.holders('pages', home).includes(source)) return true;
      return rpc.health.isFailing(source) || roster.get(source)?.boot !== this.boots.get(home);
    });
  }

  /** Best first. Followers that choose alike let one replica analyse each page once for all of them. */
  private sourcesOf(home: number, refused: Set<PeerId>): PeerId[] {
    const { roster, rpc, self } = this.swarm;
    const holders = roster.holders('pages', home);
    const ordered = [this.cursors[home].source, self, ...roster.placement.replicasOf(home), ...holders];
    return ordered
      .filter((peer): peer is PeerId => peer !== undefined && holders.includes(peer))
      .filter((peer) => !refused.has(peer) && !rpc.health.isDistrusted(peer) && !roster.runsOtherVersions(peer))
      .sort((a, b) => Number(rpc.health.isFailing(a)) - Number(rpc.health.isFailing(b)));
  }

  /** False if the source did not bring all these homes to their end. */
  private async readFrom(source: PeerId, share: PartitionSet): Promise<boolean> {
    const { roster, rpc } = this.swarm;
    for (const home of share) {
      const { source: before, digest } = this.cursors[home];
      // A position means nothing to another replica, but a digest does.
      if (before !== source) this.cursors[home] = { source, position: 0, digest };
      this.boots.set(home, roster.get(source)?.boot);
    }
    this.unread = this.unread.without(share);
    let rest = [...share];
    try {
      while (rest.length > 0 && !this.task.stopped) {
        const cursors = rest.map((home) => ({ ...this.cursors[home], home }));
        const response = await rpc.call(source, READ_FEED, { terms: this.terms.encode(), cursors }).catch(unanswered);
        if (response === undefined || !(await this.updates.runExclusive(() => this.apply(source, share, response))))
          break;
        // The source works in the order asked, and its last cursor is where it stopped.
        rest = response.more ? rest.filter((home) => home >= (response.cursors.at(-1)?.home ?? 0)) : [];
      }
    } finally {
      this.unread = this.unread.union(PartitionSet.of(rest));
      this.unconfirmed = this.unconfirmed.without(share.without(PartitionSet.of(rest)));
    }
    return rest.length === 0;
  }

  private async apply(source: PeerId, share: PartitionSet, { changes, cursors }: FeedResponse): Promise<boolean> {
    if (this.lists.full) await this.flush();
    try {
      for (const change of changes) {
        if (!isPageId(change.id) || !share.has(homeOf(change.id))) throw new RangeError('a page of another partition');
        // Whatever happens next, this home no longer stands at the digest that it had.
        this.cursors[homeOf(change.id)].digest = undefined;
        await this.lists.apply(change);
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.world.log.warn({ peer: source, err: error }, 'a peer sent malformed postings');
      this.swarm.rpc.health.distrust(source);
      return false;
    } finally {
      if (changes.length > 0) this.lists.applied?.();
    }
    for (const { home, position, digest } of cursors) {
      if (home < PARTITIONS && share.has(home)) this.cursors[home] = { source, position, digest };
    }
    this.applied += changes.length;
    if (cursors.length > 0) this.flushing.wake(FLUSH_AFTER_MS);
    return true;
  }

  private async flush(): Promise<undefined> {
    const checkpoint: Checkpoint = { terms: [...this.terms], complete: [...this.complete], cursors: this.cursors };
    await this.lists.flush(Buffer.from(JSON.stringify(checkpoint)));
    return undefined;
  }
}

function fromTheStart(): Cursor[] {
  return Array.from({ length: PARTITIONS }, () => ({ position: 0 }));
}
