import { isStopWord } from '../analysis/stop-words.js';
import { BODY, PART_WEIGHT, VARIANT_WEIGHT, type Word } from '../model/mod.js';
import type { QueryShares, RankingSignal, WordShare } from '../signals/signal.js';
import { similarities } from '../signals/similarity.js';
import { RANKING_SIGNALS } from '../signals/table.js';
import { adjusted, type Candidate, compareCandidates } from './candidate.js';

/** Window signals have no effect on a one-word query, which seeks one page, and full effect from this many words on. */
const TOPIC_WORDS = 6;
/** Window signals have half their effect among pages of this many words. */
const HALF_BRIEF_WORDS = 1000;
const LEADING_PAGES = 10;

export interface RerankQuery {
  /** The words are parallel to the arrays of each `Evidence`. */
  words: (Word & { multiplier: number })[];
  /** This replaces the table of signals, as a benchmark does to learn what each one adds and to try other weights. */
  signals?: readonly RankingSignal[];
}

/**
 * Runs the second stage, and returns the window in the order of its new scores. Floats are summed in an order that the
 * pages decide, and each adjustment is truncated to an integer, so every node gets the same result.
 */
export function rerank<Item extends Candidate>(window: Item[], query: RerankQuery): Item[] {
  const signals: readonly RankingSignal[] = query.signals ?? RANKING_SIGNALS;
  const shares = sharesOf(query);
  // The copies are changed in place, since a copy for each signal would cost more than the signals do.
  let items = window.map((item) => ({ ...item, adjustments: [...item.adjustments] }));
  let best = bestScore(items);
  const apply = ({ name, weight, unit }: RankingSignal, strength: number, measures: number[]): void => {
    items.forEach((item, i) => {
      const scale = unit === 'best' ? best : unit === 'own' ? item.score : 1;
      const score = item.score + Math.trunc(scale * (strength * weight) * measures[i]);
      if (score !== item.score) item.adjustments.push({ name, score: score - item.score });
      item.score = score;
    });
  };

  const applyToPages = (last: true | undefined): Item[] => {
    for (const signal of signals) {
      if (!('ofPage' in signal) || signal.last !== last) continue;
      const measures = items.map(({ evidence }) => signal.ofPage(evidence, shares));
      apply(signal, 1, measures);
    }
    return items.sort(compareCandidates);
  };

  applyToPages(undefined);
  const strength = Math.min(1, (shares.typed.length - 1) / (TOPIC_WORDS - 1)) * brevity(items);
  if (strength <= 0) return applyToPages(true);

  best = bestScore(items);
  const similar = similarities(items.map(({ evidence }) => evidence.summary));
  for (const signal of signals.filter((each) => 'ofWindow' in each)) {
    const scores = items.map(({ score }) => score);
    apply(signal, strength, signal.ofWindow({ scores, similarities: similar }));
  }
  items = keepLeaders(items);
  return applyToPages(true);
}

/** Measures how short the leading pages are. A long page is on many topics, so being like it says little of the query. */
function brevity(ordered: readonly Candidate[]): number {
  const lengths = ordered.slice(0, LEADING_PAGES).map(({ evidence }) => evidence.lengths[BODY]);
  return lengths.reduce((sum, length) => sum + HALF_BRIEF_WORDS / (HALF_BRIEF_WORDS + length) / lengths.length, 0);
}

/** Raises the page that led each tier before the window signals, so that a crowd of similar pages cannot pass it. */
function keepLeaders<Item extends Candidate>(items: Item[]): Item[] {
  return items.map((item, i) => {
    if (i > 0 && items[i - 1].tier === item.tier) return item;
    const rivals = items.filter((other) => other.tier === item.tier && compareCandidates(other, item) < 0);
    return rivals.length === 0 ? item : adjusted(item, 'best match', bestScore(rivals) + 1);
  });
}

function sharesOf({ words }: RerankQuery): QueryShares {
  const sharesWhere = (test: (word: Word) => boolean): WordShare[] => {
    const chosen = [...words.keys()].filter((word) => words[word].multiplier > 0 && test(words[word]));
    const total = chosen.reduce((sum, word) => sum + words[word].multiplier, 0);
    return chosen.map((word) => ({ word, share: words[word].multiplier / total }));
  };
  return {
    sequence: [...words.keys()].filter((word) => words[word].weight >= 1 || words[word].framing),
    withVariants: sharesWhere(({ framing }) => !framing),
    typed: sharesWhere(({ weight }) => weight >= 1),
    withParts: sharesWhere(
      ({ text, weight }) => weight >= 1 || (weight >= PART_WEIGHT && weight !== VARIANT_WEIGHT && !isStopWord(text)),
    ),
  };
}

function bestScore(items: readonly Candidate[]): number {
  return Math.max(0, ...items.map(({ score }) => score));
}
