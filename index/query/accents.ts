import { stemmerOf, termsOf } from '../analysis/stemmer.js';
import type { Term } from './query.js';

/** The letters beyond ASCII that each stemmer's language is written with. */
const LETTERS: Record<string, string> = {
  ca: 'àçèéíïòóúü',
  cs: 'áčďéěíňóřšťúůýž',
  da: 'åæø',
  de: 'äöüß',
  es: 'áéíñóúü',
  eu: 'ñ',
  fi: 'äö',
  fr: 'àâçèéêëîïôœùû',
  ga: 'áéíóú',
  hu: 'áéíóöőúüű',
  it: 'àèéìòù',
  nl: 'éëï',
  no: 'åæø',
  pt: 'àáâãçéêíóôõú',
  ro: 'ăâîșşțţ',
  sl: 'čšž',
  sv: 'åäö',
  tr: 'âçğıîöşûü',
};

/**
 * Folded and stemmed as English, `événement` is `even`, and English pages would bury the French ones. For such a word,
 * these are its terms in the languages that have its accents. For any other word there are none.
 */
export function accentedTerms(written: string, folded: string): Term[] {
  const accents = written.match(/[^a-z]/g);
  const terms = termsOf(folded);
  if (accents === null || written.length > folded.length || terms[0].text === folded) return [];
  const languages = Object.keys(LETTERS).filter((code) => accents.every((letter) => LETTERS[code].includes(letter)));
  const bits = languages.reduce((mask, code) => mask | (1 << stemmerOf(code)), 0);
  return terms
    .map(({ text, stemmers }) => ({ text, stemmers: stemmers & bits }))
    .filter(({ stemmers }) => stemmers > 0);
}
