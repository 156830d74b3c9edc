import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type * as Compiled from 'multilingual-stemmer';
import type { Term } from '../query/query.js';
import { ANY_STEMMER } from '../query/query.js';
import { fold } from './fold.js';
import { ownCopy } from './token.js';

interface Algorithm {
  stem(word: string): string;
}
interface Snowball {
  newStemmer(name: string): Algorithm;
}

/**
 * A page's stemmer is an index into this list, and says how its words in Latin script are stemmed. Pages in all other
 * languages take English, which is what Latin words amid Russian or Japanese mostly are.
 */
const LATIN_STEMMERS: readonly [algorithm: string, language: string][] = [
  ['english', 'en'],
  ['basque', 'eu'],
  ['catalan', 'ca'],
  ['czech', 'cs'],
  ['danish', 'da'],
  ['dutch', 'nl'],
  ['finnish', 'fi'],
  ['french', 'fr'],
  ['german', 'de'],
  ['hungarian', 'hu'],
  ['irish', 'ga'],
  ['italian', 'it'],
  ['norwegian', 'no'],
  ['portuguese', 'pt'],
  ['romanian', 'ro'],
  ['slovene', 'sl'],
  ['spanish', 'es'],
  ['swedish', 'sv'],
  ['turkish', 'tr'],
];

/** These scripts have one stemmer each, which serves whatever the page's language is. */
const SCRIPT_STEMMERS: readonly [RegExp, string][] = [
  [/^[\u0400-\u04ff]+$/, 'russian'],
  [/^[\u0530-\u058f]+$/, 'armenian'],
  [/^[\u0600-\u06ff]+$/, 'arabic'],
  [/^[\u0b80-\u0bff]+$/, 'tamil'],
];

/**
 * Words are folded before they are stemmed, so a word typed without its accents always finds itself. These common
 * endings get theirs back, since the stemmers know them only so.
 */
const ACCENTED_ENDINGS: Record<string, string[]> = {
  french: ['ée', 'ées', 'ité', 'ités', 'ière', 'ières', 'èrent'],
  spanish: ['ación', 'ución', 'logía', 'logías', 'ía', 'ías', 'ían'],
  portuguese: ['ação', 'ações', 'ência', 'ências', 'ável', 'ível'],
  italian: ['ità'],
  catalan: ['ació'],
};

const LATIN_WORD = /^[a-z]{3,}$/;
/** Every suffix that the English algorithm knows ends in one of these. It need not be run on other words. */
const ENGLISH_ENDING = /(?:[seiy]|ed|ing|[al]l|ful|er|ator|ion|ism|[ae]nt|ic)$/;
const algorithms = new Map<string, (word: string) => string>();
const queryTerms = new LRUCache<string, Term[]>({ max: 5_000 });

/**
 * Both packages are Snowball's algorithms. The compiled one is seven times as fast, but lacks some languages. They are
 * required on first use, since most commands stem nothing.
 */
function algorithmNamed(name: string): Algorithm {
  const require = createRequire(import.meta.url);
  const { Languages, Stemmer } = require('multilingual-stemmer') as typeof Compiled;
  const compiled = Object.entries(Languages).find(([language]) => language.toLowerCase() === name);
  if (compiled !== undefined) return new Stemmer(compiled[1] as Compiled.Languages);
  return (require('snowball-stemmers') as Snowball).newStemmer(name);
}

function load(name: string): (word: string) => string {
  const algorithm = algorithmNamed(name);
  const endings = (ACCENTED_ENDINGS[name] ?? []).map((accented) => ({ accented, plain: fold(accented) }));
  return (word) => {
    const ending = endings.find(({ plain }) => word.length > plain.length + 2 && word.endsWith(plain));
    return fold(algorithm.stem(ending ? word.slice(0, -ending.plain.length) + ending.accented : word)) || word;
  };
}

/** `word` must be folded. Identifiers and numbers are their own stems. Slow: callers keep what they need again. */
export function stem(word: string, stemmer: number): string {
  const name = LATIN_WORD.test(word)
    ? LATIN_STEMMERS[stemmer][0]
    : SCRIPT_STEMMERS.find(([script]) => script.test(word))?.[1];
  if (name === undefined || (name === 'english' && !ENGLISH_ENDING.test(word))) return word;
  let algorithm = algorithms.get(name);
  if (algorithm === undefined) algorithms.set(name, (algorithm = load(name)));
  const result = algorithm(word);
  // Most words are their own stem, and can share one string with it.
  return result === word ? word : result;
}

/** The primary subtag of a language tag, in lower case: `pt` for `pt-BR`. '' for anything else. */
export function primaryLanguage(tag: string): string {
  const primary = /^\s*([a-z]{2,3})(?:$|[-_,\s])/i.exec(tag)?.[1].toLowerCase() ?? '';
  if (primary === 'nb' || primary === 'nn') return 'no';
  return primary === 'und' ? '' : primary;
}

export function stemmerOf(language: string): number {
  const primary = primaryLanguage(language);
  return Math.max(
    0,
    LATIN_STEMMERS.findIndex(([, code]) => code === primary),
  );
}

/** A folded word's stem under every stemmer, English first. The result is shared: do not change it. */
export function termsOf(folded: string): Term[] {
  let terms = queryTerms.get(folded);
  if (terms === undefined) {
    const word = ownCopy(folded);
    const stemmerCount = LATIN_WORD.test(word) ? LATIN_STEMMERS.length : 1;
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
