import { FIELDS } from '../document.js';
import type { WeightedQuery } from '../query/query.js';
import { fieldFactor, impact } from '../scoring.js';
import type { Evidence } from '../shard.js';

export interface ExplainedWord {
  /** An index into the query's words. */
  word: number;
  score: number;
  fields: { field: string; count: number; score: number }[];
}

/** Splits the first stage's score by word, and each word's score by its fields' shares of the weighted frequency. */
export function explainScore(query: WeightedQuery, { counts, lengths }: Evidence): ExplainedWord[] {
  return query.words.flatMap(({ multiplier }, word) => {
    const parts = FIELDS.map((_, f) => counts[word][f] * fieldFactor(f, lengths[f], query.averages[f]));
    const x = parts.reduce((sum, part) => sum + part, 0);
    if (x === 0 || multiplier === 0) return [];
    const score = multiplier * impact(x);
    const fields = FIELDS.map((field, f) => ({ field, count: counts[word][f], score: (score * parts[f]) / x }));
    return { word, score, fields: fields.filter(({ count }) => count > 0) };
  });
}
