import { BODY, type Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** The measure starts from 0 at the first length, in words, and is a half at the second. */
const [LONG_WORDS, HALF_WORDS] = [5000, 20_000];
/** Length counts in full for a query of this many words, and not at all for one word, which may name any entry of a reference. */
const SENTENCE_WORDS = 5;

/** Measures, from 0 to 1, how likely a page is to have a sentence's words close together only because it is very long. */
export function length({ lengths }: Evidence, { sequence }: QueryShares): number {
  const excess = Math.max(0, lengths[BODY] - LONG_WORDS);
  const sentence = Math.min(1, Math.max(0, sequence.length - 1) / (SENTENCE_WORDS - 1));
  return (sentence * excess) / (excess + HALF_WORDS - LONG_WORDS);
}
