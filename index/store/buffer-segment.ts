import type { AnalysedPage, TermCounts } from '../document.js';
import { ByteReader, ByteWriter } from './bytes.js';
import {
  ANCHOR_FIELDS,
  AS_TERM,
  AS_WORD,
  FIELD_COUNT,
  OWN_FIELDS,
  POSITIONED_FIELDS,
  PostingCursor,
  writeCounts,
} from './posting.js';
import { OWN_PART, Segment, type Entry, type SegmentReader, type TermCursor } from './segment.js';
import { compareText, continuesBelow, countBefore, sharedPrefix } from './text-order.js';

/** An entry's terms. Only a page index has the rest, and only for a page's own fields. */
export type Content = TermCounts & Partial<Pick<AnalysedPage, 'positions' | 'words' | 'wordTerms'>>;

/** Estimates of what the JavaScript heap holds for each. */
const TEXT_BYTES = 96;
const ENTRY_BYTES = 320;
const LINK_BYTES = 4;
/** No link leads to the first record. */
const END_OF_CHAIN = 0;
/** New texts are sorted in this many at a time, so that a flush does not hold up the event loop to sort them all. */
const MAX_UNSORTED = 8192;
/** A power of 4. */
const SKIP_STRIDE = 64;
const NO_COUNTS = new Uint32Array(FIELD_COUNT);

/** The segment that takes writes. Its postings lie in one array of bytes, those of each text linked in a chain. */
export class BufferSegment extends Segment implements SegmentReader {
  slots: Int32Array = new Int32Array(0);
  readonly reader: SegmentReader = this;
  private readonly records = new ByteWriter();
  private readonly chains = new Map<string, number>();
  private readonly heads: number[] = [];
  private readonly tails: number[] = [];
  private readonly added: Entry[] = [];
  private readonly summaries: Uint8Array[] = [];
  private sorted: string[] = [];
  private unsorted: string[] = [];
  private heapBytes = 0;

  get size(): number {
    return this.added.length;
  }

  get bytes(): number {
    return this.records.length + this.heapBytes;
  }

  /** Returns the entry's ordinal. */
  add(entry: Entry, slot: number, content: Content, summary: Uint8Array): number {
    const ordinal = this.size;
    if (ordinal === this.slots.length) {
      const grown = new Int32Array(Math.max(16, 2 * ordinal));
      grown.set(this.slots);
      this.slots = grown;
    }
    this.slots[ordinal] = slot;
    this.added.push(entry);
    this.summaries.push(summary);
    this.heapBytes += ENTRY_BYTES + summary.length;
    this.addWords(
      ordinal,
      content,
      this.addTerms(ordinal, content, entry.part === OWN_PART ? OWN_FIELDS : ANCHOR_FIELDS),
    );
    if (this.unsorted.length >= MAX_UNSORTED) this.sortTexts();
    return ordinal;
  }

  sequentialReader(): SegmentReader {
    return this;
  }

  entries(): Iterable<Entry> {
    return this.added;
  }

  summary(ordinal: number): Uint8Array {
    return this.summaries[ordinal];
  }

  terms(from: string): TermCursor {
    if (this.unsorted.length > 0) this.sortTexts();
    return new SortedTextCursor(this.sorted, countBefore(this.sorted, from), (text) => this.find(text)!);
  }

  find(text: string): PostingCursor | undefined {
    const chain = this.chains.get(text);
    return chain === undefined ? undefined : new ChainCursor(new ByteReader(this.records.bytes), this.heads[chain]);
  }

  private sortTexts(): void {
    // The native order is quicker and all but right, which leaves the second sort two runs to join.
    this.sorted = this.sorted.concat(this.unsorted.sort()).sort(compareText);
    this.unsorted = [];
  }

  /** Returns where each term's record starts. */
  private addTerms(ordinal: number, { terms, counts, positions }: Content, fields: number): number[] {
    const { records } = this;
    const starts: number[] = [];
    for (let term = 0, at = 0; term < terms.length; term++) {
      starts.push(records.length);
      this.link(terms[term], this.chains.get(terms[term]));
      writeCounts(records, AS_TERM, counts, term * FIELD_COUNT, fields);
      records.varint(ordinal);
      if (positions === undefined) continue;
      for (const field of POSITIONED_FIELDS) {
        const end = at + counts[term * FIELD_COUNT + field];
        for (let previous = 0; at < end; previous = positions[at++]) records.varint(positions[at] - previous);
      }
    }
    return starts;
  }

  private addWords(ordinal: number, { terms, words, wordTerms }: Content, termStarts: number[]): void {
    if (words === undefined || wordTerms === undefined) return;
    const { records } = this;
    for (let i = 0; i < words.length; i++) {
      if (words[i] === terms[wordTerms[i]]) {
        records.bytes[termStarts[wordTerms[i]] + LINK_BYTES] |= AS_WORD;
        continue;
      }
      const chain = this.chains.get(words[i]);
      if (chain !== undefined && this.tails[chain] >= termStarts[0]) {
        // The stem of another of the page's words.
        records.bytes[this.tails[chain] + LINK_BYTES] |= AS_WORD;
      } else {
        this.link(words[i], chain);
        writeCounts(records, AS_WORD, NO_COUNTS, 0, 0);
        records.varint(ordinal);
      }
    }
  }

  /** Starts a record at the end of a text's chain. */
  private link(text: string, chain: number | undefined): void {
    const start = this.records.length;
    this.records.uint32(END_OF_CHAIN);
    if (chain === undefined) {
      this.chains.set(text, this.heads.length);
      this.heads.push(start);
      this.tails.push(start);
      this.unsorted.push(text);
      this.heapBytes += TEXT_BYTES + text.length;
    } else {
      this.records.setUint32(this.tails[chain], start);
      this.tails[chain] = start;
    }
  }
}

class ChainCursor extends PostingCursor {
  constructor(
    private readonly reader: ByteReader,
    private link: number,
  ) {
    super();
  }

  next(): boolean {
    if (this.link === END_OF_CHAIN && this.ordinal >= 0) return false;
    this.reader.at = this.link;
    this.link = this.reader.uint32();
    this.readCounts(this.reader);
    this.ordinal = this.reader.varint();
    return true;
  }

  advance(ordinal: number): boolean {
    while (this.ordinal < ordinal) if (!this.next()) return false;
    return this.ordinal === ordinal;
  }

  readPositionGaps(gaps: number[]): void {
    for (let at = 0, end = this.positionCount; at < end; at++) gaps[at] = this.reader.varint();
  }
}

class SortedTextCursor implements TermCursor {
  private previous = '';

  constructor(
    private readonly sorted: readonly string[],
    private at: number,
    private readonly find: (text: string) => PostingCursor,
  ) {}

  get done(): boolean {
    return this.at >= this.sorted.length;
  }

  get text(): string {
    return this.sorted[this.at];
  }

  get units(): number[] {
    const { text } = this;
    const units: number[] = [];
    for (let i = 0; i < text.length; i++) units.push(text.charCodeAt(i));
    return units;
  }

  get length(): number {
    return this.text.length;
  }

  get shared(): number {
    return sharedPrefix(this.previous, this.text);
  }

  next(): void {
    this.previous = this.sorted[this.at++];
  }

  skipTo(length: number, rank: number): void {
    const { sorted, units } = this;
    this.next();
    for (let stride = SKIP_STRIDE; stride > 0; stride >>= 2) {
      while (continuesBelow(sorted.at(this.at + stride - 1), units, length, rank)) this.at += stride;
    }
  }

  postings(): PostingCursor {
    return this.find(this.text);
  }
}
