import type { PageId } from './partition.js';

/** A term is a stem. It matches only in pages whose stemmer has its bit set in the unsigned mask `stemmers`. */
export interface Term {
  text: string;
  stemmers: number;
}

export function termKey(term: Term): string {
  return `${term.stemmers} ${term.text}`;
}

/** Stemmers are numbered from 0, and a mask of them must fit 32 bits. */
export const MAX_STEMMERS = 32;
/** This mask has every bit set. It serves filter terms, and stems on which all stemmers agree. */
export const ANY_STEMMER = 0xffffffff;

/** A query word stands for its stem in each language. The terms' `stemmers` are disjoint, so a page has at most one. */
export interface Word {
  text: string;
  terms: Term[];
  /** The weight is 1 for an ordinary word, less for framing words and parts, and 0 if it only filters or excludes. */
  weight: number;
  /**
   * The word only frames the question, as `how` and `the` do, or is incidental to pasted text, as the user's own paths are.
   * It finds no page by itself, and no page is said to lack it.
   */
  framing?: true;
}

/** This is the weight of a variant that the user did not type, such as `hostname` for `host name`. */
export const VARIANT_WEIGHT = 0.5;
/** This is the weight of a part of an identifier. Whatever weighs less does not count as a word of the query. */
export const PART_WEIGHT = 0.3;

/** A query can restrict a word to these fields, with `intitle:` and `inurl:`. */
export type SearchField = 'title' | 'url';

/** A clause says which pages match. `word` and `words` are indexes into `Query.words`. */
export type Clause =
  | { kind: 'word'; word: number; field?: SearchField }
  /** `words[i]` stands `offsets[i]` positions after the first, all within the title, the URL, the body or the rest. */
  | { kind: 'phrase'; words: number[]; offsets: number[]; field?: SearchField }
  /** An empty `and` matches every page. */
  | { kind: 'and'; clauses: Clause[] }
  /** An empty `or` matches no page. */
  | { kind: 'or'; clauses: Clause[] }
  | { kind: 'not'; clause: Clause }
  /** The range is in days since 1970 and includes both ends. A page with no date does not match. */
  | { kind: 'dated'; from: number; to: number }
  | { kind: 'among'; ids: PageId[] };

/** Tells whether any clause within `clause`, other than an `and`, an `or` or a `not`, passes the test. */
export function someLeaf(clause: Clause, test: (leaf: Clause) => boolean): boolean {
  if (clause.kind === 'and' || clause.kind === 'or') return clause.clauses.some((child) => someLeaf(child, test));
  return clause.kind === 'not' ? someLeaf(clause.clause, test) : test(clause);
}

/** Returns the indexes of the words that a clause names. */
export function wordsIn(clause: Clause): number[] {
  if (clause.kind === 'and' || clause.kind === 'or') return clause.clauses.flatMap(wordsIn);
  if (clause.kind === 'not') return wordsIn(clause.clause);
  return clause.kind === 'word' ? [clause.word] : clause.kind === 'phrase' ? clause.words : [];
}

/** The sets are cached because a clause is tested against many pages, and `link:` can stand for thousands. */
const idSets = new WeakMap<PageId[], Set<PageId>>();

export function isAmong({ ids }: { ids: PageId[] }, id: PageId): boolean {
  if (!idSets.has(ids)) idSets.set(ids, new Set(ids));
  return idSets.get(ids)!.has(id);
}

/** A matching page scores for every word that it has, wherever in the clause that word stands. */
export interface Query {
  words: Word[];
  clause: Clause;
  /** `date` puts the newest day first, and orders by score within a day. */
  order: 'score' | 'date';
}

/** A weighted query is bound to the swarm's statistics, so that every shard scores it alike. */
export interface WeightedQuery {
  /** A page's score is the sum of `multiplier * impact` over its words. */
  words: { terms: Term[]; multiplier: number }[];
  clause: Clause;
  order: Query['order'];
  /** These are the fields' average lengths, as `averageLengths` gives them. */
  averages: number[];
}
