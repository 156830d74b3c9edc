import { FIELDS, REST } from './document.js';
import type { PageId } from './partition.js';

/** Raise this with any change that alters a score. Scores of different versions cannot be compared. */
export const SCORING_VERSION = 3;

/** These are the parameters of fielded BM25, in the order of `FIELDS`. */
const FIELD_WEIGHTS: readonly number[] = [4, 8, 4, 1, 0.025, 32];
const LENGTH_DAMPING: readonly number[] = [0.75, 0.25, 0.5, 0.75, 0, 0.25];
export const SATURATION = 1.2;
/** A word counts at most this often in the rest, so that no number of comments weighs as much as a mention in the text. */
const MAX_REST_COUNT = 4;

/** Scores are integers, so the order of a sum cannot change it. */
export const MAX_IMPACT = 0xffff;
const MULTIPLIER_UNIT = 4096;
/** Dividing a score by this gives the usual BM25 value. */
export const SCORE_UNIT: number = MAX_IMPACT * MULTIPLIER_UNIT;

/** These statistics are summed over live pages. The totals of disjoint partitions can be added. */
export interface CollectionTotals {
  pages: number;
  /** For each field, `lengths` has the sum of its lengths and `filled` the number of pages where it is not empty. */
  lengths: number[];
  filled: number[];
  /** This mask has a bit for each stemmer that some page uses. */
  stemmers: number;
}

export interface Hit {
  id: PageId;
  score: number;
  /** This is the page's date in days if the query sorts by date, and otherwise 0. */
  day: number;
}

/** Orders hits by date, then score, then page id. Every node and every plan must use this order. */
export function compareHits(a: Hit, b: Hit): number {
  return b.day - a.day || b.score - a.score || a.id - b.id;
}

export function sumTotals(parts: readonly CollectionTotals[]): CollectionTotals {
  const sum = (pick: (totals: CollectionTotals) => number): number =>
    parts.reduce((total, part) => total + pick(part), 0);
  return {
    pages: sum((part) => part.pages),
    lengths: FIELDS.map((_, field) => sum((part) => part.lengths[field])),
    filled: FIELDS.map((_, field) => sum((part) => part.filled[field])),
    stemmers: parts.reduce((bits, part) => (bits | part.stemmers) >>> 0, 0),
  };
}

/** The values of 2^(n/4) are written out, because `**` may round differently from one engine to the next. */
const QUARTER_OCTAVES = [1, 1.189207115002721, 1.4142135623730951, 1.681792830507429];

/**
 * Returns each field's average length, quantised to a step n that stands for 2^(n/4) words. A step seldom changes as
 * the collection grows, so lists sorted by impact stay valid for long.
 */
export function averageLengths(totals: CollectionTotals): number[] {
  return totals.lengths.map((sum, field) =>
    totals.filled[field] === 0 ? 0 : Math.round(4 * Math.log2(sum / totals.filled[field])),
  );
}

export function stepLength(step: number): number {
  return QUARTER_OCTAVES[step & 3] * (1 << (step >> 2));
}

/** Returns what one occurrence in a field adds to a word's weighted frequency. Sum fields in the order of `FIELDS`. */
export function fieldFactor(field: number, length: number, averageStep: number): number {
  const damping = LENGTH_DAMPING[field];
  return FIELD_WEIGHTS[field] / (1 - damping + (damping * length) / stepLength(averageStep));
}

/** Returns how many of a word's occurrences in a field add to its weighted frequency. */
export function scoredCount(field: number, count: number): number {
  return field === REST ? Math.min(count, MAX_REST_COUNT) : count;
}

/** Saturates a weighted frequency to an integer. It is at least 1, even for a filter term, so 0 can mean absent. */
export function impact(x: number): number {
  return Math.max(1, Math.round((MAX_IMPACT * x) / (SATURATION + x)));
}

/**
 * Returns the frequency from which a word's IDF is taken. Pages that have the word only in their rest are left out, or
 * one menu would make it worthless. They count only for a word that no page has elsewhere.
 */
export function weighingFrequency(frequency: number, restOnly: number): number {
  return frequency > restOnly ? frequency - restOnly : frequency;
}

export function idf(frequency: number, pages: number): number {
  return Math.log(1 + (Math.max(0, pages - frequency) + 0.5) / (frequency + 0.5));
}

export function multiplier(weight: number, frequency: number, pages: number): number {
  return Math.ceil(weight * idf(frequency, pages) * MULTIPLIER_UNIT);
}
