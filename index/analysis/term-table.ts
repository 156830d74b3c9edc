import { IntList } from '../int-list.js';
import { STRIDE } from './landmarks.js';
import {
  END,
  HASH,
  Lexicon,
  LISTED,
  TERM_IN_PAGE,
  TERM_PAGE,
  TERM_SLOTS,
  TOPICAL,
  WIDTH,
  WORD_FLAGS,
  WORD_PAGE,
  WORD_SLOTS,
  WORD_TERM,
  WORDS,
} from './lexicon.js';
import { Scanner } from './scanner.js';

/** The terms of one field in order, and in parallel their positions. */
export class Occurrences {
  readonly terms: IntList = new IntList();
  readonly positions: IntList = new IntList();

  clear(): void {
    this.terms.length = this.positions.length = 0;
  }

  /** A term stands at a position once, even if two parts of a token share their stem. */
  addOnce(term: number, position: number): void {
    for (let i = this.terms.length - 1; i >= 0 && this.positions.values[i] === position; i--) {
      if (this.terms.values[i] === term) return;
    }
    this.terms.push(term);
    this.positions.push(position);
  }
}

/** How a page's text lies in its positions. */
export interface Layout {
  /** The offset of the first token of each stride. */
  starts: number[];
  /** Positions left empty, one after each paragraph, so that no phrase runs on into the next. */
  gaps: number;
}

const EMPTY_LINE = /\n[ \t\r]{0,80}\n/g;

function endOfParagraph(text: string, from: number): number {
  EMPTY_LINE.lastIndex = from;
  return EMPTY_LINE.test(text) ? EMPTY_LINE.lastIndex - 1 : Infinity;
}

/** Numbers the terms of one page as they are met. Only the newest table may be used: they share their lexicon. */
export class TermTable {
  readonly terms: string[] = [];
  /** By term: whether it can tell what the page is about. */
  readonly topical: boolean[] = [];
  /** The distinct folded words, and in parallel their terms. */
  readonly words: string[] = [];
  readonly wordTerms: number[] = [];
  private readonly lexicon: Lexicon;
  private readonly page: number;

  constructor(stemmer: number) {
    this.lexicon = Lexicon.of(stemmer);
    this.page = this.lexicon.nextPage();
  }

  /**
   * Appends the terms of `text`, from position `first` until position `limit`, and to `hashes` a hash of each token.
   * With `layout`, paragraphs stand apart, and it is filled in. Returns the next position.
   */
  read(text: string, first: number, limit: number, into: Occurrences, hashes?: IntList, layout?: Layout): number {
    const { lexicon } = this;
    const scanner = new Scanner(text);
    let position = first;
    let paragraphEnd = layout === undefined ? Infinity : endOfParagraph(text, 0);
    while (position < limit && scanner.next()) {
      const { start, end, pairEnd, unspaced } = scanner;
      const pair = pairEnd > end ? lexicon.record(text, start, pairEnd, unspaced) : undefined;
      const record = lexicon.record(text, start, end, unspaced);
      const records = lexicon.records.values;
      if (records[record + WIDTH] === 0) continue;
      if (layout !== undefined) {
        if (start > paragraphEnd) {
          paragraphEnd = endOfParagraph(text, start);
          layout.gaps++;
          position++;
        }
        if (position >= STRIDE * (layout.starts.length + 1)) layout.starts.push(start);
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

  /** The page's number for the term of one of the lexicon's words. */
  private termOf(word: number): number {
    const { lexicon, page } = this;
    const wordEntries = lexicon.wordEntries.values;
    const termEntries = lexicon.termEntries.values;
    const wordEntry = word * WORD_SLOTS;
    const term = wordEntries[wordEntry + WORD_TERM];
    const termEntry = term * TERM_SLOTS;
    if (wordEntries[wordEntry + WORD_PAGE] === page) return termEntries[termEntry + TERM_IN_PAGE];

    wordEntries[wordEntry + WORD_PAGE] = page;
    if (termEntries[termEntry + TERM_PAGE] !== page) {
      termEntries[termEntry + TERM_PAGE] = page;
      termEntries[termEntry + TERM_IN_PAGE] = this.terms.push(lexicon.terms[term]) - 1;
      this.topical.push(false);
    }
    const inPage = termEntries[termEntry + TERM_IN_PAGE];
    const flags = wordEntries[wordEntry + WORD_FLAGS];
    if (flags & TOPICAL) this.topical[inPage] = true;
    if (flags & LISTED) {
      this.words.push(lexicon.words[word]);
      this.wordTerms.push(inPage);
    }
    return inPage;
  }
}
