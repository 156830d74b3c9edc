import { stemmersWhere } from './languages.js';

/** This is the mask of the languages that write compounds as one word. */
export const COMPOUNDING: number = stemmersWhere(({ compounds }) => compounds === true);
/** Each of a compound's two words has at least this many letters. */
export const MIN_PART_LENGTH = 3;

/** No word starts with this, and spelling reaches only two edits far, so these entries are never suggested. */
const END_PREFIX = '<<<';
const LONG_STEM = /^[a-z]{6,}$/;

function reversed(text: string): string {
  let result = '';
  for (let i = text.length - 1; i >= 0; i--) result += text[i];
  return result;
}

/** Returns the vocabulary's entry for a stem. It is written backwards, so stems that end alike lie together. */
export function endEntry(stem: string): string {
  return END_PREFIX + reversed(stem);
}

export function stemOfEndEntry(entry: string): string {
  return reversed(entry.slice(END_PREFIX.length));
}

/** Maps each of `numbers` whose term is long enough to be a compound to its entry, if the language has compounds. */
export function endEntries(terms: readonly string[], numbers: readonly number[], stemmer: number): Map<number, string> {
  const entries = new Map<number, string>();
  if (((COMPOUNDING >>> stemmer) & 1) === 0) return entries;
  for (const number of numbers) if (LONG_STEM.test(terms[number])) entries.set(number, endEntry(terms[number]));
  return entries;
}
