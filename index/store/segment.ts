import type { PageId } from '../model/mod.js';
import type { PostingCursor } from './posting.js';

/** A page is indexed in two parts, which are replaced independently and joined when a term is read. */
export const OWN_PART = 0;
export const ANCHOR_PART = 1;
export type IndexedPart = typeof OWN_PART | typeof ANCHOR_PART;

/** An entry is one version of one part of a page. Its ordinal is its index in its segment. */
export interface SegmentEntry {
  id: PageId;
  part: IndexedPart;
  stemmer: number;
  day: number;
  /** This holds the length of each field. Those of fields outside this part are ignored. */
  lengths: number[];
}

/** Iterates over a dictionary's texts (stems, words and filter terms) in `compareText` order, starting on the first. */
export interface TermCursor {
  readonly done: boolean;
  readonly text: string;
  /** The first `length` of these are the text's UTF-16 units, which are cheaper to get than `text`. */
  readonly units: number[];
  readonly length: number;
  /** The text shares a prefix of at least this many units with the text that the cursor was on before. */
  readonly shared: number;
  next(): void;
  /** Moves past this text, and all that share its first `length` units and go on with one ranked below `rank`. */
  skipTo(length: number, rank: number): void;
  postings(): PostingCursor;
}

export interface SegmentReader {
  entries(): Iterable<SegmentEntry>;
  summary(ordinal: number): Uint8Array;
  /** Returns a cursor on the first text that does not sort before `from`. */
  terms(from: string): TermCursor;
  /** `hash` must be `hashString(text)`. */
  find(text: string, hash: number): PostingCursor | undefined;
}

/**
 * Changes are grouped into generations, each ended by a flush. A deleted entry records the generation of its deletion,
 * because a merge may drop only entries whose deletion is on disk: a crash undoes the others.
 */
export abstract class Segment {
  /** For each ordinal, this has its page's slot in the page table, or minus the generation of its deletion. */
  abstract slots: Int32Array;
  abstract readonly size: number;
  /** This reader serves searches, and uses the chunk cache. */
  abstract readonly reader: SegmentReader;
  lastDeletion = 0;

  constructor(readonly number: number) {}

  /** Returns a reader for one pass from start to end, which bypasses the cache. */
  abstract sequentialReader(): SegmentReader;

  markDeleted(ordinal: number, generation: number): void {
    this.slots[ordinal] = -generation;
    this.lastDeletion = Math.max(this.lastDeletion, generation);
  }

  deletedBy(ordinal: number, generation: number): boolean {
    return this.slots[ordinal] < 0 && -this.slots[ordinal] <= generation;
  }
}
