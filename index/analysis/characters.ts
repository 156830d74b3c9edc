import { WORD_CHARACTERS } from './word-characters.js';

export const SEPARATOR = 0;
export const LETTER = 1;
export const DIGIT = 2;
export const UNDERSCORE = 3;
/** A mark belongs to the character before it. It is an accent, a vowel sign, or something invisible. */
export const MARK = 4;
/** This kind is a letter of a script that puts no spaces between words or, like Korean, before their endings. */
export const UNSPACED = 5;
export const EMOJI = 6;

/** Matches the soft hyphen, joiners, direction marks, variation selectors, other invisible characters and the keycap. */
export const INVISIBLE =
  /[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\u034f|[\u180b-\u180f]|[\ufe00-\ufe0f]|\u20e3/g;

/** These blocks hold Thai, Lao, Myanmar, Hangul, Khmer, kana and Han. `\p{Script}` would vary with the runtime. */
const UNSPACED_BLOCKS =
  'e00-e4f e80-ecf edc-edf 1000-103f 1100-11ff 1780-17df 3005-9fff ac00-d7ff f900-faff ff66-ffdc 20000-31fff';
/** Hangul's vowel and final jamo, and half-width voicing signs, are letters in Unicode but compose like marks. */
const COMPOSING_LETTERS = '1160-11ff ff9e-ff9f';
/** These are the emoji, less signs such as © and ▪ that serve as punctuation. Unassigned places in their blocks count. */
const EMOJI_RANGES = `
231a-231b 2328 23cf 23e9-23f3 23f8-23fa 2600-2604 260e 2611 2614-2615 2618 261d 2620 2622-2623 2626 262a 262e-262f
2638-263a 2640 2642 2648-2653 265f-2660 2663 2665-2666 2668 267b 267e-267f 2692-2697 2699 269b-269c 26a0-26a1 26a7
26aa-26ab 26b0-26b1 26bd-26be 26c4-26c5 26c8 26ce-26cf 26d1 26d3-26d4 26e9-26ea 26f0-26f5 26f7-26fa 26fd 2702 2705
2708-270d 270f 2712 2714 2716 271d 2721 2728 2733-2734 2744 2747 274c 274e 2753-2755 2757 2763-2764 2795-2797 27a1 27b0
27bf 2b05-2b07 2b1b-2b1c 2b50 2b55 1f004 1f0cf 1f170-1f171 1f17e-1f17f 1f18e 1f191-1f19a 1f1e6-1f1ff 1f300-1f3fa
1f400-1f64f 1f680-1f6ff 1f7e0-1f7f0 1f90c-1f9ff 1fa70-1faff`;
/** Each of these is the zero of a script's ten digits, from Arabic and Devanagari to Thai and Mongolian. */
const ZEROS = '30 660 6f0 7c0 966 9e6 a66 ae6 b66 be6 c66 ce6 d66 de6 e50 ed0 f20 1040 1090 17e0 1810 ff10';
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
const emoji = [...ranges(EMOJI_RANGES)];
const zeros = Array.from(ranges(ZEROS), ([zero]) => zero);

/** Matches the digits of every script but ASCII. */
export const OTHER_DIGIT: RegExp = new RegExp(
  `[${zeros
    .slice(1)
    .map((zero) => String.fromCharCode(zero, 0x2d, zero + 9))
    .join('')}]`,
  'g',
);

/** Returns the value of a decimal digit of any script, or undefined for another character. */
export function digitValue(codePoint: number): number | undefined {
  const zero = zeros.find((first) => codePoint >= first && codePoint < first + 10);
  return zero === undefined ? undefined : codePoint - zero;
}

function classify(codePoint: number): number {
  const character = String.fromCodePoint(codePoint);
  const within = ([first, end]: [number, number]): boolean => codePoint >= first && codePoint < end;
  if (character.search(INVISIBLE) === 0) return MARK;
  if (character === '_' || character === '＿') return UNDERSCORE;
  if (wordCharacters[codePoint] !== LETTER) return emoji.some(within) ? EMOJI : SEPARATOR;
  if (/\p{M}/u.test(character) || composingLetters.some(within)) return MARK;
  if (digitValue(codePoint) !== undefined) return DIGIT;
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
