import { EMOJI, INVISIBLE, kindAt, OTHER_DIGIT } from './characters.js';
import { emojiOf } from './emoji.js';
import { asciiDigit, fold, isAscii } from './fold.js';
import { APOSTROPHE, groupedNumber, isAbbreviation } from './punctuated.js';

/** A word is cut to this many UTF-16 units, in pages and queries alike. */
export const MAX_WORD_LENGTH = 64;
/** A longer token is data, such as Base64, and the rest of it is not read. */
export const MAX_TOKEN_LENGTH = 256;
const MAX_CAMEL_CASE_PARTS = 8;

export interface TokenPart {
  word: string;
  /** This is the part's position, counted from the token's first position. */
  offset: number;
}

/** A token holds the folded words that one written word or identifier stands for. */
export interface Token {
  /** This is the whole token. It is '' if there is nothing to search for, as in `___`. */
  word: string;
  /** This holds an identifier's parts, by rising offset. A plain word has none. */
  parts: readonly TokenPart[];
  /**
   * The token takes one position for each piece between underscores or dots. Camel-case parts share their piece's
   * position, so that case never moves a word and "javascript engine" matches "JavaScript engine".
   */
  width: number;
  /** A page that has the token is also found by these words, but a query does not ask for them. */
  aliases?: readonly TokenPart[];
  /** The token may also be written as these words in a row, as `12,500` may be as `12 500`. */
  spaced?: readonly string[];
}

/** Matches a token that is one word, and whose folded form is simply its lower case. */
const ONE_WORD = /^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/;
const NO_PARTS: readonly TokenPart[] = [];
const EMPTY_TOKEN: Token = { word: '', parts: NO_PARTS, width: 0 };
/** Splits `camel|Case`, `XML|Parser` (but not `UR|Ls`), `utf8|Decode` and `sha|256` (but not `x|86`). */
const CAMEL_CASE_BOUNDARY = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z](?!s(?![a-z]))[a-z])|(?<=[A-Za-z]{3})(?=\d)/;
const PIECE_BOUNDARY = /[_.$+]+/;
/** Persian writes affixes and compounds with a zero-width non-joiner, with a space, or with neither. */
const PERSIAN_HALF_SPACE = /(?<=[\u0620-\u06d5])\u200c(?=[\u0620-\u06d5])/;

/** Copies a token into a string of its own, because a cached substring would keep its whole page in memory. */
export function detachedCopy(written: string): string {
  return Buffer.from(written.slice(0, MAX_TOKEN_LENGTH)).toString();
}

function clip(word: string): string {
  return word.length <= MAX_WORD_LENGTH ? word : word.slice(0, MAX_WORD_LENGTH).replace(/[\ud800-\udbff]$/, '');
}

/** Folds a token that `Tokenizer` found, and splits it if it is an identifier. */
export function readToken(written: string): Token {
  const head = written.slice(0, MAX_TOKEN_LENGTH);
  if (ONE_WORD.test(head)) return { word: clip(head.toLowerCase()), parts: NO_PARTS, width: 1 };
  if (isAscii(head)) return readNormalised(head);
  if (kindAt(head, 0) === EMOJI) return readEmoji(head);
  const token = readNormalised(normalised(head));
  const pieces = head.split(PERSIAN_HALF_SPACE);
  return pieces.length > 1 && token.width === 1 ? withPieces(token, pieces) : token;
}

function normalised(text: string): string {
  return text
    .toWellFormed()
    .replace(APOSTROPHE, "'")
    .replace(INVISIBLE, '')
    .normalize('NFKC')
    .replace(OTHER_DIGIT, asciiDigit)
    .replaceAll('\u066b', '.')
    .replaceAll('\u066c', ',');
}

function readEmoji(sequence: string): Token {
  const { word, components } = emojiOf(sequence);
  return { word: clip(word), parts: NO_PARTS, width: 1, aliases: components.map(atStart) };
}

function atStart(word: string): TokenPart {
  return { word, offset: 0 };
}

/** Lets a token be found by the pieces that it was written in. They share its position, so they move no other word. */
function withPieces(token: Token, pieces: string[]): Token {
  const spaced = pieces.map((piece) => clip(fold(piece))).filter((piece) => piece !== '');
  return spaced.length < 2 ? token : { ...token, aliases: spaced.map(atStart), spaced };
}

function readNormalised(text: string): Token {
  if (!/[.,'`]/.test(text)) return readIdentifier(text);
  if (/^v\d+\.\d/i.test(text)) {
    const version = readNormalised(text.slice(1));
    return { ...version, aliases: [...(version.aliases ?? []), atStart(clip(fold(text.split('.')[0])))] };
  }
  const number = groupedNumber(text);
  if (number !== undefined) {
    const token = number.isWhole ? { ...EMPTY_TOKEN, word: number.plain, width: 1 } : readIdentifier(number.plain);
    return withPieces(token, number.groups);
  }
  if (isAbbreviation(text)) {
    return withPieces({ word: clip(fold(text.replaceAll('.', ''))), parts: NO_PARTS, width: 1 }, text.split('.'));
  }
  if (text.includes('.')) return withEmbeddedVersion(readIdentifier(text), text);
  const pieces = text.split(APOSTROPHE);
  return { ...withPieces(readIdentifier(pieces.join('')), pieces), parts: NO_PARTS, spaced: undefined };
}

/** Lets `go1.21.3` and `1.21.3rc1` be found by `1.21.3`, and by `1.21` through its numbers in a row. */
function withEmbeddedVersion(token: Token, text: string): Token {
  const found = /(?<!\d)\d+(?:\.\d+)+/.exec(text);
  if (found === null || found[0] === text) return token;
  const before = text.slice(0, found.index).split(PIECE_BOUNDARY);
  const name = clip(fold(before.pop() ?? ''));
  const first = before.filter((piece) => fold(piece) !== '').length;
  const numbers = found[0].split('.').map((number, i) => ({ word: clip(number), offset: first + i }));
  const wholes = [name, clip(found[0])].filter((word) => word !== '').map((word) => ({ word, offset: first }));
  return { ...token, aliases: [...wholes, ...numbers] };
}

function readIdentifier(text: string): Token {
  const word = clip(fold(text));
  // C is not a part of C++ or C#: it is another language.
  if (/^.(\+\+|#)$/.test(word)) return { word, parts: NO_PARTS, width: 1 };

  const parts: TokenPart[] = [];
  let width = 0;
  for (const piece of text.split(PIECE_BOUNDARY)) {
    const whole = clip(fold(piece));
    if (whole === '') continue;
    if (whole !== word) parts.push({ word: whole, offset: width });
    const humps = ONE_WORD.test(piece) ? [] : camelCaseParts(piece);
    humps.forEach((hump, i) => {
      if (hump !== word && hump !== whole && humps.indexOf(hump) === i) parts.push({ word: hump, offset: width });
    });
    width++;
  }
  return width === 0 ? EMPTY_TOKEN : { word, parts: parts.length === 0 ? NO_PARTS : parts, width };
}

function camelCaseParts(piece: string): string[] {
  const isData = piece.length > MAX_WORD_LENGTH || /\d\D+\d+\D+\d/.test(piece);
  const found = isData ? [] : piece.split(CAMEL_CASE_BOUNDARY);
  return found.length < 2 || found.length > MAX_CAMEL_CASE_PARTS ? [] : found.map((hump) => clip(fold(hump)));
}
