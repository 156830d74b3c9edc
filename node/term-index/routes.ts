import { Mutex } from 'async-mutex';
import {
  averageLengths,
  firstId,
  homeOf,
  PartitionSet,
  type RouteIndex,
  type RouteSummary,
  summariseRoutes,
} from '../../index/mod.js';
import { digestOf, type FeedCursor, type FeedResponse, Part } from '../../protocol/mod.js';
import type { PageRepository } from '../pages/repository.js';
import type { Store } from '../runtime/world.js';
import type { FeedReader, FeedSink } from './feed.js';

const CHECKPOINT_KEY = Buffer.from('routes');
const RESPONSE_BYTES = 512 * 1024;

interface CachedSummary extends Required<FeedCursor> {
  summary: RouteSummary;
}

/**
 * With routing, the feed carries a whole summary of each home partition. Its score bounds depend on the swarm's average
 * field lengths, so a cursor's position is a digest of those averages.
 */
export class RouteReader implements FeedReader {
  // A summary takes a pass over the whole index, which is not worth making for each page of a crawl.
  readonly debounceMs = 500;
  readonly maxWaitMs = 30_000;
  private readonly summaries = new Map<number, CachedSummary>();
  private readonly scans = new Mutex();

  constructor(
    private readonly repository: PageRepository,
    private readonly routes: RouteIndex,
    private readonly held: () => PartitionSet,
  ) {}

  async read(terms: PartitionSet, cursors: FeedCursor[]): Promise<FeedResponse> {
    this.repository.requireIndexed(PartitionSet.of(cursors.map(({ home }) => home)));
    const position = digestOf(this.averages().join());
    const due = cursors.filter(
      (asked) =>
        asked.position !== this.positionOf(asked.home, position) ||
        asked.digest !== this.repository.pages.logDigest(asked.home),
    );
    if (due.length > 0) await this.scans.runExclusive(() => this.summarise());
    const response: FeedResponse = { changes: [], cursors: [], more: false };
    let bytes = 0;
    for (const { home } of due) {
      const cached = this.summaries.get(home);
      if (cached === undefined || bytes >= RESPONSE_BYTES) {
        response.cursors.push({ home, position: 0 });
        return { ...response, more: true };
      }
      const slice = cached.summary.slice(terms) as Uint8Array<ArrayBuffer>;
      bytes += slice.length;
      response.changes.push({ id: firstId(home), part: Part.record, slice });
      response.cursors.push({ home, position: cached.position, digest: cached.digest });
    }
    return response;
  }

  /** Returns the swarm's average field lengths, or this node's own until a summary has arrived. */
  averages(): number[] {
    const totals = this.routes.totals();
    return averageLengths(totals.pages > 0 ? totals : this.repository.index.statistics(PartitionSet.ALL, []).totals);
  }

  /** A summary of no pages holds under any averages. */
  private positionOf(home: number, averages: number): number {
    return this.repository.pages.summary(home).pages === 0 ? 1 : averages;
  }

  private async summarise(): Promise<void> {
    const { pages, index } = this.repository;
    const held = this.held().without(this.repository.unindexed);
    for (const home of this.summaries.keys()) if (!held.has(home)) this.summaries.delete(home);
    const digests = new Map([...held].map((home) => [home, pages.logDigest(home)]));
    await this.repository.indexed();
    const averages = this.averages();
    const position = digestOf(averages.join());
    const outdated = [...digests].flatMap(([home, digest]) => {
      const cached = this.summaries.get(home);
      return cached?.position === this.positionOf(home, position) && cached.digest === digest ? [] : home;
    });
    if (outdated.length === 0) return;
    const positions = new Map(outdated.map((home) => [home, this.positionOf(home, position)]));
    for (const [home, summary] of await summariseRoutes(index, PartitionSet.of(outdated), averages)) {
      this.summaries.set(home, { home, position: positions.get(home) ?? 0, digest: digests.get(home) ?? 0, summary });
    }
  }
}

/** `onChange` is called after summaries have come in. */
export async function routesSink(index: RouteIndex, store: Store, onChange: () => void): Promise<FeedSink> {
  return {
    always: true,
    checkpoint: await store.get(CHECKPOINT_KEY),
    full: false,
    apply: ({ id, slice }) => index.put(homeOf(id), slice ?? new Uint8Array()),
    applied: onChange,
    // Each summary replaces the one before, and the terms of other partitions go with it.
    retain: () => {},
    flush: (checkpoint) => store.put(CHECKPOINT_KEY, Buffer.from(checkpoint)),
    close: () => Promise.resolve(),
  };
}
