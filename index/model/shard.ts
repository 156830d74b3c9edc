import type { PageSummary, SectionTable, TextOffsets } from './document.js';
import type { PageId, PartitionSet } from './partition.js';
import type { Term, WeightedQuery } from './query.js';
import type { CollectionTotals, Hit } from './scoring.js';

export interface Statistics {
  totals: CollectionTotals;
  /** For each term asked about, this counts the live pages that have it. */
  frequencies: number[];
  /** For each term, this counts those of the pages that have it in their rest and in no other field. */
  restOnly: number[];
}

export interface Ranking {
  /** The hits are sorted by `compareHits`. */
  hits: Hit[];
  /** This is the number of matching pages. It is only a lower bound unless `exact` is true. */
  matches: number;
  exact: boolean;
}

/** Evidence is what the ranking signals know of one page. Counts and positions have an entry for each query word. */
export interface Evidence {
  summary: PageSummary;
  /** This holds each word's count in each field. */
  counts: number[][];
  lengths: number[];
  titlePositions: number[][];
  bodyPositions: number[][];
  /** This is the page's PageRank, which is 1 on average. An index does not know it, so the page's home adds it. */
  rank?: number;
  /** This is the score that `meaningScores` gives the page. The coordinator adds it, if it has a model. */
  meaning?: number;
}

/** Holds the positions of each query word in a page's body, with the offsets that lead from positions to the text. */
export interface BodyPositions {
  positions: number[][];
  textOffsets: TextOffsets;
  sections: SectionTable;
  titlePositions: number[][];
}

/** Asks for the unstemmed words that start with `prefix`, or are within `distance` edits of `near` (a swap is one), or sound like it. */
export type VocabularyQuery = { prefix: string } | { near: string; distance: 1 | 2 | 'sound' };

export interface VocabularyEntry {
  word: string;
  /** This is the number of live pages that have the word in this unstemmed form. */
  pages: number;
}

/** A page source is an index that is partitioned by document. Only live pages of the given partitions count. */
export interface PageSource {
  statistics(partitions: PartitionSet, terms: Term[]): Statistics;
  /** Returns the best `k` matches that come after `after` (sorted access). `matches` counts those before it too. */
  top(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): Ranking;
  /** Returns the hits of those pages that match, in the order asked (random access). */
  probe(ids: PageId[], query: WeightedQuery): Hit[];
  evidence(ids: PageId[], words: Term[][]): (Evidence | undefined)[];
  /** Returns the first `limit` matching words in byte order, so that several shards' answers merge exactly. */
  vocabulary(partitions: PartitionSet, lookup: VocabularyQuery, limit: number): VocabularyEntry[];
}

/** Holds one term's postings, by falling impact and then by id. Do not change them, since a cache may share them. */
export interface ImpactList {
  ids: Float64Array;
  impacts: Uint16Array;
}

/** A term source is an index that is partitioned by term. Its totals cover every page of the swarm. */
export interface TermSource {
  statistics(terms: Term[]): Statistics;
  /** Returns all the term's postings, by falling impact (sorted access). */
  sorted(term: Term, averages: number[]): ImpactList;
  /** Returns the term's impact in each page, or 0 where the page lacks it (random access). */
  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array;
}

export type Asynchronous<Source> = {
  [Name in keyof Source]: Source[Name] extends (...args: infer Args) => infer Answer
    ? (...args: Args) => Promise<Answer>
    : never;
};

/** A page shard is the asynchronous form of a source, which lets a peer's shard and this node's own be used alike. */
export type PageShard = Asynchronous<PageSource>;

/**
 * Makes one round trip. It assigns each partition to exactly one replica, and calls `ask` once for each replica with
 * its share. If a call fails or is late, `ask` is called again for other replicas, so it must have no side effects.
 * Partitions that nobody answers for are left out, which lowers the search's coverage.
 */
export type Scatter<Shard> = <Answer>(
  partitions: PartitionSet,
  ask: (shard: Shard, share: PartitionSet) => Promise<Answer>,
) => Promise<Answer[]>;
