import { Mutex } from 'async-mutex';
import { openPageIndex, type PageIndex, PARTITIONS, PartitionSet } from '../../index/mod.js';
import { Part, Refusal, sleep } from '../../protocol/mod.js';
import { BackgroundTask } from '../runtime/background-task.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { Analyses } from './analyses.js';
import { PageStore, type StoredVersion } from './page-store.js';
import { type VectorModel, VectorStore } from './vector-store.js';

/** This many pages are analysed at once, which keeps the workers busy and still lets searches run in between. */
const BATCH = 16;
/** A flush only saves work at the next start, so it can wait for more changes to join it. */
const FLUSH_AFTER_MS = 20_000;

export const VISIBILITIES = ['shared', 'private'] as const;
export type Visibility = (typeof VISIBILITIES)[number];

/** Call this before an index is erased. Its repository then answers only for the partitions it has reindexed. */
export async function markForReindexing(store: Store, visibility: Visibility): Promise<void> {
  await (await section(store, 'rebuild')).put(Buffer.from(visibility), Buffer.alloc(0), DURABLY);
}

/** Both numbers count pages. */
export interface ReindexingProgress {
  done: number;
  total: number;
}

/** Says how far the indexes have been built again, or gives undefined if none is being built again. */
export function reindexingProgress(repositories: PageRepository[]): ReindexingProgress | undefined {
  if (repositories.every(({ unindexed }) => unindexed.size === 0)) return undefined;
  const total = repositories.reduce((sum, { pages }) => sum + pages.pages, 0);
  return { done: repositories.reduce((rest, { unindexedPages }) => rest - unindexedPages, total), total };
}

/** Holds stored pages and keeps their index up to date. A node has one for shared pages and one for private ones. */
export class PageRepository {
  private readonly indexing: BackgroundTask;
  private readonly flushing: BackgroundTask;
  /** Each cursor is the position in a partition's log that the index has reached. */
  private readonly cursors: number[];
  /** Batches, flushes and drops run one at a time, so that a batch never brings back a page that was just dropped. */
  private readonly updates = new Mutex();
  private waiters: { heads: number[]; resolve: () => void }[] = [];
  private unflushed = false;
  changes = 0;
  /** It is set by `openVectors`. The index of the outbox has no vectors. */
  vectors: VectorStore | undefined;
  /** While the index is built again, these are the partitions that it has not caught up with yet. */
  unindexed: PartitionSet = PartitionSet.NONE;

  private constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'giveWay'>,
    readonly pages: PageStore,
    readonly index: PageIndex,
    readonly analyses: Analyses,
    /** It is set while the index is being built again, and removes the mark that says so. */
    private endReindexing: (() => Promise<void>) | undefined,
  ) {
    this.cursors = index.checkpoint
      ? (JSON.parse(Buffer.from(index.checkpoint).toString()) as number[])
      : Array.from({ length: PARTITIONS }, () => 0);
    this.indexing = new BackgroundTask(world, 'indexing', () => this.follow());
    this.flushing = new BackgroundTask(world, 'flushing the index', () =>
      this.updates.runExclusive(() => this.flush()),
    );
    pages.onChange(() => this.indexing.wake());
    if (endReindexing !== undefined) this.unindexed = PartitionSet.where((partition) => this.lag(partition) > 0);
    if (this.busy || endReindexing !== undefined) this.indexing.wake();
  }

  static async open(world: World, visibility: Visibility, analysisCacheBytes: number): Promise<PageRepository> {
    const pages = await PageStore.open(await section(world.store, `${visibility}Pages`));
    const { giveWay, noteSearch } = world;
    const index = await openPageIndex(await section(world.store, `${visibility}Index`), { giveWay, noteSearch });
    const [marks, mark] = [await section(world.store, 'rebuild'), Buffer.from(visibility)];
    const endReindexing = (await marks.get(mark)) && (() => marks.del(mark));
    return new PageRepository(world, pages, index, new Analyses(pages, world.work, analysisCacheBytes), endReindexing);
  }

  async openVectors(world: World, visibility: Visibility, model: VectorModel): Promise<VectorStore> {
    return (this.vectors = await VectorStore.open(world, visibility, this.pages, model));
  }

  /** Counts the changes that are stored but not indexed yet. */
  get backlog(): number {
    return this.cursors.reduce((sum, _, partition) => sum + this.lag(partition), 0);
  }

  get busy(): boolean {
    return this.backlog > 0;
  }

  /** This is an estimate, which assumes that a partition's pages are spread evenly over its log. */
  get unindexedPages(): number {
    return [...this.unindexed].reduce((sum, partition) => {
      const { pages, head } = this.pages.summary(partition);
      return sum + Math.ceil((pages * this.lag(partition)) / head);
    }, 0);
  }

  requireIndexed(partitions: PartitionSet): void {
    if (this.unindexed.intersect(partitions).size === 0) return;
    throw new Refusal('not-ready', 'this node is building its index of those partitions again');
  }

  /**
   * Resolves when all that these partitions store now can be found, or when the repository stops. By default it does
   * not wait for those that are being indexed again, which may take hours.
   */
  indexed(partitions: PartitionSet = PartitionSet.ALL.without(this.unindexed)): Promise<void> {
    if (this.indexing.stopped || [...partitions].every((partition) => this.lag(partition) === 0))
      return Promise.resolve();
    const heads = this.cursors.map((_, partition) =>
      partitions.has(partition) ? this.pages.summary(partition).head : 0,
    );
    return new Promise((resolve) => this.waiters.push({ heads, resolve }));
  }

  /**
   * Deletes partitions that others have taken over, each only if `stillSafe` says so at the last moment. The index is
   * updated on disk first, because after a crash it can be rebuilt from the pages but would never learn of their
   * deletion.
   */
  async drop(partitions: PartitionSet, stillSafe: (partition: number) => boolean): Promise<void> {
    const occupied = partitions.intersect(this.pages.occupied);
    if (occupied.size === 0) return;
    await this.indexed();
    await this.updates.runExclusive(async () => {
      this.index.removePartitions(occupied);
      for (const partition of occupied) this.cursors[partition] = 0;
      this.unflushed = true;
      await this.flush();
      for (const partition of occupied) await this.pages.drop(partition, () => stillSafe(partition));
    });
    this.indexing.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.indexing.stop(), this.flushing.stop()]);
    for (const { resolve } of this.waiters.splice(0)) resolve();
    await this.pages.written();
    await this.vectors?.close();
    await this.updates.runExclusive(() => this.flush()).finally(() => this.index.close());
  }

  private async follow(): Promise<void> {
    while (this.busy && !this.indexing.stopped) {
      await this.updates.runExclusive(() => this.indexBatch());
      if (this.endReindexing !== undefined) await this.noteReindexed();
      this.waiters = this.waiters.filter(({ heads, resolve }) => {
        const waiting = heads.some((head, partition) => this.cursors[partition] < head);
        if (!waiting) resolve();
        return waiting;
      });
      // A batch whose analyses were at hand has waited for nothing, so searches have not had their turn.
      if (this.busy) await (this.world.giveWay?.() ?? sleep(this.world.clock, 0));
    }
    await this.noteReindexed();
  }

  private async noteReindexed(): Promise<void> {
    this.unindexed = PartitionSet.of([...this.unindexed].filter((partition) => this.lag(partition) > 0));
    if (this.unindexed.size > 0 || this.endReindexing === undefined) return;
    await this.updates.runExclusive(() => this.flush());
    await this.endReindexing();
    this.endReindexing = undefined;
  }

  private lag(partition: number): number {
    return this.pages.summary(partition).head - this.cursors[partition];
  }

  private async indexBatch(): Promise<void> {
    if (this.index.full) await this.flush();
    const changes: StoredVersion[] = [];
    const reached = new Map<number, number>();
    const take = (partition: number, upTo: number): void => {
      if (changes.length >= upTo || this.lag(partition) === 0) return;
      const read = this.pages.changes(partition, this.cursors[partition], upTo - changes.length);
      changes.push(...read.changes);
      reached.set(partition, read.position);
    };
    // Each batch starts at another partition, so that steady writes to one starve no other.
    for (let i = 0; i < PARTITIONS; i++) {
      const partition = (this.changes + i) % PARTITIONS;
      if (!this.unindexed.has(partition)) take(partition, this.unindexed.size > 0 ? BATCH / 2 : BATCH);
    }
    // Partitions that are being reindexed are finished one after another, so that coverage grows steadily.
    for (const partition of this.unindexed) take(partition, BATCH);
    const analysed = await Promise.all(changes.map((change) => this.analyses.page(change)));
    changes.forEach(({ id, part }, i) => {
      const page = analysed[i];
      if (page !== undefined) this.index.put(id, page);
      else if (part === Part.record) return this.index.remove(id);
      const anchors = this.analyses.anchors(id);
      if (anchors !== undefined) this.index.putAnchors(id, anchors);
    });
    for (const [partition, position] of reached) this.cursors[partition] = position;
    this.changes += changes.length;
    this.unflushed = true;
    this.flushing.wake(FLUSH_AFTER_MS);
  }

  private async flush(): Promise<void> {
    if (this.unflushed) await this.index.flush(Buffer.from(JSON.stringify(this.cursors)));
    this.unflushed = false;
  }
}
