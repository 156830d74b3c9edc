import { placeInTitle } from '../analysis/title-compounds.js';
import { BODY, type Evidence, TITLE, URL_PATH } from '../model/mod.js';
import type { Similarities } from './similarity.js';

/** `word` is a query word's index in the evidence. `share` is its multiplier over the sum of those in its list. */
export interface WordShare {
  word: number;
  share: number;
}

export interface QueryShares {
  /** These are the words as the user typed them. Stop words are among them only if the query has no other words. */
  typed: readonly WordShare[];
  /** These are the typed words together with the parts of any identifiers among them. */
  withParts: readonly WordShare[];
  /** These are all the words that score but framing words, so other spellings and synonyms too. */
  withVariants: readonly WordShare[];
  /** These are the indexes of the typed words, framing words included, in the order typed. */
  sequence: readonly number[];
}

/** Holds each page's score so far and its similarity to the others. Pages are in their order after the page signals. */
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
  /** A signal of a page with this mark comes after those of the window, so that they neither read it nor undo it. */
  last?: true;
  /** This sentence tells a user why the page gained or lost. */
  reason: string;
} & ({ ofPage(evidence: Evidence, query: QueryShares): number } | { ofWindow(window: WindowEvidence): number[] });

/** Tells whether the page itself has a word, in its title, its URL or its text. */
export function hasOwn({ counts }: Evidence, word: number): boolean {
  return counts[word][TITLE] + counts[word][URL_PATH] + counts[word][BODY] > 0;
}

/** Tells whether a page's title has a word before the name of the site. */
export function isInTitle({ titlePositions, summary }: Evidence, word: number): boolean {
  return titlePositions[word].some((position) => placeInTitle(position) < Math.max(1, summary.ownTitleWords));
}

/** Returns the summed share of those words that pass the test. */
export function shareWhere(words: readonly WordShare[], test: (word: number) => boolean): number {
  return words.reduce((sum, { word, share }) => sum + (test(word) ? share : 0), 0);
}
