import type { Landmarks, Summary } from './document.js';
import type { PageId, PartitionSet } from './partition.js';
import type { Term, WeightedQuery } from './query/query.js';
import type { Hit, Totals } from './scoring.js';

export interface Statistics {
  totals: Totals;
  /** For each term asked about, the live pages that have it. */
  frequencies: number[];
}

export interface Ranking {
  /** In the order of `compareHits`. */
  hits: Hit[];
  /** How many pages match: a lower bound unless `exact`. */
  matches: number;
  exact: boolean;
}

/** How one page stands to a query's words. Each array has an entry for each of `WeightedQuery.words`. */
export interface Evidence {
  summary: Summary;
  /** The word's count in each field. */
  counts: number[][];
  lengths: number[];
  titlePositions: number[][];
  bodyPositions: number[][];
  /** The page's PageRank, 1 on average. An index does not know it; the page's home adds it. */
  rank?: number;
}

/** Where a query's words stand in a page's body. */
export interface Places {
  positions: number[][];
  landmarks: Landmarks;
}

/** Unstemmed words that start with `prefix`, or lie within `distance` edits (a swap is one) of `near`. */
export type VocabularyQuestion = { prefix: string } | { near: string; distance: 1 | 2 };

export interface VocabularyEntry {
  word: string;
  /** Live pages that have the word as written. */
  pages: number;
}

/** Pages split by document. Only live pages of the given partitions count. */
export interface PageSource {
  statistics(partitions: PartitionSet, terms: Term[]): Statistics;
  /** Sorted access: the best `k` matches that come after `after`. `matches` counts those before it too. */
  top(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): Ranking;
  /** Random access: the hits of those pages that match, in the order asked. */
  probe(ids: PageId[], query: WeightedQuery): Hit[];
  evidence(ids: PageId[], words: Term[][]): (Evidence | undefined)[];
  /** The first `limit` such words in byte order. The first `limit` of several shards' answers, merged, are exact. */
  vocabulary(partitions: PartitionSet, question: VocabularyQuestion, limit: number): VocabularyEntry[];
}

/** One term's pages by falling impact, then rising id. Read-only: it may be shared through a cache. */
export interface ImpactList {
  ids: Float64Array;
  impacts: Uint16Array;
}

/** Postings split by term. The totals cover every page of the swarm. */
export interface TermSource {
  statistics(terms: Term[]): Statistics;
  /** Sorted access. */
  sorted(term: Term, averages: number[]): ImpactList;
  /** Random access: the term's impact in each page, or 0. */
  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array;
}

/** The same methods, answering later. A peer's shard and this node's own look alike. */
export type Remote<Source> = {
  [Name in keyof Source]: Source[Name] extends (...args: infer Args) => infer Answer
    ? (...args: Args) => Promise<Answer>
    : never;
};

export type PageShard = Remote<PageSource>;

/**
 * One round trip. It gives each of the partitions to exactly one replica and calls `ask` once for each replica, with
 * its share. If that fails or is late, `ask` is called again for other replicas, so it must have no side effects.
 * Partitions that nobody answers for are left out, and the search's coverage says so.
 */
export type Scatter<Shard> = <Answer>(
  partitions: PartitionSet,
  ask: (shard: Shard, share: PartitionSet) => Promise<Answer>,
) => Promise<Answer[]>;
