import { BODY, type Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** A page of this many words gets half of the measure, and one of a quarter of that next to nothing. */
const HALF_WORDS = 20_000;
/** The measure is 0 for one word, which may name any entry of a long reference, and is full from this many words on. */
const SENTENCE_WORDS = 5;

/** Measures, from 0 to 1, how likely a page is to have a sentence's words close together only because it is very long. */
export function length({ lengths }: Evidence, { sequence }: QueryShares): number {
  const square = lengths[BODY] * lengths[BODY];
  const sentence = Math.min(1, Math.max(0, sequence.length - 1) / (SENTENCE_WORDS - 1));
  return (sentence * square) / (square + HALF_WORDS * HALF_WORDS);
}
