import type { PageId } from '../partition.js';

/** A stem, in the pages whose stemmer is among the bits of `stemmers` (unsigned). Other pages do not have it. */
export interface Term {
  text: string;
  stemmers: number;
}

/** Every bit set: for a term that all stemmers agree on, and for filter terms. */
export const ANY_STEMMER = 0xffffffff;

/** A query word stands for its stem in each language. The terms' `stemmers` are disjoint, so a page has at most one. */
export interface Word {
  text: string;
  terms: Term[];
  /** The q of the score: 1 for a word, less for stop words and parts, 0 for a word that only filters or excludes. */
  weight: number;
}

/** Which pages match. `word` and `words` index `Query.words`. */
export type Clause =
  | { kind: 'word'; word: number; field?: 'title' | 'url' }
  /** `words[i]` stands `offsets[i]` positions after the first, all within the title, the URL or the body. */
  | { kind: 'phrase'; words: number[]; offsets: number[]; field?: 'title' | 'url' }
  /** With no clauses, every page. */
  | { kind: 'and'; clauses: Clause[] }
  /** With no clauses, no page. */
  | { kind: 'or'; clauses: Clause[] }
  | { kind: 'not'; clause: Clause }
  /** Days since the epoch, both ends included. A page with no date does not match. */
  | { kind: 'dated'; from: number; to: number }
  | { kind: 'among'; ids: PageId[] };

/** A matching page scores for every word that it has, wherever in the clause that word stands. */
export interface Query {
  words: Word[];
  clause: Clause;
  /** `date` puts the newest day first, and orders by score within a day. */
  order: 'score' | 'date';
}

/** A query bound to the swarm's statistics, so that every shard scores it alike. */
export interface WeightedQuery {
  /** A page's score is the sum of `multiplier * impact` over its words. */
  words: { terms: Term[]; multiplier: number }[];
  clause: Clause;
  order: Query['order'];
  /** From `averageLengths`. */
  averages: number[];
}
