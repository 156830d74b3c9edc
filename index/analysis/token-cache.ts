import { IntList } from '../encoding/int-list.js';
import { ABSENT, StringTable } from '../encoding/string-table.js';
import { hashString } from '../model/mod.js';
import { stem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { detachedCopy, MAX_TOKEN_LENGTH, readToken } from './token.js';

/** A token's record has these slots, then a word number and an offset for each word, the whole token first. */
export const HASH = 0;
export const WIDTH = 1;
export const END = 2;
export const WORDS = 3;

/** These are the slots of a word's entry. `WORD_PAGE` and `TERM_PAGE` hold the number of the last page that had it. */
export const WORD_TERM = 0;
export const WORD_FLAGS = 1;
export const WORD_PAGE = 2;
export const WORD_SLOTS = 3;

/** These are the slots of a term's entry. `TERM_IN_PAGE` is the term's number within that last page. */
export const TERM_PAGE = 0;
export const TERM_IN_PAGE = 1;
export const TERM_SLOTS = 2;

/** This flag marks a word that belongs in the vocabulary. Characters of unspaced scripts do not. */
export const IN_VOCABULARY = 1;
/** This flag marks a word that may be a key term: it is neither a stop word nor a single character. */
export const TOPICAL = 2;

/** This limits the tokens, words and terms of all stemmers together, to about 30 MB. */
const MAX_ENTRIES = 400_000;

/**
 * Caches the analysis of the tokens that one stemmer has met, so that a known token costs one look-up and no
 * allocation. Nothing in a page's analysis depends on the numbers given out here.
 */
export class TokenCache {
  private static readonly byStemmer = new Map<number, TokenCache>();

  readonly records: IntList = new IntList();
  readonly words: string[] = [];
  readonly wordEntries: IntList = new IntList();
  readonly terms: string[] = [];
  readonly termEntries: IntList = new IntList();
  private pages = 0;
  private readonly tokens = new StringTable(this.records);
  private readonly wordNumbers = new Map<string, number>();
  private readonly termNumbers = new Map<string, number>();

  private constructor(private readonly stemmer: number) {}

  /** Call this between pages. Full caches are dropped whole, as tracking each entry's use costs more than it saves. */
  static of(stemmer: number): TokenCache {
    let entries = 0;
    for (const cache of TokenCache.byStemmer.values()) entries += cache.size;
    if (entries > MAX_ENTRIES) TokenCache.byStemmer.clear();
    let cache = TokenCache.byStemmer.get(stemmer);
    if (cache === undefined) TokenCache.byStemmer.set(stemmer, (cache = new TokenCache(stemmer)));
    return cache;
  }

  /** Pages add to the size too, so that the cache is dropped before their numbers can overflow. */
  get size(): number {
    return this.tokens.size + this.words.length + this.terms.length + (this.pages >> 8);
  }

  nextPage(): number {
    return ++this.pages;
  }

  /** Returns where the token's record starts in `records`, and adds it if it is new. A long token is cut short. */
  record(text: string, start: number, end: number, unspaced: boolean): number {
    const stop = Math.min(end, start + MAX_TOKEN_LENGTH);
    const known = this.tokens.find(text, start, stop);
    if (known !== ABSENT) return known;
    const { word, parts, width } = readToken(detachedCopy(text.slice(start, stop)));
    const slots: number[] = width > 0 ? [this.wordNumber(word, unspaced), 0] : [];
    for (const part of parts) slots.push(this.wordNumber(part.word, unspaced), part.offset);
    const record = this.tokens.add(text, start, stop);
    for (const slot of [hashString(word), width, record + WORDS + slots.length, ...slots]) this.records.push(slot);
    return record;
  }

  private wordNumber(word: string, unspaced: boolean): number {
    let number = this.wordNumbers.get(word);
    if (number === undefined) {
      this.wordNumbers.set(word, (number = this.words.push(word) - 1));
      this.wordEntries.push(this.termNumber(stem(word, this.stemmer)));
      this.wordEntries.push((unspaced ? 0 : IN_VOCABULARY) | (word.length > 1 && !isStopWord(word) ? TOPICAL : 0));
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
