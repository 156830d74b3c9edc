import { INVISIBLE } from './characters.js';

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
  ى: 'ي',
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

/** Removes case, width, invisible characters and optional accents. Marks of Indic scripts, Thai and kana stay. */
export function fold(word: string): string {
  if (isAscii(word)) return word.toLowerCase();
  return word
    .replace(INVISIBLE, '')
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(POINTS, '')
    .replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter])
    .normalize('NFC');
}
