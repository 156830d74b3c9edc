import { WORD_CHARACTERS } from './word-characters.js';

export const SEPARATOR = 0;
export const LETTER = 1;
export const DIGIT = 2;
export const UNDERSCORE = 3;
/** A mark belongs to the character before it. It is an accent, a vowel sign, or something invisible. */
export const MARK = 4;
/** This kind is a letter of a script that puts no spaces between words or, like Korean, before their endings. */
export const UNSPACED = 5;

/** Matches the soft hyphen, joiners, direction marks, variation selectors and other invisible characters. */
export const INVISIBLE =
  /[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\u034f|[\u180b-\u180f]|[\ufe00-\ufe0f]/g;

/** These blocks hold Thai, Lao, Myanmar, Hangul, Khmer, kana and Han. `\p{Script}` would vary with the runtime. */
const UNSPACED_BLOCKS =
  'e00-e4f e80-ecf edc-edf 1000-103f 1100-11ff 1780-17df 3005-9fff ac00-d7ff f900-faff ff66-ffdc 20000-31fff';
/** Hangul's vowel and final jamo, and half-width voicing signs, are letters in Unicode but compose like marks. */
const COMPOSING_LETTERS = '1160-11ff ff9e-ff9f';
const END = 0x32000;

function* ranges(list: string): Generator<[first: number, end: number]> {
  for (const range of list.trim().split(/\s+/)) {
    const [first, last = first] = range.split('-');
    yield [parseInt(first, 16), parseInt(last, 16) + 1];
  }
}

const UNKNOWN = 0xff;
/** Characters are classified when they are first met, so that loading this module costs little. */
const kinds = new Uint8Array(END).fill(UNKNOWN);
const wordCharacters = new Uint8Array(END);
for (const [first, end] of ranges(WORD_CHARACTERS)) wordCharacters.fill(LETTER, first, end);
const unspacedBlocks = [...ranges(UNSPACED_BLOCKS)];
const composingLetters = [...ranges(COMPOSING_LETTERS)];

function classify(codePoint: number): number {
  const character = String.fromCodePoint(codePoint);
  const within = ([first, end]: [number, number]): boolean => codePoint >= first && codePoint < end;
  if (character.search(INVISIBLE) === 0) return MARK;
  if (character === '_' || character === '＿') return UNDERSCORE;
  if (wordCharacters[codePoint] !== LETTER) return SEPARATOR;
  if (/\p{M}/u.test(character) || composingLetters.some(within)) return MARK;
  if (/[0-9０-９]/.test(character)) return DIGIT;
  return unspacedBlocks.some(within) ? UNSPACED : LETTER;
}

/** Returns the kind of the character that starts at `index`, or `SEPARATOR` past the end of the text. */
export function kindAt(text: string, index: number): number {
  if (index >= text.length) return SEPARATOR;
  const unit = text.charCodeAt(index);
  const codePoint = (unit & 0xfc00) === 0xd800 ? (text.codePointAt(index) ?? unit) : unit;
  if (codePoint >= END) return SEPARATOR;
  const kind = kinds[codePoint];
  return kind === UNKNOWN ? (kinds[codePoint] = classify(codePoint)) : kind;
}

/** Returns the index after the word character at `index`. */
export function nextIndex(text: string, index: number): number {
  return index + ((text.charCodeAt(index) & 0xfc00) === 0xd800 ? 2 : 1);
}
