import { isStopWord } from '../analysis/stop-words.js';
import { JOINED_WEIGHT } from '../query/compile.js';
import type { Word } from '../query/query.js';
import { adjusted, type Candidate, compareCandidates } from './arrange.js';
import { feedback, neighbourScores } from './consensus.js';
import { similarities } from './similarity.js';
import { hearsay, stuffing } from './stuffing.js';
import { headingMatch, proximity, titleMatch, type WordShare } from './wording.js';

export const SIGNALS = [
  'proximity',
  'title',
  'headings',
  'prior',
  'hearsay',
  'stuffing',
  'feedback',
  'neighbours',
] as const;
export type Signal = (typeof SIGNALS)[number];

/** `hearsay`, `stuffing` and `neighbours` are shares of the page's own score, the others of the window's best. */
const WEIGHTS: Record<Signal, number> = {
  proximity: 0.3,
  title: 0.25,
  headings: 0.1,
  prior: 0.05,
  hearsay: 0.5,
  stuffing: 0.8,
  feedback: 1,
  neighbours: 0.5,
};
/** One word looks a page up, and this many describe a topic. Pages vouch for each other more with each word between. */
const TOPIC_WORDS = 6;

export interface RerankQuery {
  /** Parallel to the arrays of each `Evidence`. */
  words: (Word & { multiplier: number })[];
  /** The signals to use. All of them, unless a benchmark asks what each one adds. */
  signals?: ReadonlySet<Signal>;
}

/**
 * The second stage: the window with new scores, in their order. Floats are summed in an order that the pages decide,
 * and each adjustment is cut to an integer, so every node gets the same.
 */
export function rerank<Item extends Candidate>(window: Item[], query: RerankQuery): Item[] {
  const weightOf = (signal: Signal): number => (query.signals?.has(signal) === false ? 0 : WEIGHTS[signal]);
  const scoring = query.words.filter(({ multiplier }) => multiplier > 0);
  // Stop words weigh in full in a query that has no others.
  const typed = scoring.filter(({ weight }) => weight >= 1);
  const written = scoring.filter(({ text, weight }) => weight >= 1 || (weight !== JOINED_WEIGHT && !isStopWord(text)));
  const wholes = sharesOf(query, typed);
  const withParts = sharesOf(query, written);

  const best = bestScore(window);
  const judged = window.map((found) => {
    const { evidence } = found;
    let item = raised(found, 'proximity', best * weightOf('proximity') * proximity(evidence, withParts));
    item = raised(item, 'title', best * weightOf('title') * titleMatch(evidence, withParts));
    item = raised(item, 'headings', best * weightOf('headings') * headingMatch(evidence, wholes));
    item = raised(item, 'prior', best * weightOf('prior') * prior(evidence.rank));
    item = raised(item, 'hearsay', -item.score * weightOf('hearsay') * hearsay(evidence, wholes));
    return raised(item, 'stuffing', -item.score * weightOf('stuffing') * stuffing(evidence, wholes));
  });
  judged.sort(compareCandidates);
  const topical = Math.min(1, (typed.length - 1) / (TOPIC_WORDS - 1));
  if (topical <= 0) return judged;
  return byConsensus(judged, topical * weightOf('feedback'), topical * weightOf('neighbours'));
}

/** Good results resemble each other. That reorders all of a tier but its first page. */
function byConsensus<Item extends Candidate>(ordered: Item[], ofFeedback: number, ofNeighbours: number): Item[] {
  const similar = similarities(ordered.map(({ evidence }) => evidence.summary));
  const best = bestScore(ordered);
  const likeness = feedback(scoresOf(ordered), similar);
  const fed = ordered.map((item, i) => raised(item, 'feedback', best * ofFeedback * likeness[i]));
  const around = neighbourScores(scoresOf(fed), similar);
  const smoothed = fed.map((item, i) => raised(item, 'neighbours', ofNeighbours * (around[i] - item.score)));
  return smoothed
    .map((item, i) => {
      if (i > 0 && smoothed[i - 1].tier === item.tier) return item;
      const rivals = smoothed.filter((other) => other.tier === item.tier && compareCandidates(other, item) < 0);
      return rivals.length === 0 ? item : adjusted(item, 'best match', bestScore(rivals) + 1);
    })
    .sort(compareCandidates);
}

/** From 0 to 1, and a half for a rank of 1. No number of links can buy more than the weight. */
function prior(rank = 1): number {
  return rank / (1 + rank);
}

function sharesOf(query: RerankQuery, some: RerankQuery['words']): WordShare[] {
  const total = some.reduce((sum, { multiplier }) => sum + multiplier, 0);
  return some.map((word) => ({ word: query.words.indexOf(word), share: word.multiplier / total }));
}

function raised<Item extends Candidate>(item: Item, signal: Signal, part: number): Item {
  return adjusted(item, signal, item.score + Math.trunc(part));
}

function scoresOf(items: readonly Candidate[]): number[] {
  return items.map(({ score }) => score);
}

function bestScore(items: readonly Candidate[]): number {
  return Math.max(0, ...scoresOf(items));
}
