import { MAX_PROMISE } from '../../topic/promise.js';
import type { UrlClaim, UrlRecord } from '../state/url-record.js';

const CITATION_WEIGHT = 4;
const RANK_WEIGHT = 16;
/** The steps are coarse, so that a new link seldom moves a URL in the queue on disk. */
const STEPS_PER_DOUBLING = 3;
const MAX_STEP = 63;
const MAX_DEPTH = 15;

export const FIRST = 0;
export const LAST: number = (MAX_STEP + 2) * (MAX_DEPTH + 1);

/** URLs that may lie in a trap come after all others, from this position on. A position has three hex digits. */
const DEFERRED = 0x800;
const MAX_VARIABLES = 15;
const SHUFFLED_POSITIONS = 128;

/** Returns the position of a URL that is put off. The simpler URLs go first, and `shuffle` orders equal ones. */
export function deferredPosition(variables: number, shuffle: number): number {
  return DEFERRED + Math.min(variables, MAX_VARIABLES) * SHUFFLED_POSITIONS + (shuffle % SHUFFLED_POSITIONS);
}

/** A URL that has just failed, or that may lie in a trap, loses this much of its promise. */
const DOUBT = 8;

/** Returns a URL's position in the queue of a job with a topic. Seeds come first, then the most promising. */
export function promisePosition({ attempts, deferred }: UrlRecord, { depth, promise = 0 }: UrlClaim): number {
  if (depth === 0 && !attempts) return FIRST;
  const doubt = attempts || deferred !== undefined ? DOUBT : 0;
  return MAX_PROMISE - Math.max(0, (depth === 0 ? MAX_PROMISE : promise) - doubt);
}

/** Returns the promise that a position stands for in such a queue. */
export function promiseAt(position: number): number {
  return Math.max(0, MAX_PROMISE - position);
}

/** Returns a score of at least 1, which orders the frontier and weights the refresh budget. */
export function importance({ inlinks, cited = 0, rank = 0 }: UrlRecord): number {
  return 1 + inlinks + CITATION_WEIGHT * cited + RANK_WEIGHT * rank;
}

/** Returns a URL's position in its host's queue. Seeds come first, then the most important, then the shallowest. */
export function queuePosition(record: UrlRecord, depth: number): number {
  if (depth === 0) return FIRST;
  if (record.deferred !== undefined) return record.deferred;
  const step = Math.min(MAX_STEP, Math.floor(STEPS_PER_DOUBLING * Math.log2(importance(record))));
  return (MAX_STEP - step + 1) * (MAX_DEPTH + 1) + Math.min(depth, MAX_DEPTH);
}
