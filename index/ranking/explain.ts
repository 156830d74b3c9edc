import { type Evidence, fieldFactor, FIELDS, impact, scoredCount, type WeightedQuery } from '../model/mod.js';
import { RANKING_SIGNALS } from '../signals/table.js';

const REASONS = new Map<string, string>([
  ...RANKING_SIGNALS.map(({ name, reason }) => [name, reason] as const),
  ['best match', 'it matches the words best'],
  ['preferred version', 'it is the newest version of the page, or the one that the query names'],
  ['other version', 'another version of the page is shown first'],
  ['cross-encoder', "this node's cross-encoder moved it"],
  ['other form', 'its source, which is folded under it, scored higher'],
  ['named by the query', 'the query is its address, or the name of its site'],
  ['related', 'it is like the page that the query names'],
  ['your host weight', 'you have given its host a weight'],
  ['same host', 'its host has better results'],
]);

/** Tells a user why a score was adjusted. It is undefined for an adjustment that the second stage does not make. */
export function adjustmentReason(name: string): string | undefined {
  return REASONS.get(name);
}

export interface ExplainedWord {
  /** This is an index into the query's words. */
  word: number;
  score: number;
  fields: { field: string; count: number; score: number }[];
}

/** Splits the first stage's score by word, and each word's score by its fields' shares of the weighted frequency. */
export function explainScore(query: WeightedQuery, { counts, lengths }: Evidence): ExplainedWord[] {
  return query.words.flatMap(({ multiplier }, word) => {
    const parts = FIELDS.map((_, f) => scoredCount(f, counts[word][f]) * fieldFactor(f, lengths[f], query.averages[f]));
    const x = parts.reduce((sum, part) => sum + part, 0);
    if (x === 0 || multiplier === 0) return [];
    const score = multiplier * impact(x);
    const fields = FIELDS.map((field, f) => ({ field, count: counts[word][f], score: (score * parts[f]) / x }));
    return { word, score, fields: fields.filter(({ count }) => count > 0) };
  });
}
