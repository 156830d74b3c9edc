import { EMPTY_SLOT, HashSlots } from '../encoding/hash-slots.js';
import { IntList } from '../encoding/int-list.js';
import { hashString, mixBits } from '../model/mod.js';
import { wordsOfToken } from './aliases.js';
import { stem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { detachedCopy, MAX_TOKEN_LENGTH, readToken } from './token.js';

/**
 * A token's record has these slots, then a row and an offset for each word, the whole token first. The token's length
 * and characters stand before the record. An alias is in no vocabulary, so it is named by `~row` of its term.
 */
export const HASH = 0;
export const WIDTH = 1;
export const END = 2;
export const WORDS = 3;

/** Each text has one row, whether it is a word, a term or both. A word's row has its flags and its term's row. */
export const FLAGS = 0;
export const TERM_ROW = 1;
/** These hold the last page that had the text as a word, and the number of the word's term in that page. */
export const WORD_PAGE = 2;
export const WORD_TERM = 3;
/** These hold the last page that had the text as a term, and the term's number in that page. */
export const TERM_PAGE = 4;
export const TERM_NUMBER = 5;
const ROW_SLOTS = 6;
const UNSTEMMED = -1;

/** This flag marks a word that belongs in the vocabulary. Characters of unspaced scripts do not. */
export const IN_VOCABULARY = 1;
/** This flag marks a word that may be a key term: it is neither a stop word nor a single character. */
export const TOPICAL = 2;
const WAS_WORD = 4;

/** This limits the tokens and texts of all stemmers together, to about 30 MB. */
const MAX_ENTRIES = 400_000;

/** The seed is random so that a page's author cannot choose words that collide. No result depends on it. */
export const KEY_SEED: number = (Math.random() * 2 ** 32) | 0;

/** A token's key is `KEY_SEED` with each of its UTF-16 units added in this way. */
export function extendKey(key: number, unit: number): number {
  return Math.imul(key ^ unit, 0x01000193);
}

/**
 * Caches the analysis of the tokens that one stemmer has met, so that a known token costs one look-up and no
 * allocation. Nothing in a page's analysis depends on the numbers given out here.
 */
export class TokenCache {
  private static readonly byStemmer = new Map<number, TokenCache>();

  readonly records: IntList = new IntList();
  readonly rows: IntList = new IntList();
  private readonly texts: string[] = [];
  private readonly rowsByText = new Map<string, number>();
  /** This leads from a token's hash to where its record starts. */
  private readonly tokens = new HashSlots(2048);
  private pages = 0;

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
    return this.tokens.size + this.texts.length + (this.pages >> 8);
  }

  nextPage(): number {
    return ++this.pages;
  }

  textOf(row: number): string {
    return this.texts[(row / ROW_SLOTS) | 0];
  }

  knownRow(text: string): number | undefined {
    return this.rowsByText.get(text);
  }

  /** Returns where the token's record starts in `records`, and adds it if it is new. A long token is cut short. */
  record(units: Uint16Array, start: number, end: number, unspaced: boolean): number {
    const stop = Math.min(end, start + MAX_TOKEN_LENGTH);
    let key = KEY_SEED;
    for (let index = start; index < stop; index++) key = extendKey(key, units[index]);
    return this.recordByKey(key, units, start, stop, unspaced);
  }

  /** Works like `record`, for a token that is not too long and whose key is known. */
  recordByKey(key: number, units: Uint16Array, start: number, end: number, unspaced: boolean): number {
    const { slots } = this.tokens;
    const records = this.records.values;
    const hash = mixBits(key) | 0;
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== EMPTY_SLOT; slot = (slot + 2) & mask) {
      const record = slots[slot + 1];
      if (slots[slot] !== hash || records[record - 1] !== end - start) continue;
      let index = start;
      while (index < end && records[record - 1 - end + index] === units[index]) index++;
      if (index === end) return record;
    }
    return this.add(hash, units.subarray(start, end), unspaced);
  }

  /** Names a word that finds the page, but is neither in its vocabulary nor one of its key terms. */
  aliasOf(wordRow: number): number {
    return ~this.rows.values[wordRow + TERM_ROW];
  }

  /** Returns the row of a command's flag, such as `--force`. It is in the vocabulary, but is no key term. */
  flagRow(term: string): number {
    const row = this.rowsByText.get(term) ?? this.stemmedRow(detachedCopy(term));
    this.rows.values[row + FLAGS] = WAS_WORD | IN_VOCABULARY;
    return row;
  }

  private add(hash: number, units: Uint16Array, unspaced: boolean): number {
    const { records } = this;
    const written = (Reflect.apply(String.fromCharCode, undefined, units) as string).toWellFormed();
    const token = readToken(written);
    const forms = wordsOfToken(written, token, this.stemmer);
    for (let index = 0; index < units.length; index++) records.push(units[index]);
    records.push(units.length);
    const record = records.length;
    records.push(hashString(token.word));
    records.push(token.width);
    records.push(record + WORDS + 2 * forms.length);
    for (const { word, offset, isAlias } of forms) {
      const row = this.stemmedRow(word);
      if (!isAlias && this.rows.values[row + FLAGS] === 0) this.rows.values[row + FLAGS] = flagsOf(word, unspaced);
      records.push(isAlias ? this.aliasOf(row) : row);
      records.push(offset);
    }
    this.tokens.add(hash, record);
    return record;
  }

  private stemmedRow(word: string): number {
    const row = this.rowOf(word);
    if (this.rows.values[row + TERM_ROW] !== UNSTEMMED) return row;
    const term = stem(word, this.stemmer);
    const termRow = term === word ? row : this.rowOf(term);
    this.rows.values[row + TERM_ROW] = termRow;
    return row;
  }

  private rowOf(text: string): number {
    const { rows } = this;
    let row = this.rowsByText.get(text);
    if (row !== undefined) return row;
    this.rowsByText.set(text, (row = rows.length));
    this.texts.push(text);
    for (let slot = 0; slot < ROW_SLOTS; slot++) rows.push(slot === TERM_ROW ? UNSTEMMED : 0);
    return row;
  }
}

function flagsOf(word: string, unspaced: boolean): number {
  return WAS_WORD | (unspaced ? 0 : IN_VOCABULARY) | (word.length > 1 && !isStopWord(word) ? TOPICAL : 0);
}
