import { Mutex } from 'async-mutex';
import { openPageIndex, type PageIndex, PARTITIONS, type PartitionSet } from '../../index/mod.js';
import { Part } from '../../protocol/mod.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { Analyses } from './analyses.js';
import { PageStore, type StoredVersion } from './page-store.js';

/** Pages analysed at once: enough to keep the workers busy, few enough that searches get their turn between. */
const BATCH = 16;
/** A flush only saves work at the next start, so it can wait for more changes to join it. */
const FLUSH_AFTER_MS = 20_000;

export const VISIBILITIES = ['shared', 'private'] as const;
export type Visibility = (typeof VISIBILITIES)[number];

/** Stored pages, and the index that follows them. A node has one for shared pages and one for private ones. */
export class PageRepository {
  private readonly indexing: BackgroundTask;
  private readonly flushing: BackgroundTask;
  /** For each partition, the log position that the index has reached. */
  private readonly cursors: number[];
  /** Batches, flushes and drops take turns, so that a batch never brings back a page that was dropped meanwhile. */
  private readonly updates = new Mutex();
  private waiters: { heads: number[]; resolve: () => void }[] = [];
  private unflushed = false;
  private applied = 0;

  private constructor(
    world: World,
    readonly pages: PageStore,
    readonly index: PageIndex,
    readonly analyses: Analyses,
  ) {
    this.cursors = index.checkpoint
      ? (JSON.parse(Buffer.from(index.checkpoint).toString()) as number[])
      : Array.from({ length: PARTITIONS }, () => 0);
    this.indexing = new BackgroundTask(world, 'indexing', () => this.follow());
    this.flushing = new BackgroundTask(world, 'flushing the index', () =>
      this.updates.runExclusive(() => this.flush()),
    );
    pages.onChange(() => this.indexing.wake());
    if (this.busy) this.indexing.wake();
  }

  static async open(world: World, visibility: Visibility, analysisCacheBytes: number): Promise<PageRepository> {
    const pages = await PageStore.open(await section(world.store, `${visibility}Pages`));
    const index = await openPageIndex(await section(world.store, `${visibility}Index`));
    return new PageRepository(world, pages, index, new Analyses(pages, world.work, analysisCacheBytes));
  }

  /** The changes that are stored but cannot be found yet. */
  get backlog(): number {
    return this.cursors.reduce((sum, cursor, partition) => sum + this.pages.summary(partition).head - cursor, 0);
  }

  get busy(): boolean {
    return this.backlog > 0;
  }

  get changes(): number {
    return this.applied;
  }

  /** Resolves when all that is stored now can be found, or when the shelf closes. */
  indexed(): Promise<void> {
    if (!this.busy || this.indexing.stopped) return Promise.resolve();
    const heads = this.cursors.map((_, partition) => this.pages.summary(partition).head);
    return new Promise((resolve) => this.waiters.push({ heads, resolve }));
  }

  /**
   * Forgets partitions that others hold now, each only if `stillSafe` says so at the last moment. The index lets go
   * first, and durably: after a crash it can rebuild from the pages, but would never learn of their deletion.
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
    await this.updates.runExclusive(() => this.flush()).finally(() => this.index.close());
  }

  private async follow(): Promise<undefined> {
    while (this.busy && !this.indexing.stopped) {
      await this.updates.runExclusive(() => this.indexBatch());
      this.waiters = this.waiters.filter(({ heads, resolve }) => {
        const waiting = heads.some((head, partition) => this.cursors[partition] < head);
        if (!waiting) resolve();
        return waiting;
      });
    }
    return undefined;
  }

  private async indexBatch(): Promise<void> {
    if (this.index.full) await this.flush();
    const changes: StoredVersion[] = [];
    const reached = new Map<number, number>();
    // Each batch starts at another partition, so that steady writes to one starve no other.
    for (let i = 0; i < PARTITIONS && changes.length < BATCH; i++) {
      const partition = (this.applied + i) % PARTITIONS;
      if (this.cursors[partition] === this.pages.summary(partition).head) continue;
      const read = this.pages.changes(partition, this.cursors[partition], BATCH - changes.length);
      changes.push(...read.changes);
      reached.set(partition, read.position);
    }
    const analysed = await Promise.all(changes.map((change) => this.analyses.page(change)));
    changes.forEach(({ id, part }, i) => {
      const page = analysed[i];
      if (page !== undefined) this.index.put(id, page);
      else if (part === Part.record) return this.index.remove(id);
      const anchors = this.analyses.anchors(id);
      if (anchors !== undefined) this.index.putAnchors(id, anchors);
    });
    for (const [partition, position] of reached) this.cursors[partition] = position;
    this.applied += changes.length;
    this.unflushed = true;
    this.flushing.wake(FLUSH_AFTER_MS);
  }

  private async flush(): Promise<undefined> {
    if (this.unflushed) await this.index.flush(Buffer.from(JSON.stringify(this.cursors)));
    this.unflushed = false;
    return undefined;
  }
}
