import { INVISIBLE } from './characters.js';
import { fold, isAscii } from './fold.js';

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
}

/** Matches a token that is one word, and whose folded form is simply its lower case. */
export const PLAIN_WORD = /^[A-Z]?[a-z]+$/;
const NO_PARTS: readonly TokenPart[] = [];
const EMPTY_TOKEN: Token = { word: '', parts: NO_PARTS, width: 0 };
/** Splits `camel|Case`, `XML|Parser` (but not `UR|Ls`), `utf8|Decode` and `sha|256` (but not `x|86`). */
const CAMEL_CASE_BOUNDARY = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z](?!s(?![a-z]))[a-z])|(?<=[A-Za-z]{3})(?=\d)/;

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
  if (PLAIN_WORD.test(head)) return { word: clip(head.toLowerCase()), parts: NO_PARTS, width: 1 };
  const text = isAscii(head) ? head : head.toWellFormed().replace(INVISIBLE, '').normalize('NFKC');
  const word = clip(fold(text));
  // C is not a part of C++ or C#: it is another language.
  if (/^.(\+\+|#)$/.test(word)) return { word, parts: NO_PARTS, width: 1 };

  const parts: TokenPart[] = [];
  let width = 0;
  for (const piece of text.split(/[_.$+]+/)) {
    const whole = clip(fold(piece));
    if (whole === '') continue;
    for (const part of new Set([whole, ...camelCaseParts(piece)]))
      if (part !== word) parts.push({ word: part, offset: width });
    width++;
  }
  return width === 0 ? EMPTY_TOKEN : { word, parts: parts.length === 0 ? NO_PARTS : parts, width };
}

function camelCaseParts(piece: string): string[] {
  const isData = piece.length > MAX_WORD_LENGTH || /\d\D+\d+\D+\d/.test(piece);
  const found = isData ? [] : piece.split(CAMEL_CASE_BOUNDARY);
  return found.length < 2 || found.length > MAX_CAMEL_CASE_PARTS ? [] : found.map((hump) => clip(fold(hump)));
}
