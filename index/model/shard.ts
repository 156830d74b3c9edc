import type { PageSummary, TextOffsets } from './document.js';
import type { PageId, PartitionSet } from './partition.js';
import type { Term, WeightedQuery } from './query.js';
import type { CollectionTotals, Hit } from './scoring.js';

export interface Statistics {
  totals: CollectionTotals;
  /** For each term asked about, the number of live pages that have it. */
  frequencies: number[];
}

export interface Ranking {
  /** The hits are sorted by `compareHits`. */
  hits: Hit[];
  /** The number of matching pages. It is only a lower bound unless `exact` is true. */
  matches: number;
  exact: boolean;
}

/** What the ranking signals know of one page. Counts and positions have an entry for each of the query's words. */
export interface Evidence {
  summary: PageSummary;
  /** Each word's count in each field. */
  counts: number[][];
  lengths: number[];
  titlePositions: number[][];
  bodyPositions: number[][];
  /** The page's PageRank, 1 on average. An index does not know it; the page's home adds it. */
  rank?: number;
}

/** The positions of each query word in a page's body, with the offsets that lead from positions to the text. */
export interface BodyPositions {
  positions: number[][];
  textOffsets: TextOffsets;
}

/** Asks for the unstemmed words that start with `prefix`, or are within `distance` edits of `near` (a swap is one). */
export type VocabularyQuery = { prefix: string } | { near: string; distance: 1 | 2 };

export interface VocabularyEntry {
  word: string;
  /** The number of live pages that have the word in this unstemmed form. */
  pages: number;
}

/** An index that is partitioned by document. Only live pages of the given partitions count. */
export interface PageSource {
  statistics(partitions: PartitionSet, terms: Term[]): Statistics;
  /** Sorted access: the best `k` matches that come after `after`. `matches` counts those before it too. */
  top(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): Ranking;
  /** Random access: the hits of those pages that match, in the order asked. */
  probe(ids: PageId[], query: WeightedQuery): Hit[];
  evidence(ids: PageId[], words: Term[][]): (Evidence | undefined)[];
  /** Returns the first `limit` matching words in byte order, so that several shards' answers merge exactly. */
  vocabulary(partitions: PartitionSet, lookup: VocabularyQuery, limit: number): VocabularyEntry[];
}

/** One term's postings, sorted by falling impact and then by id. Do not change them: a cache may share them. */
export interface ImpactList {
  ids: Float64Array;
  impacts: Uint16Array;
}

/** An index that is partitioned by term. Its totals cover every page of the swarm. */
export interface TermSource {
  statistics(terms: Term[]): Statistics;
  /** Sorted access: all the term's postings, by falling impact. */
  sorted(term: Term, averages: number[]): ImpactList;
  /** Random access: the term's impact in each page, or 0. */
  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array;
}

/** A page shard is the asynchronous form of a source, which lets a peer's shard and this node's own be used alike. */
export type PageShard = {
  [Name in keyof PageSource]: (...args: Parameters<PageSource[Name]>) => Promise<ReturnType<PageSource[Name]>>;
};

/**
 * Makes one round trip. It assigns each partition to exactly one replica, and calls `ask` once for each replica with
 * its share. If a call fails or is late, `ask` is called again for other replicas, so it must have no side effects.
 * Partitions that nobody answers for are left out, which lowers the search's coverage.
 */
export type Scatter<Shard> = <Answer>(
  partitions: PartitionSet,
  ask: (shard: Shard, share: PartitionSet) => Promise<Answer>,
) => Promise<Answer[]>;
