import { IntList } from '../encoding/int-list.js';
import type { AnalysedPage } from '../model/mod.js';
import { endEntries } from './compound-ends.js';
import { OFFSET_INTERVAL } from './text-offsets.js';
import { END, HASH, IN_VOCABULARY, TokenCache, TOPICAL, WIDTH, WORDS } from './token-cache.js';
import { Tokenizer } from './tokenizer.js';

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
    const tokenizer = new Tokenizer(text);
    let position = first;
    let paragraphEnd = layout === undefined ? Infinity : endOfParagraph(text, 0);
    while (position < limit && tokenizer.next()) {
      const { start, end, pairEnd, unspaced } = tokenizer;
      const pair = pairEnd > end ? this.pairWord(text, start, pairEnd, unspaced) : undefined;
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
      if (pair !== undefined) into.addOnce(this.termOf(pair), position);
      hashes?.push(records[record + HASH]);
      position += records[record + WIDTH];
    }
    return position;
  }

  /** Returns what the texts that were read so far add to the vocabulary. */
  vocabulary(): Pick<AnalysedPage, 'words' | 'wordTerms'> {
    const ends = endEntries(this.terms, this.wordTerms, this.stemmer);
    return {
      words: [...this.words, ...ends.values()],
      wordTerms: new Uint32Array([...this.wordTerms, ...ends.keys()]),
    };
  }

  /** Returns the number in the token cache of two unspaced characters, or of words that apostrophes join. */
  private pairWord(text: string, start: number, end: number, unspaced: boolean): number | undefined {
    const { cache } = this;
    const record = cache.record(text, start, end, unspaced);
    if (cache.records.values[record + WIDTH] === 0) return undefined;
    const word = cache.records.values[record + WORDS];
    return unspaced ? word : cache.aliasNumber(cache.words.values[word]);
  }

  /** Takes a word's number in the token cache, and returns the number of its term in this page. */
  private termOf(word: number): number {
    const { cache, page } = this;
    const wordUses = cache.wordUses.values;
    if (wordUses[2 * word] === page) return wordUses[2 * word + 1];

    const termUses = cache.termUses.values;
    const term = cache.wordTerms.values[word];
    if (termUses[2 * term] !== page) {
      termUses[2 * term] = page;
      termUses[2 * term + 1] = this.terms.push(cache.terms.values[term]) - 1;
      this.topical.push(false);
    }
    wordUses[2 * word] = page;
    const inPage = (wordUses[2 * word + 1] = termUses[2 * term + 1]);
    const flags = cache.wordFlags.values[word];
    if (flags & TOPICAL) this.topical[inPage] = true;
    if (flags & IN_VOCABULARY) {
      this.words.push(cache.words.values[word]);
      this.wordTerms.push(inPage);
    }
    return inPage;
  }
}
