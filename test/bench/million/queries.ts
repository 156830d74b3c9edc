import type { Random } from '../../../protocol/model/clock.js';
import { seededRandom } from '../../sim/random.js';
import { linesOf } from '../web.js';

const TIMED = 1000;
const WARM_UP = 2000;
const WARM_UP_PASSES = 2;
const MAX_WORDS = 4;
/** Lucene's list. It drops these words, which would spare it the longest postings. */
const STOP_WORDS = new Set(
  'and are but for into not such that the their then there these they this was will with'.split(' '),
);

export const MATCHES = ['all', 'any'] as const;
export type Match = (typeof MATCHES)[number];

/** No query is in two sets, or twice in one. */
export interface Queries {
  all: string[];
  any: string[];
  warmUp: string[];
}

/**
 * Queries of one to four consecutive words of random texts, so a word is asked for as often as it is written. The timed
 * sets come first and in turns, so that they get the common words, in equal shares.
 */
export function drawQueries(randomText: (random: Random) => string): Queries {
  const random = seededRandom(1);
  const drawn = new Map<string, string>();
  while (drawn.size < 2 * TIMED + WARM_UP) {
    const length = 1 + (drawn.size % MAX_WORDS);
    const words = randomText(random)
      .toLowerCase()
      .split(' ')
      .filter((word) => /^[a-z]{3,}$/.test(word) && !STOP_WORDS.has(word));
    const start = Math.floor(random() * (words.length - length + 1));
    const query = start < 0 ? [] : words.slice(start, start + length);
    const key = query.toSorted().join(' ');
    if (new Set(query).size === length && !drawn.has(key)) drawn.set(key, query.join(' '));
  }
  const queries = [...drawn.values()];
  const timed = (turn: number) => queries.filter((_, i) => i < 2 * TIMED && Math.floor(i / MAX_WORDS) % 2 === turn);
  return { all: timed(0), any: timed(1), warmUp: queries.slice(2 * TIMED) };
}

/** One query a line: the all-word set, the any-word set, and then the warm-up. */
export function queriesToLines({ all, any, warmUp }: Queries): string[] {
  return [...all, ...any, ...warmUp];
}

export function readQueries(file: string): Queries {
  const lines = linesOf(file);
  return { all: lines.slice(0, TIMED), any: lines.slice(TIMED, 2 * TIMED), warmUp: lines.slice(2 * TIMED) };
}

/** Every engine is asked these in both ways before it is timed, so that its code is compiled. */
export function warmUpPasses({ warmUp }: Queries): string[] {
  return Array.from({ length: WARM_UP_PASSES }, () => warmUp).flat();
}
