import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { IntList } from '../encoding/int-list.js';
import { ABSENT, StringTable } from '../encoding/string-table.js';
import { type AnalysedPage, FIELD_COUNT, type TermCounts } from '../model/mod.js';
import {
  ANCHOR_FIELDS,
  AS_TERM,
  AS_WORD,
  OWN_FIELDS,
  POSITIONED_FIELDS,
  PostingCursor,
  writeCounts,
} from './posting.js';
import { OWN_PART, Segment, type SegmentEntry, type SegmentReader, type TermCursor } from './segment.js';
import { compareText, continuesBelow, countBefore, sharedPrefix } from './text-order.js';

/** Holds an entry's terms. Positions and unstemmed words are present only in a page index, for a page's own fields. */
export type EntryTerms = TermCounts & Partial<Pick<AnalysedPage, 'positions' | 'words' | 'wordTerms'>>;

/** These estimate the heap bytes that one dictionary text and one entry take. */
const TEXT_BYTES = 64;
const ENTRY_BYTES = 320;
const LINK_BYTES = 4;
/** Offset 0 can mark the end of a chain, because no link ever leads to the first record. */
const END_OF_CHAIN = 0;
/** A chain is stored as two numbers: the offsets of its first record and of its last. */
const [HEAD, TAIL] = [0, 1];
/** New texts are sorted in batches of this size, so that a flush does not block the event loop to sort them all. */
const MAX_UNSORTED = 8192;
/** This must be a power of 4, because `skipTo` divides it by 4 down to 1. */
const SKIP_STRIDE = 64;
const NO_COUNTS = new Uint32Array(FIELD_COUNT);

/** This segment takes the writes, in memory. Its postings lie in one byte array, as a linked chain for each text. */
export class BufferSegment extends Segment implements SegmentReader {
  slots: Int32Array = new Int32Array(0);
  readonly reader: SegmentReader = this;
  private readonly records = new ByteWriter();
  private readonly chains = new IntList();
  private readonly texts = new StringTable(this.chains);
  private readonly added: SegmentEntry[] = [];
  private readonly summaries: Uint8Array[] = [];
  private sorted: string[] = [];
  private unsorted: string[] = [];
  private heapBytes = 0;

  get size(): number {
    return this.added.length;
  }

  get bytes(): number {
    return this.records.length + 4 * this.chains.length + this.heapBytes;
  }

  /** Returns the entry's ordinal. */
  add(entry: SegmentEntry, slot: number, content: EntryTerms, summary: Uint8Array): number {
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
    const termStarts = this.addTerms(ordinal, content, entry.part === OWN_PART ? OWN_FIELDS : ANCHOR_FIELDS);
    this.addWords(ordinal, content, termStarts);
    if (this.unsorted.length >= MAX_UNSORTED) this.sortTexts();
    return ordinal;
  }

  sequentialReader(): SegmentReader {
    return this;
  }

  entries(): Iterable<SegmentEntry> {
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
    const chain = this.chainOf(text);
    if (chain === ABSENT) return undefined;
    return new ChainCursor(new ByteReader(this.records.bytes), this.chains.values[chain + HEAD]);
  }

  private chainOf(text: string): number {
    return this.texts.find(text, 0, text.length);
  }

  private sortTexts(): void {
    // The native sort is quicker and almost right, so the second sort only has to merge two sorted runs.
    this.sorted = this.sorted.concat(this.unsorted.sort()).sort(compareText);
    this.unsorted = [];
  }

  /** Returns where each term's record starts. */
  private addTerms(ordinal: number, { terms, counts, positions }: EntryTerms, fields: number): number[] {
    const { records } = this;
    const starts: number[] = [];
    for (let term = 0, at = 0; term < terms.length; term++) {
      starts.push(records.length);
      this.link(terms[term], this.chainOf(terms[term]));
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

  private addWords(ordinal: number, { terms, words, wordTerms }: EntryTerms, termStarts: number[]): void {
    if (words === undefined || wordTerms === undefined) return;
    const { records } = this;
    for (let i = 0; i < words.length; i++) {
      if (words[i] === terms[wordTerms[i]]) {
        records.bytes[termStarts[wordTerms[i]] + LINK_BYTES] |= AS_WORD;
        continue;
      }
      const chain = this.chainOf(words[i]);
      if (chain !== ABSENT && this.chains.values[chain + TAIL] >= termStarts[0]) {
        // The word is also the stem of another of the page's words, so it has a posting already.
        records.bytes[this.chains.values[chain + TAIL] + LINK_BYTES] |= AS_WORD;
      } else {
        this.link(words[i], chain);
        writeCounts(records, AS_WORD, NO_COUNTS, 0, 0);
        records.varint(ordinal);
      }
    }
  }

  /** Starts a record at the end of a text's chain. */
  private link(text: string, chain: number): void {
    const start = this.records.length;
    this.records.uint32(END_OF_CHAIN);
    if (chain === ABSENT) {
      this.texts.add(text, 0, text.length);
      this.chains.push(start);
      this.chains.push(start);
      this.unsorted.push(text);
      this.heapBytes += TEXT_BYTES + text.length;
    } else {
      this.records.setUint32(this.chains.values[chain + TAIL], start);
      this.chains.values[chain + TAIL] = start;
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
