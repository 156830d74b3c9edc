import { spread } from '../partition.js';
import { IntList } from '../int-list.js';
import { ABSENT, SpellingTable } from '../spelling-table.js';
import { stem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { MAX_TOKEN_LENGTH, ownCopy, readToken } from './token.js';

/** A token's record: these slots, then a word and its offset for each of its words, the whole token first. */
export const HASH = 0;
export const WIDTH = 1;
export const END = 2;
export const WORDS = 3;

/** A word's entry. The slots that end in `PAGE` hold the number of the last page to have it. */
export const WORD_TERM = 0;
export const WORD_FLAGS = 1;
export const WORD_PAGE = 2;
export const WORD_SLOTS = 3;

/** A term's entry. */
export const TERM_PAGE = 0;
export const TERM_IN_PAGE = 1;
export const TERM_SLOTS = 2;

/** It belongs in the vocabulary, as characters of unspaced scripts do not. */
export const LISTED = 1;
/** It can tell what a page is about. */
export const TOPICAL = 2;

/** Tokens, words and terms of all stemmers together: about 30 MB. */
const MAX_ENTRIES = 400_000;

/**
 * The tokens that one stemmer has met, analysed and numbered, so that a known token costs one look-up and no allocation.
 * It is a cache: nothing in a page's analysis depends on these numbers.
 */
export class Lexicon {
  private static readonly byStemmer = new Map<number, Lexicon>();

  readonly records: IntList = new IntList();
  readonly words: string[] = [];
  readonly wordEntries: IntList = new IntList();
  readonly terms: string[] = [];
  readonly termEntries: IntList = new IntList();
  private pages = 0;
  private readonly tokens = new SpellingTable(this.records);
  private readonly wordNumbers = new Map<string, number>();
  private readonly termNumbers = new Map<string, number>();

  private constructor(private readonly stemmer: number) {}

  /** Full lexicons are dropped whole, and between pages: tracking each entry's use costs more than it saves. */
  static of(stemmer: number): Lexicon {
    let entries = 0;
    for (const lexicon of Lexicon.byStemmer.values()) entries += lexicon.size;
    if (entries > MAX_ENTRIES) Lexicon.byStemmer.clear();
    let lexicon = Lexicon.byStemmer.get(stemmer);
    if (lexicon === undefined) Lexicon.byStemmer.set(stemmer, (lexicon = new Lexicon(stemmer)));
    return lexicon;
  }

  /** Pages count too, so that their numbers never overflow. */
  get size(): number {
    return this.tokens.size + this.words.length + this.terms.length + (this.pages >> 8);
  }

  nextPage(): number {
    return ++this.pages;
  }

  /** Where the record of the token from `start` to `end` lies in `records`. A long token is known by its start. */
  record(text: string, start: number, end: number, unspaced: boolean): number {
    const stop = Math.min(end, start + MAX_TOKEN_LENGTH);
    const known = this.tokens.find(text, start, stop);
    if (known !== ABSENT) return known;
    const { word, parts, width } = readToken(ownCopy(text.slice(start, stop)));
    const slots: number[] = width > 0 ? [this.wordNumber(word, unspaced), 0] : [];
    for (const part of parts) slots.push(this.wordNumber(part.word, unspaced), part.offset);
    const record = this.tokens.add(text, start, stop);
    for (const slot of [spread(word), width, record + WORDS + slots.length, ...slots]) this.records.push(slot);
    return record;
  }

  private wordNumber(word: string, unspaced: boolean): number {
    let number = this.wordNumbers.get(word);
    if (number === undefined) {
      this.wordNumbers.set(word, (number = this.words.push(word) - 1));
      this.wordEntries.push(this.termNumber(stem(word, this.stemmer)));
      this.wordEntries.push((unspaced ? 0 : LISTED) | (word.length > 1 && !isStopWord(word) ? TOPICAL : 0));
      this.wordEntries.push(0);
    }
    return number;
  }

  private termNumber(term: string): number {
    let number = this.termNumbers.get(term);
    if (number === undefined) {
      this.termNumbers.set(term, (number = this.terms.push(term) - 1));
      for (let slot = 0; slot < TERM_SLOTS; slot++) this.termEntries.push(0);
    }
    return number;
  }
}
