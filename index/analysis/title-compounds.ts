import { MIN_PART_LENGTH } from './compound-ends.js';
import { isStopWord } from './stop-words.js';
import type { FieldOccurrences, TermTable } from './term-table.js';

const LONG_WORD = /[a-z]{6,24}/g;
/** This many characters of a title are looked at. */
const MAX_TITLE_LENGTH = 200;
/** The halves stand from this position on, far past the title and apart from each other, so that they are in no phrase. */
const FIRST_HALF = 1024;

/**
 * Finds the title's words that are two words of the page's text written as one, such as `tempfile` or `Handbook`, and adds
 * both to the title. The page has both words anyway, so only `intitle:` finds more than it did.
 */
export function splitTitleWords(title: string, table: TermTable, inTitle: FieldOccurrences): void {
  const halves = new Map<number, number[]>();
  for (const word of new Set(title.slice(0, MAX_TITLE_LENGTH).toLowerCase().match(LONG_WORD))) {
    const whole = table.termOfWord(word);
    if (whole !== undefined) halves.set(whole, halvesOf(word, whole, table));
  }
  const { terms, positions } = inTitle;
  for (let i = 0, written = terms.length; i < written; i++) {
    for (const half of halves.get(terms.values[i]) ?? []) inTitle.addOnce(half, FIRST_HALF + 2 * positions.values[i]);
  }
}

/** Returns the place in the title of the word that a position stands for. */
export function placeInTitle(position: number): number {
  return position < FIRST_HALF ? position : (position - FIRST_HALF) >> 1;
}

function halvesOf(word: string, whole: number, table: TermTable): number[] {
  for (let cut = MIN_PART_LENGTH; cut <= word.length - MIN_PART_LENGTH; cut++) {
    const halves = [word.slice(0, cut), word.slice(cut)];
    const terms = halves.flatMap((half) => table.termOfWord(half) ?? []);
    if (terms.length === 2 && !terms.includes(whole) && !halves.some((half) => isStopWord(half))) return terms;
  }
  return [];
}
