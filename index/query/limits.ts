import { MAX_TERM_LENGTH } from '../analysis/filter-terms.js';
import { ANY_STEMMER, type Clause, FIELD_COUNT, type WeightedQuery } from '../model/mod.js';

export const QUERY_LIMITS = {
  /** This limits the length of the text that a user types, in UTF-16 units. */
  characters: 8192,
  /** This limits the number of words and filters as typed. A run of an unspaced script counts as one. */
  words: 1024,
  nesting: 16,
  prefixes: 8,
  /** This limits the number of words that one prefix may stand for. */
  expansions: 50,
  links: 4,
  /** This limits the distinct words after analysis, counting identifiers' parts, character pairs and expansions. */
  analysedWords: 4608,
  /** This limits the number of clauses after analysis, where each word of a phrase counts as one. */
  clauses: 16_384,
  /** This limits the number of pages that all `link:` and `related:` operators together may stand for. */
  linkedPages: 40_000,
} as const;

/** A level of brackets makes at most an `or`, a `not`, an `and` and the `or` of its relaxed words. */
const MAX_DEPTH = 4 * (QUERY_LIMITS.nesting + 2);
/** Up to this multiplier, the sum of all words' scores is still an exact number. */
const MAX_MULTIPLIER = 2 ** 24;
/** At this step the average length is 2^30, and soon after it `stepLength` would overflow. */
const MAX_AVERAGE_STEP = 120;

export type QueryLimitCode =
  | 'QUERY_TOO_LONG'
  | 'QUERY_TOO_MANY_WORDS'
  | 'QUERY_TOO_DEEP'
  | 'QUERY_TOO_MANY_PREFIXES'
  | 'QUERY_TOO_MANY_LINKS'
  | 'QUERY_MALFORMED';

export class QueryLimitError extends Error {
  override readonly name = 'QueryLimitError';

  constructor(
    readonly code: QueryLimitCode,
    message: string,
  ) {
    super(message);
  }
}

export function checkLimit(code: QueryLimitCode, what: string, count: number, limit: number): void {
  if (count > limit) throw new QueryLimitError(code, `the query has more than ${limit} ${what}; use fewer`);
}

function checkForm(holds: boolean, fault: string): void {
  if (!holds) throw new QueryLimitError('QUERY_MALFORMED', `the query is malformed: ${fault}`);
}

function isWithin(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}

function allUpTo(values: number[], most: number): boolean {
  return values.every((value) => isWithin(value, 0, most));
}

/** Checks the size and shape of a clause over `wordCount` words. It stops at the first excess. */
export function checkClause(root: Clause, wordCount: number): void {
  checkLimit('QUERY_TOO_MANY_WORDS', 'distinct words and word parts', wordCount, QUERY_LIMITS.analysedWords);
  let size = 0;
  let pages = 0;
  const checkWords = (words: number[], field: string | undefined): void => {
    checkForm(allUpTo(words, wordCount - 1), 'a clause names a word that is not there');
    checkForm(field === undefined || field === 'title' || field === 'url', 'a clause names an unknown field');
  };
  const visit = (clause: Clause, depth: number): void => {
    size += clause.kind === 'phrase' ? clause.words.length : 1;
    checkLimit('QUERY_TOO_MANY_WORDS', 'clauses', size, QUERY_LIMITS.clauses);
    checkLimit('QUERY_TOO_DEEP', 'levels of clauses', depth, MAX_DEPTH);
    switch (clause.kind) {
      case 'word':
        return checkWords([clause.word], clause.field);
      case 'phrase': {
        const { words, offsets } = clause;
        checkWords(words, clause.field);
        checkForm(words.length > 0 && offsets.length === words.length, 'a phrase needs words, each with an offset');
        const rises = offsets.every((offset, i) => isWithin(offset, offsets[i - 1] ?? 0, QUERY_LIMITS.characters));
        return checkForm(offsets[0] === 0 && rises, "a phrase's offsets must rise from 0");
      }
      case 'and':
      case 'or':
        for (const child of clause.clauses) visit(child, depth + 1);
        return;
      case 'not':
        return visit(clause.clause, depth + 1);
      case 'dated':
        return checkForm(allUpTo([clause.from, clause.to], 0xffffffff), 'a day is out of range');
      case 'among':
        pages += clause.ids.length;
        checkLimit('QUERY_TOO_MANY_LINKS', 'linked pages', pages, QUERY_LIMITS.linkedPages);
        return checkForm(allUpTo(clause.ids, Number.MAX_SAFE_INTEGER), 'a page id is out of range');
      default:
        return checkForm(false, 'a clause is of an unknown kind');
    }
  };
  visit(root, 1);
}

/** Refuses a peer's query if it is past the limits or malformed. Whatever `compileQuery` makes passes. */
export function checkQuery({ words, clause, order, averages }: WeightedQuery): void {
  checkClause(clause, words.length);
  checkForm(order === 'score' || order === 'date', 'the order is unknown');
  const hasAverages = averages.length === FIELD_COUNT && allUpTo(averages, MAX_AVERAGE_STEP);
  checkForm(hasAverages, 'each field needs an average length');
  for (const { terms, multiplier } of words) {
    checkForm(isWithin(multiplier, 0, MAX_MULTIPLIER), 'a multiplier is out of range');
    let taken = 0;
    for (const { text, stemmers } of terms) {
      checkForm(isWithin(text.length, 1, MAX_TERM_LENGTH), 'a term is empty or too long');
      const isDisjoint = isWithin(stemmers, 1, ANY_STEMMER) && (taken & stemmers) === 0;
      checkForm(isDisjoint, "each of a word's terms needs its own stemmers");
      taken |= stemmers;
    }
  }
}
