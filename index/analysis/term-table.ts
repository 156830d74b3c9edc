import { IntList } from '../encoding/int-list.js';
import type { AnalysedPage } from '../model/mod.js';
import { endEntries } from './compound-ends.js';
import { flagAt, mayPrecedeFlag } from './flags.js';
import { OFFSET_INTERVAL } from './text-offsets.js';
import {
  END,
  FLAGS,
  HASH,
  IN_VOCABULARY,
  TERM_NUMBER,
  TERM_PAGE,
  TERM_ROW,
  TokenCache,
  TOPICAL,
  WIDTH,
  WORD_PAGE,
  WORD_TERM,
  WORDS,
} from './token-cache.js';
import { TokenReader } from './token-reader.js';

/** Holds the terms of one field in the order of the text, with their positions in a parallel list. */
export class FieldOccurrences {
  readonly terms: IntList = new IntList();
  readonly positions: IntList = new IntList();

  clear(): void {
    this.terms.length = this.positions.length = 0;
  }

  /** Records a term only once at a position, even if two parts of a token share their stem. */
  addOnce(term: number, position: number): void {
    for (let i = this.terms.length - 1; i >= 0 && this.positions.values[i] === position; i--) {
      if (this.terms.values[i] === term) return;
    }
    this.terms.push(term);
    this.positions.push(position);
  }
}

/** Records how the positions of a page's body relate to its text. */
export interface TextLayout {
  /** This holds the UTF-16 offset of the token at each sampled position. */
  starts: number[];
  /** This counts the empty positions. One follows each paragraph, so that no phrase spans two paragraphs. */
  gaps: number;
  /** These are ascending UTF-16 offsets. `marked` gets the position of the first token at or after each. */
  marks: readonly number[];
  marked: number[];
}

const EMPTY_LINE = /\n[ \t\r]{0,80}\n/g;

function endOfParagraph(text: string, from: number): number {
  EMPTY_LINE.lastIndex = from;
  return EMPTY_LINE.test(text) ? EMPTY_LINE.lastIndex - 1 : text.length;
}

/** Numbers the terms of one page as they are met. Tables share a token cache, so only the newest may be used. */
export class TermTable {
  readonly terms: string[] = [];
  /** For each term, this says whether it may be one of the page's key terms. */
  readonly topical: boolean[] = [];
  /** These are the distinct folded words. `wordTerms` has the number of each one's term. */
  private readonly words: string[] = [];
  private readonly wordTerms: number[] = [];
  private readonly cache: TokenCache;
  private readonly page: number;

  constructor(private readonly stemmer: number) {
    this.cache = TokenCache.of(stemmer);
    this.page = this.cache.nextPage();
  }

  /**
   * Appends the terms of `text` to `into`, from position `first` until position `limit`, and a hash of each token to
   * `hashes`. If `layout` is given, it is filled in and a gap follows each paragraph. Returns the next position.
   */
  read(
    text: string,
    first: number,
    limit: number,
    into: FieldOccurrences,
    hashes?: IntList,
    layout?: TextLayout,
  ): number {
    const { cache } = this;
    const tokens = new TokenReader(text, cache);
    let position = first;
    let paragraphEnd = layout === undefined ? text.length : endOfParagraph(text, 0);
    let mark = layout?.marks.at(0) ?? text.length;
    while (position < limit && tokens.next()) {
      const { start, record, pair } = tokens;
      const records = cache.records.values;
      if (records[record + WIDTH] === 0) continue;
      if (layout !== undefined) {
        if (start > paragraphEnd) {
          paragraphEnd = endOfParagraph(text, start);
          layout.gaps++;
          position++;
        }
        while (start >= mark) mark = layout.marks.at(layout.marked.push(position)) ?? text.length;
        if (position >= OFFSET_INTERVAL * (layout.starts.length + 1)) layout.starts.push(start);
      }
      for (let slot = record + WORDS; slot < records[record + END]; slot += 2) {
        into.addOnce(this.termOf(records[slot]), position + records[slot + 1]);
      }
      if (pair !== undefined) into.addOnce(this.termOf(pair), position);
      if (start > 0 && mayPrecedeFlag(text.charCodeAt(start - 1))) this.addFlag(text, start, position, into);
      hashes?.push(records[record + HASH]);
      position += records[record + WIDTH];
    }
    return position;
  }

  /** Returns what the texts that were read so far add to the vocabulary. */
  vocabulary(): Pick<AnalysedPage, 'words' | 'wordTerms'> {
    const ends = endEntries(this.terms, this.wordTerms, this.stemmer);
    const wordTerms = new Uint32Array(this.wordTerms.length + ends.size);
    for (let i = 0; i < this.wordTerms.length; i++) wordTerms[i] = this.wordTerms[i];
    const words = this.words.slice();
    for (const [term, entry] of ends) wordTerms[words.push(entry) - 1] = term;
    return { words, wordTerms };
  }

  /** Returns the number of a word's term, if a text that was read so far has the word just as it is written here. */
  termOfWord(word: string): number | undefined {
    const row = this.cache.knownRow(word);
    const rows = this.cache.rows.values;
    return row !== undefined && rows[row + WORD_PAGE] === this.page ? rows[row + WORD_TERM] : undefined;
  }

  /** A flag shares the position of its first word, so it moves no other. */
  private addFlag(text: string, start: number, position: number, into: FieldOccurrences): void {
    const flag = flagAt(text, start);
    if (flag !== undefined) into.addOnce(this.termOf(this.cache.flagRow(flag.term)), position);
  }

  /** Takes a word as a token's record names it, and returns the number of its term in this page. */
  private termOf(word: number): number {
    if (word < 0) return this.numberOf(~word);
    const rows = this.cache.rows.values;
    return rows[word + WORD_PAGE] === this.page ? rows[word + WORD_TERM] : this.addWord(word);
  }

  private addWord(row: number): number {
    const rows = this.cache.rows.values;
    const term = this.numberOf(rows[row + TERM_ROW]);
    rows[row + WORD_PAGE] = this.page;
    rows[row + WORD_TERM] = term;
    if (rows[row + FLAGS] & TOPICAL) this.topical[term] = true;
    if (rows[row + FLAGS] & IN_VOCABULARY) {
      this.words.push(this.cache.textOf(row));
      this.wordTerms.push(term);
    }
    return term;
  }

  private numberOf(termRow: number): number {
    const rows = this.cache.rows.values;
    if (rows[termRow + TERM_PAGE] !== this.page) {
      rows[termRow + TERM_PAGE] = this.page;
      rows[termRow + TERM_NUMBER] = this.terms.push(this.cache.textOf(termRow)) - 1;
      this.topical.push(false);
    }
    return rows[termRow + TERM_NUMBER];
  }
}
