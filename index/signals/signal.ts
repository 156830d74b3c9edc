import type { Evidence } from '../model/mod.js';
import type { Similarities } from './similarity.js';

/** A query word, by its index in the evidence, with its share of the summed multipliers of the words in its list. */
export interface WordShare {
  word: number;
  share: number;
}

export interface QueryShares {
  /** The words as the user typed them. Stop words are among them only if the query has no other words. */
  typed: readonly WordShare[];
  /** The same words, and the parts of those that are identifiers. */
  withParts: readonly WordShare[];
}

/** Each page's score so far, and its similarity to the others. Pages are in the order that the page signals gave. */
export interface WindowEvidence {
  scores: readonly number[];
  similarities: Similarities;
}

/** A signal adds unit * weight * measure to a page's score. */
export type RankingSignal = {
  /** Explanations show the name, so it is part of the API. */
  name: string;
  weight: number;
  /** The unit is the best score in the window, the page's own score so far, or 1 if the measure is a score itself. */
  unit: 'best' | 'own' | 'one';
  /** It tells a user why the page gained or lost. */
  reason: string;
} & ({ ofPage(evidence: Evidence, query: QueryShares): number } | { ofWindow(window: WindowEvidence): number[] });

/** The summed share of those words that pass the test. */
export function shareWhere(words: readonly WordShare[], test: (word: number) => boolean): number {
  return words.reduce((sum, { word, share }) => sum + (test(word) ? share : 0), 0);
}
