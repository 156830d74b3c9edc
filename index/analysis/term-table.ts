import { spread } from '../partition.js';
import { Scanner } from './scanner.js';
import { stem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { readToken } from './token.js';

/** A growing list of integers. */
export class IntList {
  values: Int32Array = new Int32Array(1024);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) {
      const larger = new Int32Array(4 * this.length);
      larger.set(this.values);
      this.values = larger;
    }
    this.values[this.length++] = value;
  }
}

/** The terms of one field in order, and in parallel their positions. */
export class Occurrences {
  readonly terms: IntList = new IntList();
  readonly positions: IntList = new IntList();

  clear(): void {
    this.terms.length = this.positions.length = 0;
  }
}

/** A token's record in `TermTable.records`: these slots, then a term and its offset for each of its words. */
const HASH = 0;
const WIDTH = 1;
const END = 2;
const WORDS = 3;

/** Numbers the terms of one page. Each distinct token is folded, split and stemmed once. */
export class TermTable {
  readonly terms: string[] = [];
  /** By term: whether it can tell what the page is about. */
  readonly topical: boolean[] = [];
  /** The folded words, each with its term. Characters of unspaced scripts are not words. */
  readonly words: Map<string, number> = new Map();
  private readonly termNumbers = new Map<string, number>();
  private readonly recordOfToken = new Map<string, number>();
  private readonly records: number[] = [];

  constructor(private readonly stemmer: number) {}

  number(term: string): number {
    let number = this.termNumbers.get(term);
    if (number === undefined) {
      number = this.terms.push(term) - 1;
      this.topical.push(false);
      this.termNumbers.set(term, number);
    }
    return number;
  }

  /**
   * Appends the terms of `text`, from position `first` until position `limit`, and to `hashes` a hash of each
   * token. Returns the next position.
   */
  read(text: string, first: number, limit: number, into: Occurrences, hashes?: IntList): number {
    const { records } = this;
    const scanner = new Scanner(text);
    let position = first;
    while (position < limit && scanner.next()) {
      const record = this.record(text.slice(scanner.start, scanner.end), scanner.unspaced);
      if (records[record + WIDTH] === 0) continue;
      for (let slot = record + WORDS; slot < records[record + END]; slot += 2) {
        into.terms.push(records[slot]);
        into.positions.push(position + records[slot + 1]);
      }
      if (scanner.pairEnd > scanner.end) {
        into.terms.push(records[this.record(text.slice(scanner.start, scanner.pairEnd), true) + WORDS]);
        into.positions.push(position);
      }
      hashes?.push(records[record + HASH]);
      position += records[record + WIDTH];
    }
    return position;
  }

  private record(written: string, unspaced: boolean): number {
    const known = this.recordOfToken.get(written);
    if (known !== undefined) return known;
    const { records } = this;
    const record = records.length;
    const { word, parts, width } = readToken(written);
    records.push(spread(word) | 0, width, 0);
    if (width > 0) records.push(this.termOfWord(word, unspaced), 0);
    for (const part of parts) {
      const term = this.termOfWord(part.word, unspaced);
      if (!this.holds(record, term, part.offset)) records.push(term, part.offset);
    }
    records[record + END] = records.length;
    this.recordOfToken.set(written, record);
    return record;
  }

  /** A term stands at a position once, even if two parts of a token share their stem. */
  private holds(record: number, term: number, offset: number): boolean {
    for (let slot = record + WORDS; slot < this.records.length; slot += 2) {
      if (this.records[slot] === term && this.records[slot + 1] === offset) return true;
    }
    return false;
  }

  private termOfWord(word: string, unspaced: boolean): number {
    let term = this.words.get(word);
    if (term === undefined) {
      term = this.number(unspaced ? word : stem(word, this.stemmer));
      if (!unspaced) this.words.set(word, term);
      if (word.length > 1 && !isStopWord(word)) this.topical[term] = true;
    }
    return term;
  }
}
