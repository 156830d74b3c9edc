import { IntList } from '../encoding/int-list.js';
import { OFFSET_INTERVAL } from './text-offsets.js';
import {
  END,
  HASH,
  IN_VOCABULARY,
  TERM_IN_PAGE,
  TERM_PAGE,
  TERM_SLOTS,
  TokenCache,
  TOPICAL,
  WIDTH,
  WORD_FLAGS,
  WORD_PAGE,
  WORD_SLOTS,
  WORD_TERM,
  WORDS,
} from './token-cache.js';
import { Tokenizer } from './tokenizer.js';

/** The terms of one field in the order of the text, with their positions in a parallel list. */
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
  /** The UTF-16 offset of the token at each sampled position. */
  starts: number[];
  /** The number of empty positions. One follows each paragraph, so that no phrase spans two paragraphs. */
  gaps: number;
}

const EMPTY_LINE = /\n[ \t\r]{0,80}\n/g;

function endOfParagraph(text: string, from: number): number {
  EMPTY_LINE.lastIndex = from;
  return EMPTY_LINE.test(text) ? EMPTY_LINE.lastIndex - 1 : Infinity;
}

/** Numbers the terms of one page as they are met. Tables share a token cache, so only the newest may be used. */
export class TermTable {
  readonly terms: string[] = [];
  /** For each term, this says whether it may be one of the page's key terms. */
  readonly topical: boolean[] = [];
  /** The distinct folded words. `wordTerms` has the number of each one's term. */
  readonly words: string[] = [];
  readonly wordTerms: number[] = [];
  private readonly cache: TokenCache;
  private readonly page: number;

  constructor(stemmer: number) {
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
    const tokenizer = new Tokenizer(text);
    let position = first;
    let paragraphEnd = layout === undefined ? Infinity : endOfParagraph(text, 0);
    while (position < limit && tokenizer.next()) {
      const { start, end, pairEnd, unspaced } = tokenizer;
      const pair = pairEnd > end ? cache.record(text, start, pairEnd, unspaced) : undefined;
      const record = cache.record(text, start, end, unspaced);
      const records = cache.records.values;
      if (records[record + WIDTH] === 0) continue;
      if (layout !== undefined) {
        if (start > paragraphEnd) {
          paragraphEnd = endOfParagraph(text, start);
          layout.gaps++;
          position++;
        }
        if (position >= OFFSET_INTERVAL * (layout.starts.length + 1)) layout.starts.push(start);
      }
      for (let slot = record + WORDS; slot < records[record + END]; slot += 2) {
        into.addOnce(this.termOf(records[slot]), position + records[slot + 1]);
      }
      if (pair !== undefined) into.addOnce(this.termOf(records[pair + WORDS]), position);
      hashes?.push(records[record + HASH]);
      position += records[record + WIDTH];
    }
    return position;
  }

  /** Takes a word's number in the token cache, and returns the number of its term in this page. */
  private termOf(word: number): number {
    const { cache, page } = this;
    const wordEntries = cache.wordEntries.values;
    const termEntries = cache.termEntries.values;
    const wordEntry = word * WORD_SLOTS;
    const term = wordEntries[wordEntry + WORD_TERM];
    const termEntry = term * TERM_SLOTS;
    if (wordEntries[wordEntry + WORD_PAGE] === page) return termEntries[termEntry + TERM_IN_PAGE];

    wordEntries[wordEntry + WORD_PAGE] = page;
    if (termEntries[termEntry + TERM_PAGE] !== page) {
      termEntries[termEntry + TERM_PAGE] = page;
      termEntries[termEntry + TERM_IN_PAGE] = this.terms.push(cache.terms[term]) - 1;
      this.topical.push(false);
    }
    const inPage = termEntries[termEntry + TERM_IN_PAGE];
    const flags = wordEntries[wordEntry + WORD_FLAGS];
    if (flags & TOPICAL) this.topical[inPage] = true;
    if (flags & IN_VOCABULARY) {
      this.words.push(cache.words[word]);
      this.wordTerms.push(inPage);
    }
    return inPage;
  }
}
