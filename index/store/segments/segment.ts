import { addBit, type BitSet, deleteBit } from '../../encoding/bit-set.js';
import type { EntryColumns } from '../postings/columns.js';
import type { PostingList } from '../postings/posting-list.js';
import type { IndexedPart } from '../postings/posting.js';
import type { TextKey } from '../postings/text-key.js';
import { CacheTable, type ReadCache } from './read-cache.js';
import type { TermCursor } from './term-cursor.js';

/** A reference to an entry is one positive integer: its segment's handle, and then its ordinal in these bits. */
export const ORDINAL_BITS = 21;
export const MAX_ENTRIES: number = 2 ** ORDINAL_BITS;
export const NO_ENTRY = 0;

export interface SegmentReader {
  summary(ordinal: number): Uint8Array;
  /** Returns a cursor on the first key that does not sort before `from`. */
  terms(from: TextKey): TermCursor;
}

/**
 * A segment holds entries of one part. Changes are grouped into generations, each ended by a flush. A deletion keeps
 * its generation until it is on disk, because a merge may drop only those entries: a crash undoes the other deletions.
 */
export abstract class Segment {
  /** The table gives each of its segments a small number, from 1. */
  handle = 0;
  abstract live: BitSet;
  /** For each live entry, this refers to the entry of the same page's other part. */
  abstract partners: Int32Array;
  /** This counts the entries that are not live. */
  dead = 0;
  unstoredDeletions: { ordinal: number; generation: number }[] = [];
  /** This reader serves searches, and uses the cache. */
  abstract readonly reader: SegmentReader;
  /** This has the sets of entries that searches have worked out, such as those of some partitions. */
  readonly masks: CacheTable<number | string, BitSet>;
  protected readonly lists: CacheTable<TextKey, PostingList[]>;
  private pins = 0;
  /** It is set while a paused search may be reading `live` and `partners`. */
  private isShared = false;
  private onUnpinned: (() => void) | undefined;

  constructor(
    readonly number: number,
    readonly columns: EntryColumns,
    cache: ReadCache,
  ) {
    this.masks = new CacheTable(cache, (mask) => mask.byteLength);
    this.lists = new CacheTable(cache, (lists) => lists.reduce((sum, { bytes }) => sum + bytes, 0));
  }

  get part(): IndexedPart {
    return this.columns.part;
  }

  get size(): number {
    return this.columns.size;
  }

  /** Returns a text's lists, one for each tier that it has. `hash` must be `hashString(key)`. */
  abstract find(key: TextKey, hash: number): PostingList[];

  /** Returns a reader for one pass from start to end, which bypasses the cache. */
  abstract sequentialReader(): SegmentReader;

  referenceTo(ordinal: number): number {
    return (this.handle << ORDINAL_BITS) | ordinal;
  }

  setPartner(ordinal: number, partner: number): void {
    this.beforeChange();
    this.partners[ordinal] = partner;
  }

  markDeleted(ordinal: number, generation: number): void {
    this.setPartner(ordinal, NO_ENTRY);
    deleteBit(this.live, ordinal);
    this.dead++;
    this.unstoredDeletions.push({ ordinal, generation });
  }

  /** Returns the entries that had not been deleted by the end of a generation. */
  liveAfter(last: number): BitSet {
    const live = this.live.slice(0, (this.size + 31) >> 5);
    for (const { ordinal, generation } of this.unstoredDeletions) if (generation > last) addBit(live, ordinal);
    return live;
  }

  /** Until `unpin`, the segment stays readable, and the arrays that it has now do not change. */
  pin(): void {
    this.pins++;
    this.isShared = true;
  }

  unpin(): void {
    if (--this.pins > 0) return;
    this.isShared = false;
    this.onUnpinned?.();
  }

  /** Waits for the searches that still read the segment, and then frees what it has cached. */
  async retire(): Promise<void> {
    if (this.pins > 0) await new Promise<void>((resolve) => (this.onUnpinned = resolve));
    this.closeTables();
  }

  protected closeTables(): void {
    this.masks.close();
    this.lists.close();
  }

  protected beforeChange(): void {
    if (!this.isShared) return;
    this.live = this.live.slice();
    this.partners = this.partners.slice();
    this.isShared = false;
  }
}
