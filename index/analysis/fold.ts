import { digitValue, INVISIBLE, OTHER_DIGIT } from './characters.js';

/** Unicode does not decompose these letters. Each maps to what people type when their keyboard lacks it. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  þ: 'th',
  ħ: 'h',
  ŧ: 't',
  ı: 'i',
  ς: 'σ',
  // These two are apostrophes that Unicode counts as letters.
  '\u02bb': '',
  '\u02bc': '',
  // Arabic, Persian and Urdu keyboards have different letters for what readers take to be the same.
  ى: 'ي',
  ی: 'ي',
  ے: 'ي',
  ک: 'ك',
  ٱ: 'ا',
  ة: 'ه',
  ە: 'ه',
  ہ: 'ه',
  ۃ: 'ه',
  ھ: 'ه',
};
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

/** In Cyrillic most accents make another letter (й, ї, ѓ). Only the dots of ё and stress marks are optional. */
const ACCENTS = /(?<![\u0400-\u052f])[\u0300-\u036f]+|(?<=е)\u0308|(?<=[аеиоуыэюяі])[\u0300\u0301]/g;
/** Matches Hebrew and Arabic vowel points, which most writers leave out, and the Arabic stretching stroke. */
const POINTS = /[\u0591-\u05c7\u064b-\u065f\u0670]|\u0640/g;

export function isAscii(text: string): boolean {
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) > 0x7f) return false;
  return true;
}

export function asciiDigit(digit: string): string {
  return String(digitValue(digit.charCodeAt(0)));
}

/** Removes case, width, invisible characters and optional accents. Marks of Indic scripts, Thai and kana stay. */
export function fold(word: string): string {
  if (isAscii(word)) return word.toLowerCase();
  return word
    .replace(INVISIBLE, '')
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(POINTS, '')
    .replace(OTHER_DIGIT, asciiDigit)
    .replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter])
    .normalize('NFC');
}
