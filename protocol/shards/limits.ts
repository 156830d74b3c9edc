import { checkQuery, QueryLimitError, type Term, type WeightedQuery } from '../../index/mod.js';
import { Refusal } from '../model/method.js';

/** This allows for a query with the most words that it may have, and many stems of each. */
const MAX_TERMS = 65_536;
/** No analyser makes a longer term or word. */
export const MAX_TEXT_LENGTH = 256;

export function refuseOver(count: number, limit: number, what: string): void {
  if (count > limit) throw new Refusal('over-limit', `a request has ${count} ${what}; the limit is ${limit}`);
}

export function limitTerms(terms: Term[]): void {
  refuseOver(terms.length, MAX_TERMS, 'terms');
  for (const { text } of terms) refuseOver(text.length, MAX_TEXT_LENGTH, 'characters in a term');
}

export function limitQuery(query: WeightedQuery): void {
  try {
    checkQuery(query);
  } catch (error) {
    throw error instanceof QueryLimitError ? new Refusal('over-limit', error.message) : error;
  }
  limitTerms(query.words.flatMap((word) => word.terms));
}
