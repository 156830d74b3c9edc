import { IntList } from '../encoding/int-list.js';
import { Numbering } from '../encoding/numbering.js';
import { ABSENT, StringTable } from '../encoding/string-table.js';
import { hashString } from '../model/mod.js';
import { wordsOfToken } from './aliases.js';
import { stem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { detachedCopy, MAX_TOKEN_LENGTH, readToken } from './token.js';

/** A token's record has these slots, then a word number and an offset for each word, the whole token first. */
export const HASH = 0;
export const WIDTH = 1;
export const END = 2;
export const WORDS = 3;

/** This flag marks a word that belongs in the vocabulary. Characters of unspaced scripts do not. */
export const IN_VOCABULARY = 1;
/** This flag marks a word that may be a key term: it is neither a stop word nor a single character. */
export const TOPICAL = 2;

/** An alias is numbered apart from the same word as written, because it has no flags. No word starts with this. */
const ALIAS_PREFIX = ' ';

/** This limits the tokens, words and terms of all stemmers together, to about 30 MB. */
const MAX_ENTRIES = 400_000;

/**
 * Caches the analysis of the tokens that one stemmer has met, so that a known token costs one look-up and no
 * allocation. Nothing in a page's analysis depends on the numbers given out here.
 */
export class TokenCache {
  private static readonly byStemmer = new Map<number, TokenCache>();

  readonly records: IntList = new IntList();
  readonly words: Numbering<string> = new Numbering();
  readonly terms: Numbering<string> = new Numbering();
  /** For each word, these give its term's number and its flags. */
  readonly wordTerms: IntList = new IntList();
  readonly wordFlags: IntList = new IntList();
  /** For each word and each term, these hold a pair: the last page that had it, and its term's number in that page. */
  readonly wordUses: IntList = new IntList();
  readonly termUses: IntList = new IntList();
  private pages = 0;
  private readonly tokens = new StringTable(this.records);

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
    return this.tokens.size + this.words.values.length + this.terms.values.length + (this.pages >> 8);
  }

  nextPage(): number {
    return ++this.pages;
  }

  /** Returns where the token's record starts in `records`, and adds it if it is new. A long token is cut short. */
  record(text: string, start: number, end: number, unspaced: boolean): number {
    const stop = Math.min(end, start + MAX_TOKEN_LENGTH);
    const known = this.tokens.find(text, start, stop);
    if (known !== ABSENT) return known;
    const written = detachedCopy(text.slice(start, stop));
    const token = readToken(written);
    const { word, width } = token;
    const slots: number[] = [];
    for (const form of wordsOfToken(written, token, this.stemmer)) {
      slots.push(form.isAlias ? this.aliasNumber(form.word) : this.wordNumber(form.word, unspaced), form.offset);
    }
    const record = this.tokens.add(text, start, stop);
    for (const slot of [hashString(word), width, record + WORDS + slots.length, ...slots]) this.records.push(slot);
    return record;
  }

  /** Returns the number of a word that finds the page, but is neither in its vocabulary nor one of its key terms. */
  aliasNumber(word: string): number {
    return this.numberOf(ALIAS_PREFIX + word, word, 0);
  }

  private wordNumber(word: string, unspaced: boolean): number {
    const flags = (unspaced ? 0 : IN_VOCABULARY) | (word.length > 1 && !isStopWord(word) ? TOPICAL : 0);
    return this.numberOf(word, word, flags);
  }

  private numberOf(key: string, word: string, flags: number): number {
    const number = this.words.of(key);
    if (number < this.wordTerms.length) return number;
    this.wordTerms.push(this.terms.of(stem(word, this.stemmer)));
    this.wordFlags.push(flags);
    while (this.wordUses.length < 2 * this.words.values.length) this.wordUses.push(0);
    while (this.termUses.length < 2 * this.terms.values.length) this.termUses.push(0);
    return number;
  }
}
