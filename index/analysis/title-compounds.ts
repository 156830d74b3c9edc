import type { Word } from '../model/mod.js';
import { MIN_PART_LENGTH } from './compound-ends.js';
import { stemmerOf } from './languages.js';
import { cachedStem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import type { FieldOccurrences, TermTable } from './term-table.js';

const LONG_WORD = /[a-z]{6,24}/g;
/** This many characters of a title are looked at. */
const MAX_TITLE_LENGTH = 200;

/** Holds a word of a page's title, with one of the query's words that is half of it. */
export interface TitleCompound {
  text: string;
  /** This is an index into the query's words. */
  word: number;
}

/**
 * Finds the title's words that are two words of the page's text written as one, such as `tempfile` or `Handbook`, and adds
 * both where the compound stands in the title and the text. They share its position as the parts of `TempFile` do, so a
 * phrase and `intitle:` find them there too.
 */
export function splitTitleWords(title: string, table: TermTable, ...fields: FieldOccurrences[]): void {
  for (const word of longWordsOf(title)) {
    const whole = table.termOfWord(word);
    const parts = whole === undefined ? undefined : halvesOf(word, whole, table);
    if (whole !== undefined && parts !== undefined) for (const field of fields) field.addBeside(whole, parts);
  }
}

/** Returns the title's words in which the index finds the query's. `titlePositions` has the places of each query word. */
export function titleCompounds(
  title: string,
  language: string,
  words: readonly Word[],
  titlePositions: readonly (readonly number[])[],
): TitleCompound[] {
  const stemmer = stemmerOf(language);
  const written =
    title
      .slice(0, MAX_TITLE_LENGTH)
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  return words.flatMap(({ terms }, word) => {
    const term = terms.find(({ stemmers }) => (stemmers >>> stemmer) & 1)?.text;
    if (term === undefined || titlePositions[word].length === 0) return [];
    const isTerm = (text: string): boolean => text[0] === term[0] && cachedStem(text, stemmer) === term;
    // The index has split a compound only if it has the word in more places than the title writes it.
    if (written.filter(isTerm).length >= titlePositions[word].length) return [];
    return longWordsOf(title)
      .filter((text) => !isTerm(text) && cutsOf(text).flat().some(isTerm))
      .map((text) => ({ text, word }));
  });
}

function longWordsOf(title: string): string[] {
  return [...new Set(title.slice(0, MAX_TITLE_LENGTH).toLowerCase().match(LONG_WORD))];
}

function cutsOf(word: string): [string, string][] {
  const cuts: [string, string][] = [];
  for (let cut = MIN_PART_LENGTH; cut <= word.length - MIN_PART_LENGTH; cut++) {
    cuts.push([word.slice(0, cut), word.slice(cut)]);
  }
  return cuts;
}

function halvesOf(word: string, whole: number, table: TermTable): number[] | undefined {
  for (const halves of cutsOf(word)) {
    const terms = halves.flatMap((half) => table.termOfWord(half) ?? []);
    if (terms.length === 2 && !terms.includes(whole) && !halves.some((half) => isStopWord(half))) return terms;
  }
  return undefined;
}
