import { DIGIT, kindAt, LETTER, MARK, nextIndex, SEPARATOR, UNSPACED } from './characters.js';

/** These are the apostrophe and the signs that are typed in its place. */
const APOSTROPHES = "'’‘´`＇";
export const APOSTROPHE: RegExp = new RegExp(`[${APOSTROPHES}]`, 'g');
/** These signs may stand inside a token. */
export const JOINING_PUNCTUATION: string = `.,\u066b\u066c${APOSTROPHES}`;

const ANY_DIGIT = '[0-9\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef]';
/** Matches `12,500.75`, the Swiss `12'500` and the Indian `1,25,000`. Dots need no pattern, as they end no number. */
const GROUPED_NUMBER = new RegExp(
  String.raw`(?!0)(?:#{1,3}(?:[,'’\u066c]#{3}){1,6}|#{1,2}(?:,##){1,6},###)(?!#)(?:[.\u066b]#+(?!#|\.#))?`.replaceAll(
    '#',
    ANY_DIGIT,
  ),
  'y',
);
const ABBREVIATION = String.raw`(?:ph\.d|[bm]\.sc|#(?:\.#){1,7})`.replaceAll(
  '#',
  '[a-zà-öø-ž\u0391-\u03c9\u0400-\u045f]',
);
const ABBREVIATION_HERE = new RegExp(`${ABBREVIATION}(?![a-zß-ž\u0391-\u03c9\u0400-\u045f\\d_])`, 'iy');
const WHOLE_ABBREVIATION = new RegExp(`^${ABBREVIATION}$`, 'i');
/** Matches English contractions, Irish names and Ukrainian words, in which an apostrophe stands within one word. */
const CONTRACTION = new RegExp(
  `(?:(?:s?he|who)'s|o'[a-zà-öø-ž]{2,}|[a-z]{1,12}(?:'(?:t|d|m|re|ve|ll|am|all)(?![a-z])){1,2}|#{1,20}'#+)`
    .replaceAll("'", `[${APOSTROPHES}]`)
    .replaceAll('#', '[\u0400-\u0491]'),
  'iy',
);
/** A longer run of words between apostrophes is code. */
const MAX_APOSTROPHES = 2;

function endsWord(text: string, index: number): boolean {
  const kind = kindAt(text, index);
  return kind === SEPARATOR || kind >= UNSPACED;
}

function matchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** Returns where a token ends if it goes on over the punctuation at `end`, as `don't` does, and otherwise `end`. */
export function punctuatedEnd(text: string, start: number, end: number): number {
  if (endsWord(text, end + 1) || !JOINING_PUNCTUATION.includes(text[end])) return end;
  if (kindAt(text, start) === DIGIT) return Math.max(end, matchEnd(GROUPED_NUMBER, text, start));
  const further = matchEnd(text[end] === '.' ? ABBREVIATION_HERE : CONTRACTION, text, start);
  return further > end && endsWord(text, further) ? further : end;
}

function isApostrophe(text: string, index: number): boolean {
  return index < text.length && APOSTROPHES.includes(text[index]);
}

export function isPossessive(text: string, index: number): boolean {
  return isApostrophe(text, index) && (text[index + 1] === 's' || text[index + 1] === 'S') && endsWord(text, index + 2);
}

function lettersEnd(text: string, start: number): number {
  let index = start;
  while (kindAt(text, index) === LETTER || (index > start && kindAt(text, index) === MARK))
    index = nextIndex(text, index);
  return index;
}

/** Returns where the words end that apostrophes join to the one from `start` to `end`, as in `rock'n'roll`. */
export function apostrophesEnd(text: string, start: number, end: number): number {
  if (!isApostrophe(text, end) || lettersEnd(text, start) !== end) return end;
  let index = end;
  for (let count = 0; count < MAX_APOSTROPHES && isApostrophe(text, index) && !isPossessive(text, index); count++) {
    const next = lettersEnd(text, index + 1);
    if (next === index + 1 || !endsWord(text, next)) break;
    index = next;
  }
  return index;
}

export function isAbbreviation(token: string): boolean {
  return WHOLE_ABBREVIATION.test(token);
}

export interface GroupedNumber {
  /** This is the number without the signs between its groups. The dot of `12.500` stays, as only a language decides it. */
  plain: string;
  groups: string[];
  /** This is false if the number has decimals after its groups. */
  isWhole: boolean;
}

/** Reads a token in ASCII as a number in groups. Four groups between dots are left alone, as an IP address is likelier. */
export function groupedNumber(token: string): GroupedNumber | undefined {
  if (/^[1-9]\d{0,2}(\.\d{3}){1,2}$/.test(token)) {
    const groups = token.split('.');
    return { plain: groups.length === 2 ? token : groups.join(''), groups, isWhole: true };
  }
  if (!/^\d+[,']\d/.test(token)) return undefined;
  return {
    plain: token.replace(/[,']/g, ''),
    groups: token.split('.')[0].split(/[,']/),
    isWhole: !token.includes('.'),
  };
}
