import { APOSTROPHE } from '../analysis/punctuated.js';
import { stem, termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import type { Word } from '../model/mod.js';
import { leavesOf, type ParsedQuery } from './parse.js';
import { isPlain, type TypedWord, wordOf } from './typed-words.js';

/** A split gives the two words that a compound may also be written as. */
export type CompoundSplit = [Word, Word];

/** Longer queries get no compounds: they have enough words, and each compound is another list to read. */
export const MAX_COMPOUND_QUERY_WORDS = 6;
const MIN_HALF_LENGTH = 3;
const MAX_SPLIT_LENGTH = 24;
/** Words that are longer together are hardly ever written as one, unless a hyphen says so. */
const MAX_JOINED_LENGTH = 14;
/** These stop words may end a compound, as in login, setup and timeout. */
const PARTICLES = new Set(['in', 'on', 'up', 'out', 'off', 'over', 'down']);

function canCompound(first: string, second: string): boolean {
  return !isStopWord(first) && (!isStopWord(second) || PARTICLES.has(second));
}

/** Joins two words if they could be one, as `host name`, `e-mail`, `l'oréal` and `12 500` could. */
export function joinedWord(text: string, left: TypedWord, right: TypedWord): string | undefined {
  const between = text.slice(left.end, right.start).replace(APOSTROPHE, '-');
  const [first, second] = [left.forms[0], right.forms[0]];
  const joined = first + second;
  if (/^[1-9]\d{0,2}\s\d{3}$/.test(first + between + second)) return joined;
  if (!isPlain(left) || !isPlain(right) || !/^(\s+|-)$/.test(between)) return undefined;
  if (between !== '-' && (first.length < 2 || second.length < 2 || !canCompound(first, second))) return undefined;
  const isAnotherWord = first !== second && !isStopWord(joined) && stem(joined, 0) !== termsOf(first)[0].text;
  return isAnotherWord && joined.length <= (between === '-' ? MAX_SPLIT_LENGTH : MAX_JOINED_LENGTH)
    ? joined
    : undefined;
}

/** Returns the bare words of a query that `compileQuery` would accept a split for. */
export function splittable(parsed: ParsedQuery): string[] {
  const leaves = leavesOf(parsed.expression, 'without excluded');
  const words = leaves.flatMap((leaf) => (leaf.kind === 'word' ? [leaf.word] : []));
  if (words.length > MAX_COMPOUND_QUERY_WORDS) return [];
  return [...new Set(words.filter(isPlain).map(({ forms }) => forms[0]))];
}

/** Lists the ways to split a folded word into two. */
export function splitCandidates(word: string): CompoundSplit[] {
  if (word.length > MAX_SPLIT_LENGTH || !/^[a-z\u0370-\u052f]+$/.test(word) || isStopWord(word)) return [];
  const splits: CompoundSplit[] = [];
  for (let cut = MIN_HALF_LENGTH; cut < word.length; cut++) {
    const [first, second] = [word.slice(0, cut), word.slice(cut)];
    const isLongEnough = second.length >= MIN_HALF_LENGTH || PARTICLES.has(second);
    if (isLongEnough && canCompound(first, second) && stem(first, 0) !== stem(word, 0)) {
      splits.push([wordOf(first), wordOf(second)]);
    }
  }
  return splits;
}

/** Returns the split whose rarer half is most frequent, if pages have both halves. The first wins a tie. */
export function chooseSplit(candidates: CompoundSplit[], pagesWith: (word: Word) => number): CompoundSplit | undefined {
  const support = candidates.map((halves) => Math.min(...halves.map(pagesWith)));
  const most = Math.max(0, ...support);
  return most > 0 ? candidates[support.indexOf(most)] : undefined;
}
