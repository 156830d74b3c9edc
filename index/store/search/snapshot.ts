import { addBit, bitCount, type BitSet, emptyBitSet, lowestBit } from '../../encoding/bit-set.js';
import { hashString, homeOf, type PageId, type PartitionSet, type Term } from '../../model/mod.js';
import { type EntryColumns, NOT_FOUND } from '../postings/columns.js';
import type { PostingList } from '../postings/posting-list.js';
import { OWN_PART, WORD_TIER } from '../postings/posting.js';
import { keyOfText, type TextKey } from '../postings/text-key.js';
import type { SegmentTable } from '../segments/segment-table.js';
import type { Segment } from '../segments/segment.js';
import { READ_WORK, type WorkMeter } from './work.js';

const LOOKUP_WORK = 20;

/** This is a term in the form in which segments look it up. */
export interface KeyedTerm {
  key: TextKey;
  hash: number;
  stemmers: number;
}

export function keyed({ text, stemmers }: Term): KeyedTerm {
  const key = keyOfText(text);
  return { key, hash: hashString(key), stemmers };
}

/** A view is a segment with the entries that it had when the snapshot was taken. */
export class SegmentView {
  readonly size: number;
  readonly live: BitSet;
  readonly partners: Int32Array;
  readonly columns: EntryColumns;
  /** It is set if no entry is deleted. */
  readonly isWhole: boolean;

  /** The windows of all views of own fields are numbered together, and this view's start at `firstWindow`. */
  constructor(
    readonly segment: Segment,
    readonly firstWindow: number,
  ) {
    ({ size: this.size, live: this.live, partners: this.partners, columns: this.columns } = segment);
    this.isWhole = segment.dead === 0;
  }

  get windows(): number {
    return (this.size + 31) >> 5;
  }

  /** Returns the lists of a text that make it a term, which are all but that of the word tier. */
  termLists({ key, hash }: KeyedTerm, meter: WorkMeter): PostingList[] {
    const lists = this.segment.find(key, hash);
    meter.done += LOOKUP_WORK + READ_WORK * lists.length;
    return lists.at(-1)?.tier === WORD_TIER ? lists.slice(0, -1) : lists;
  }

  usesAny(stemmers: number): boolean {
    return (this.columns.usedStemmers & stemmers) !== 0;
  }

  /** Returns the entries that use one of these stemmers, or undefined if all do. Bits past the last entry may be set. */
  ofStemmers(stemmers: number): BitSet | undefined {
    const { columns, segment } = this;
    const used = columns.usedStemmers & stemmers;
    if (used === columns.usedStemmers) return undefined;
    if (bitCount(used) === 1) return columns.byStemmer[lowestBit(used)];
    const known = segment.masks.get(used);
    if (known !== undefined) return known;
    // Each entry has one stemmer, so the others' sets serve as well, if they are fewer.
    const others = columns.usedStemmers & ~used;
    const byOthers = bitCount(others) < bitCount(used);
    const mask = emptyBitSet(columns.size).fill(byOthers ? -1 : 0);
    for (let rest = byOthers ? others : used; rest !== 0; rest &= rest - 1) {
      const entries = columns.byStemmer[lowestBit(rest)];
      for (let window = 0; window < mask.length; window++) mask[window] ^= entries[window];
    }
    return segment.masks.set(used, mask);
  }

  /** Returns the live entries of these partitions, or all live entries if there is no such limit. */
  liveIn(partitions: PartitionSet | undefined): BitSet {
    if (partitions === undefined) return this.live;
    const { masks } = this.segment;
    const key = partitions.encode().join();
    const homes = masks.get(key) ?? masks.set(key, this.homedIn(partitions));
    if (this.isWhole) return homes;
    const both = homes.slice(0, this.windows);
    for (let window = 0; window < both.length; window++) both[window] &= this.live[window];
    return both;
  }

  private homedIn(partitions: PartitionSet): BitSet {
    const { size, ids } = this.columns;
    const mask = emptyBitSet(size);
    for (let ordinal = 0; ordinal < size; ordinal++) if (partitions.has(homeOf(ids[ordinal]))) addBit(mask, ordinal);
    return mask;
  }
}

/** A scope is what a request may see of one view of own fields. */
export interface ViewScope {
  view: SegmentView;
  pages: BitSet;
  /** It is set while those are all of the segment's entries. A buffer can grow during a pause, so read it anew after one. */
  readonly isAll: boolean;
}

/** A snapshot is an index at one version. It stays valid across later changes only while it is pinned. */
export class Snapshot {
  readonly version: number;
  /** These are the views of own fields and those of anchors, the largest first. */
  readonly pages: SegmentView[] = [];
  readonly anchors: SegmentView[] = [];
  readonly byHandle: SegmentView[] = [];
  /** This counts the windows of all views of own fields. */
  readonly windows: number = 0;

  constructor(private readonly table: SegmentTable) {
    this.version = table.version;
    for (const segment of table.segments.toSorted((a, b) => b.size - a.size)) {
      const view = (this.byHandle[segment.handle] = new SegmentView(segment, this.windows));
      (segment.part === OWN_PART ? this.pages : this.anchors).push(view);
      if (segment.part === OWN_PART) this.windows += view.windows;
    }
  }

  /** Call this before the first pause of a request. */
  scopes(partitions: PartitionSet): ViewScope[] {
    const limit = this.table.totals.areAllIn(partitions) ? undefined : partitions;
    return this.pages.map((view) => ({
      view,
      pages: view.liveIn(limit),
      get isAll() {
        return view.isWhole && limit === undefined && view.size === view.segment.size;
      },
    }));
  }

  /** Finds a live page's own entry. */
  locate(id: PageId): { view: SegmentView; ordinal: number } | undefined {
    for (const view of this.pages) {
      const ordinal = view.columns.find(id, view.live);
      if (ordinal !== NOT_FOUND) return { view, ordinal };
    }
    return undefined;
  }

  /** It must be called before the index changes, and returns the function that unpins. */
  pin(): () => void {
    const segments = [...this.pages, ...this.anchors].map(({ segment }) => segment);
    for (const segment of segments) segment.pin();
    return () => segments.forEach((segment) => segment.unpin());
  }
}
