import type { PageId } from '../partition.js';
import type { PostingCursor } from './posting.js';

/** A page is indexed in two parts, which are replaced independently and joined when a term is read. */
export const OWN_PART = 0;
export const ANCHOR_PART = 1;
export type Part = typeof OWN_PART | typeof ANCHOR_PART;

/** One version of one part of a page. Its ordinal is its place in its segment. */
export interface Entry {
  id: PageId;
  part: Part;
  stemmer: number;
  day: number;
  /** Only the lengths of the part's fields count. */
  lengths: number[];
}

/** Walks a segment's texts in the order of `compareText`. It starts on the first. */
export interface TermCursor {
  readonly done: boolean;
  readonly text: string;
  /** The text's UTF-16 units, which are cheaper to get than `text`: the first `length` of `units`. */
  readonly units: number[];
  readonly length: number;
  /** At least this many units are those of the text that the cursor was on before. */
  readonly shared: number;
  next(): void;
  /** Moves past this text, and all that share its first `length` units and go on with one ranked below `rank`. */
  skipTo(length: number, rank: number): void;
  postings(): PostingCursor;
}

export interface SegmentReader {
  entries(): Iterable<Entry>;
  summary(ordinal: number): Uint8Array;
  /** From the first text that is not before `from`. */
  terms(from: string): TermCursor;
  /** `hash` is `spread(text)`. */
  find(text: string, hash: number): PostingCursor | undefined;
}

/**
 * Changes are grouped into epochs, each ended by a flush. An entry remembers the epoch in which it died, because a
 * merge may drop only deaths that are on disk: after a crash the others have not happened.
 */
export abstract class Segment {
  /** For each ordinal, its page's slot in the page table, or minus the epoch of its death. */
  abstract slots: Int32Array;
  abstract readonly size: number;
  /** For searches. */
  abstract readonly reader: SegmentReader;
  lastDeath = 0;

  constructor(readonly number: number) {}

  /** For one pass from start to end. */
  abstract sequentialReader(): SegmentReader;

  kill(ordinal: number, epoch: number): void {
    this.slots[ordinal] = -epoch;
    this.lastDeath = Math.max(this.lastDeath, epoch);
  }

  deadBy(ordinal: number, epoch: number): boolean {
    return this.slots[ordinal] < 0 && -this.slots[ordinal] <= epoch;
  }
}
