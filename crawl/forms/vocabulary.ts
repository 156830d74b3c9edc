import { z } from 'zod';
import { MAX_WORD_LENGTH, wordsOf } from '../read/words.js';

const MAX_WORDS = 4000;
const MAX_READ_CHARACTERS = 5000;
const SEARCHABLE = /^(?:[\p{L}\p{M}]{3,}|[^\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}]{2})$/u;

const whole = z.number().int().nonnegative();

/** For each word of a site, this has the number of pages that had it, and a bit for each form that it was tried in. */
export const vocabularySchema = z.object({
  size: whole,
  words: z.record(z.string().max(MAX_WORD_LENGTH), z.tuple([whole, whole])),
});
export type Vocabulary = z.infer<typeof vocabularySchema>;

/** Adds the words of a text that counts as this many pages. A full vocabulary forgets its older rare words. */
export function addWords(vocabulary: Vocabulary, text: string, pages: number): void {
  const { words } = vocabulary;
  for (const word of new Set(wordsOf(text.slice(0, MAX_READ_CHARACTERS)))) {
    if (Object.hasOwn(words, word)) words[word][0] += pages;
    else if (SEARCHABLE.test(word)) {
      words[word] = [pages, 0];
      vocabulary.size++;
    }
  }
  if (vocabulary.size <= MAX_WORDS) return;
  const entries = Object.entries(words);
  const older = entries.slice(0, -MAX_WORDS / 4).sort((a, b) => b[1][0] - a[1][0]);
  const kept = [...older.slice(0, MAX_WORDS / 2), ...entries.slice(-MAX_WORDS / 4)];
  Object.assign(vocabulary, { words: Object.fromEntries(kept), size: kept.length });
}

/** Of the words that the form with this number has not tried, takes the one whose count is nearest to `pages`. */
export function takeWord({ words }: Vocabulary, form: number, pages: number): string | undefined {
  const bit = 1 << form;
  let best: string | undefined;
  let least = Infinity;
  for (const [word, [count, tried]] of Object.entries(words)) {
    const distance = Math.abs(count - pages);
    if (!(tried & bit) && distance <= least) [best, least] = [word, distance];
  }
  if (best !== undefined) words[best][1] |= bit;
  return best;
}
