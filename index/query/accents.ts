import { LATIN_LANGUAGES } from '../analysis/languages.js';
import { termsOf } from '../analysis/stemmer.js';
import type { Term } from '../model/mod.js';

/**
 * Returns an accented word's terms in the languages that use its accents, if English stemming would change it. Stemmed
 * as English, `événement` is `even`, so without these terms English pages would bury the French ones.
 */
export function accentedTerms(written: string, folded: string): Term[] {
  const accents = written.match(/[^a-z]/g);
  const terms = termsOf(folded);
  if (accents === null || written.length > folded.length || terms[0].text === folded) return [];
  const spellable = LATIN_LANGUAGES.map(({ letters }) => accents.every((letter) => letters.includes(letter)));
  const bits = spellable.reduce((mask, spells, stemmer) => mask | (Number(spells) << stemmer), 0);
  return terms
    .map(({ text, stemmers }) => ({ text, stemmers: stemmers & bits }))
    .filter(({ stemmers }) => stemmers > 0);
}
