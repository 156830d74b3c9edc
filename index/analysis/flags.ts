import { DIGIT, kindAt, LETTER, MARK, UNDERSCORE } from './characters.js';
import { MAX_WORD_LENGTH } from './token.js';

/** A flag is an option of a command, such as `-m`, `-Wall` or `--force-with-lease`. */
export interface Flag {
  /** The term has ASCII dashes and is in lower case, except that `-p` and `-P` differ. No stemmer changes it. */
  term: string;
  /** The flag runs from its first dash to the end of its name. */
  start: number;
  end: number;
}

/** Typesetting turns a dash into a hyphen or a minus sign, and two dashes into an en dash. */
const DASHES = '-\u2010\u2011\u2212';
const EN_DASH = '\u2013';
export const ANY_DASH: string = `[${DASHES}${EN_DASH}]`;
const OTHER_DASH = /[\u2010\u2011\u2212]/g;
/** A longer name is no flag, so no more of it is read. */
const NAME = new RegExp(`[A-Za-z](?:[${DASHES}_]?[A-Za-z\\d]){0,${MAX_WORD_LENGTH}}`, 'y');
/** Manuals write `--[no-]verify` for `--verify` and `--no-verify`. */
const NEGATABLE = '--[no-]';
/** These may open a flag, as in `"-m"`, or close a word, as in `"owl"-like`. */
const QUOTES = '"\'`“”‘’„«»<>*+';

/** Tells cheaply whether a flag may begin just before a token, from the UTF-16 unit there. */
export function mayPrecedeFlag(unit: number): boolean {
  return unit === 0x2d || unit === 0x5b || unit === 0x5d || unit === 0x2212 || (unit >= 0x2010 && unit <= 0x2013);
}

/** Returns the flag whose name begins with the token at `start`, if the token stands behind one or two dashes. */
export function flagAt(text: string, start: number): Flag | undefined {
  if (text[start - 1] === '[') {
    const plain = text.startsWith(NEGATABLE, start - 3) ? flagAt(text, start - 3 + NEGATABLE.length) : undefined;
    return plain && { ...plain, term: `--no-${plain.term.slice(2)}`.slice(0, MAX_WORD_LENGTH) };
  }
  const first = signStart(text, start);
  if (first === start || !mayStandBefore(text, first - 1)) return undefined;
  NAME.lastIndex = start;
  const name = NAME.exec(text)?.[0];
  if (name === undefined) return undefined;
  const end = start + name.length;
  // `-c++` and `-Größe` are words behind a dash.
  if (isInWord(text, end) || text[end] === '+' || text[end] === '#') return undefined;
  const isLong = start - first > 1 || (text[first] === EN_DASH && name.length > 1);
  const term = (isLong ? '--' : '-') + (name.length === 1 ? name : name.toLowerCase().replace(OTHER_DASH, '-'));
  return term.length <= MAX_WORD_LENGTH ? { term, start: first, end } : undefined;
}

export function isFlagTerm(term: string): boolean {
  return term.startsWith('-');
}

function isDash(text: string, index: number): boolean {
  return index >= 0 && DASHES.includes(text[index]);
}

function signStart(text: string, start: number): number {
  if (text[start - 1] === ']') return text.endsWith(NEGATABLE, start) ? start - NEGATABLE.length : start;
  if (text[start - 1] === EN_DASH) return start - 1;
  return isDash(text, start - 1) ? start - (isDash(text, start - 2) ? 2 : 1) : start;
}

function isInWord(text: string, index: number): boolean {
  const kind = kindAt(text, index);
  return kind === LETTER || kind === DIGIT || kind === UNDERSCORE || kind === MARK;
}

/** After a word, a closing bracket or another dash, a dash is a hyphen or a rule. */
function mayStandBefore(text: string, index: number): boolean {
  if (index < 0) return true;
  if (QUOTES.includes(text[index]))
    return index === 0 || !(isInWord(text, index - 1) || '+.'.includes(text[index - 1]));
  return !isInWord(text, index) && !`)]}#%.${DASHES}${EN_DASH}`.includes(text[index]);
}
