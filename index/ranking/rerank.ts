import type { Word } from '../query/query.js';
import { adjusted, type Candidate, compareCandidates } from './arrange.js';
import { proximity, titleMatch } from './wording.js';

export const SIGNALS = ['proximity', 'title', 'prior', 'feedback', 'neighbours'] as const;
export type Signal = (typeof SIGNALS)[number];

export interface RerankQuery {
  /** Parallel to the arrays of each `Evidence`. */
  words: (Word & { multiplier: number })[];
  text: string;
  /** The signals to use. All of them, unless a benchmark asks what each one adds. */
  signals?: ReadonlySet<Signal>;
}

/** The second stage: the window with new scores, in their order. */
export function rerank<Item extends Candidate>(window: Item[], query: RerankQuery): Item[] {
  const total = query.words.reduce((sum, { multiplier }) => sum + multiplier, 0);
  const words = query.words.flatMap(({ multiplier }, word) =>
    multiplier > 0 ? { word, share: multiplier / total } : [],
  );
  const best = Math.max(0, ...window.map(({ score }) => score));
  const add = (item: Item, signal: Signal, part: number): Item =>
    query.signals?.has(signal) === false ? item : adjusted(item, signal, item.score + Math.round(best * part));
  return window
    .map((item) => add(item, 'proximity', 0.25 * proximity(item.evidence, words)))
    .map((item) => add(item, 'title', 0.1 * titleMatch(item.evidence, words)))
    .sort(compareCandidates);
}
