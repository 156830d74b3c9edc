import type { Term, WeightedQuery } from '../../index/mod.js';
import { Refusal } from '../method.js';

const MAX_TERMS = 32_768;

export function refuseOver(count: number, limit: number, what: string): void {
  if (count > limit) throw new Refusal('over-limit', `a request has ${count} ${what}; the limit is ${limit}`);
}

export function limitTerms(terms: Term[]): void {
  refuseOver(terms.length, MAX_TERMS, 'terms');
}

export function limitQuery(query: WeightedQuery): void {
  limitTerms(query.words.flatMap((word) => word.terms));
}
