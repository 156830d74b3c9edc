import { createRequire } from 'node:module';
import { withoutAccents } from '../read/words.js';

/** Two words that only begin alike may be forms of one word in another language, or may not. */
const PARTIAL_MATCH = 0.7;
const MIN_SHARED_LETTERS = 5;
const MAX_ENDING = 3;
/** A word of this length that begins another is taken for its short form. */
const MIN_SHORT_FORM = 6;
const MAX_CACHED_WORDS = 20_000;

type Matches = [term: number, strength: number][];

let english: { stem(word: string): string } | undefined;

export function stemOf(word: string): string {
  if (!/^[a-z]{4,}$/.test(word)) return word;
  english ??= (
    createRequire(import.meta.url)('snowball-stemmers') as { newStemmer(name: string): NonNullable<typeof english> }
  ).newStemmer('english');
  return english.stem(word);
}

function likeness(word: string, term: string): number {
  if (word === term) return 1;
  let shared = 0;
  while (shared < word.length && word[shared] === term[shared]) shared++;
  if (shared < 3) return 0;
  if (stemOf(word) === stemOf(term)) return 1;
  const [shorter, longer] = [Math.min(word.length, term.length), Math.max(word.length, term.length)];
  const isInflection = shared >= MIN_SHARED_LETTERS && shared >= shorter - 1 && shared >= longer - MAX_ENDING;
  return isInflection || (shared === shorter && shared >= MIN_SHORT_FORM) ? PARTIAL_MATCH : 0;
}

/**
 * Finds a list of terms in texts, in any inflection, and whether or not two of them are written as one word. English
 * words match by their stems, and those of other languages by their beginnings.
 */
export class TermMatcher {
  private readonly cache = new Map<string, Matches>();

  constructor(private readonly terms: string[]) {}

  /** Returns how often each term occurs among the words. A partial match counts as less than one. */
  count(words: string[]): number[] {
    const counts = this.terms.map(() => 0);
    for (const word of words) for (const [term, strength] of this.matchesOf(word)) counts[term] += strength;
    return counts;
  }

  private matchesOf(written: string): Matches {
    let matches = this.cache.get(written);
    if (matches) return matches;
    const { terms } = this;
    const word = withoutAccents(written);
    const strengths = terms.map((term) => likeness(word, term));
    for (let i = 1; i < terms.length; i++) {
      const rest = word.startsWith(terms[i - 1]) ? word.slice(terms[i - 1].length) : '';
      if (rest !== '' && likeness(rest, terms[i]) === 1) strengths[i - 1] = strengths[i] = 1;
    }
    matches = strengths.flatMap((strength, term): Matches => (strength > 0 ? [[term, strength]] : []));
    if (this.cache.size === MAX_CACHED_WORDS) this.cache.clear();
    this.cache.set(written, matches);
    return matches;
  }
}
