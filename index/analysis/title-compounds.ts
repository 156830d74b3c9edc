import { MIN_PART_LENGTH } from './compound-ends.js';
import { isStopWord } from './stop-words.js';
import type { FieldOccurrences, TermTable } from './term-table.js';

const LONG_WORD = /[a-z]{6,24}/g;
/** This many characters of a title are looked at. */
const MAX_TITLE_LENGTH = 200;

/**
 * Finds the title's words that are two words of the page's text written as one, such as `tempfile` or `Handbook`, and adds
 * both where the compound stands in the title and the text. The page has both words anyway, so it matches no new query.
 */
export function splitTitleWords(title: string, table: TermTable, ...fields: FieldOccurrences[]): void {
  for (const word of new Set(title.slice(0, MAX_TITLE_LENGTH).toLowerCase().match(LONG_WORD))) {
    const whole = table.termOfWord(word);
    const parts = whole === undefined ? undefined : halvesOf(word, whole, table);
    if (whole !== undefined && parts !== undefined) for (const field of fields) field.addBeside(whole, parts);
  }
}

function halvesOf(word: string, whole: number, table: TermTable): number[] | undefined {
  for (let cut = MIN_PART_LENGTH; cut <= word.length - MIN_PART_LENGTH; cut++) {
    const halves = [word.slice(0, cut), word.slice(cut)];
    const terms = halves.flatMap((half) => table.termOfWord(half) ?? []);
    if (terms.length === 2 && !terms.includes(whole) && !halves.some((half) => isStopWord(half))) return terms;
  }
  return undefined;
}
