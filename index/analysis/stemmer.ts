import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import { ANY_STEMMER, type Term } from '../model/mod.js';
import { fold } from './fold.js';
import { LATIN_LANGUAGES } from './languages.js';
import { stemArabic, stemPolish, withoutSpelledUmlauts } from './light-stemmers.js';
import { detachedCopy } from './token.js';

interface SnowballPackage {
  newStemmer(algorithm: string): { stem(word: string): string };
}

/** These scripts have one stemmer each, which serves whatever the page's language is. */
const SCRIPT_STEMMERS: readonly [RegExp, string][] = [
  [/^[\u0400-\u04ff]+$/, 'russian'],
  [/^[\u0530-\u058f]+$/, 'armenian'],
  [/^[\u0600-\u06ff]+$/, 'arabic'],
  [/^[\u0b80-\u0bff]+$/, 'tamil'],
];

const LATIN_WORD = /^[a-z]{3,}$/;
/** Every suffix that the English algorithm knows ends in one of these. It need not be run on other words. */
const ENGLISH_ENDING = /(?:[seiy]|ed|ing|[al]l|ful|er|ator|ion|ism|[ae]nt|ic)$/;
/** This is a number with three decimals in English, and a whole number in the other languages. */
export const DOTTED_THOUSANDS: RegExp = /^[1-9]\d{0,2}\.\d{3}$/;
const algorithms = new Map<string, (word: string) => string>([
  ['arabic', stemArabic],
  ['polish', stemPolish],
]);
const stems = new LRUCache<string, string>({ max: 10_000 });
const queryTerms = new LRUCache<string, Term[]>({ max: 5_000 });

/** The package is loaded on first use, since most commands stem nothing. */
function load(name: string): (word: string) => string {
  const algorithm = (createRequire(import.meta.url)('snowball-stemmers') as SnowballPackage).newStemmer(name);
  const accentedEndings = LATIN_LANGUAGES.find((language) => language.algorithm === name)?.endings?.split(' ') ?? [];
  const endings = accentedEndings.map((accented) => ({ accented, plain: fold(accented) }));
  if (name === 'german') return (word) => algorithm.stem(withoutSpelledUmlauts(word)) || word;
  return (word) => {
    const ending = endings.find(({ plain }) => word.length > plain.length + 2 && word.endsWith(plain));
    return fold(algorithm.stem(ending ? word.slice(0, -ending.plain.length) + ending.accented : word)) || word;
  };
}

/**
 * Stems a folded word. Identifiers are their own stems. It is slow, so callers should cache it.
 *
 * Folding comes first, so that a word typed without accents always finds itself. The price is that some accented
 * endings are not stemmed. `snowball-stemmers` is pinned to one version, since a changed stem needs a new
 * `ANALYSER_VERSION`.
 */
export function stem(word: string, stemmer: number): string {
  if (stemmer > 0 && DOTTED_THOUSANDS.test(word)) return word.replace('.', '');
  const name = LATIN_WORD.test(word)
    ? LATIN_LANGUAGES[stemmer].algorithm
    : SCRIPT_STEMMERS.find(([script]) => script.test(word))?.[1];
  if (name === undefined || (name === 'english' && !ENGLISH_ENDING.test(word))) return word;
  let algorithm = algorithms.get(name);
  if (algorithm === undefined) algorithms.set(name, (algorithm = load(name)));
  const result = algorithm(word);
  // Most words are their own stem, and can share one string with it.
  return result === word ? word : result;
}

export function cachedStem(word: string, stemmer: number): string {
  let result = stems.get(`${stemmer} ${word}`);
  if (result === undefined) {
    const copy = detachedCopy(word);
    stems.set(`${stemmer} ${copy}`, (result = stem(copy, stemmer)));
  }
  return result;
}

/** Returns a folded word's stem under every stemmer, English first. The result is shared: do not change it. */
export function termsOf(folded: string): Term[] {
  let terms = queryTerms.get(folded);
  if (terms === undefined) {
    const word = detachedCopy(folded);
    const stemmerCount = LATIN_WORD.test(word) || DOTTED_THOUSANDS.test(word) ? LATIN_LANGUAGES.length : 1;
    const bits = new Map<string, number>();
    for (let stemmer = 0; stemmer < stemmerCount; stemmer++) {
      const text = stem(word, stemmer);
      bits.set(text, (bits.get(text) ?? 0) | (1 << stemmer));
    }
    terms = Array.from(bits, ([text, stemmers]) => ({ text, stemmers: bits.size === 1 ? ANY_STEMMER : stemmers }));
    queryTerms.set(word, terms);
  }
  return terms;
}
