import { forEachBit, hasBit } from '../../encoding/bit-set.js';
import { homeOf, type PageId, type PartitionSet } from '../../model/mod.js';
import { NOT_FOUND } from '../postings/columns.js';
import { DROPPED } from '../postings/list-writer.js';
import { ANCHOR_PART, type IndexedPart, OWN_PART } from '../postings/posting.js';
import { PartitionTotals } from './partition-totals.js';
import type { WrittenSegment } from './segment-writer.js';
import { MAX_ENTRIES, NO_ENTRY, ORDINAL_BITS, type Segment } from './segment.js';

/**
 * An index has one segment fewer than this at most, counting its buffers. It then refuses entries until a merge has
 * ended.
 */
const MAX_HANDLES = 2 ** (31 - ORDINAL_BITS);

/** Lists an index's segments, and joins the two entries of each page. A page is live while its own fields are indexed. */
export class SegmentTable {
  /** The version rises with every change. */
  version = 0;
  /** These are all the segments, the largest first: those on disk, buffers that await their flush, and the current ones. */
  segments: Segment[] = [];
  readonly totals: PartitionTotals = new PartitionTotals();
  private readonly byHandle: (Segment | undefined)[] = [undefined];
  /** This refers to the anchors of the pages that are not live. */
  private readonly unclaimed = new Map<PageId, number>();

  /** Adds a segment with its live entries. Segments of own fields must come before those of anchors. */
  add(segment: Segment): void {
    this.register(segment);
    forEachBit(segment.live, (ordinal) => this.enter(segment, ordinal, NO_ENTRY));
  }

  /** Makes a new entry the page's current one of its part. `add` must add it to the segment and give its ordinal. */
  put(segment: Segment, id: PageId, generation: number, add: () => number): void {
    const old = this.entryOf(id, segment.part);
    const ordinal = add();
    this.enter(segment, ordinal, this.delete(old, generation));
  }

  remove(id: PageId, part: IndexedPart, generation: number): void {
    this.delete(this.entryOf(id, part), generation);
  }

  /** Returns the live pages of these partitions. */
  liveIds(partitions: PartitionSet): PageId[] {
    const ids: PageId[] = [];
    for (const { part, live, columns } of this.segments) {
      if (part === OWN_PART)
        forEachBit(live, (at) => partitions.has(homeOf(columns.ids[at])) && ids.push(columns.ids[at]));
    }
    return ids;
  }

  /** Returns the pages of these partitions that have own fields or anchors indexed. */
  knownIds(partitions: PartitionSet): PageId[] {
    return this.liveIds(partitions).concat([...this.unclaimed.keys()].filter((id) => partitions.has(homeOf(id))));
  }

  /** Puts a rewritten segment in the place of its sources. It must have the same live entries as they. */
  replace({ sources, ordinals }: WrittenSegment, target: Segment | undefined): void {
    // The sources give up their handles first. The commit is on disk by now, so this must not fail for want of one.
    for (const { handle } of sources) this.byHandle[handle] = undefined;
    this.segments = this.segments.filter((segment) => !sources.includes(segment));
    this.version++;
    if (target === undefined) return;
    this.register(target);
    sources.forEach((source, i) => this.moveEntries(source, ordinals[i], target));
  }

  private register(segment: Segment): void {
    const free = this.byHandle.indexOf(undefined, 1);
    segment.handle = free === -1 ? this.byHandle.length : free;
    if (segment.handle === MAX_HANDLES) throw new RangeError(`an index can have at most ${MAX_HANDLES - 1} segments`);
    this.byHandle[segment.handle] = segment;
    this.segments = [...this.segments, segment].sort((a, b) => b.size - a.size);
    this.version++;
  }

  private moveEntries(source: Segment, renumbered: Int32Array, target: Segment): void {
    for (let ordinal = 0; ordinal < source.size; ordinal++) {
      if (renumbered[ordinal] === DROPPED || !hasBit(source.live, ordinal)) continue;
      const [moved, partner] = [target.referenceTo(renumbered[ordinal]), source.partners[ordinal]];
      target.partners[renumbered[ordinal]] = partner;
      if (partner !== NO_ENTRY) this.segmentOf(partner).setPartner(partner % MAX_ENTRIES, moved);
      else if (source.part === ANCHOR_PART) this.unclaimed.set(source.columns.ids[ordinal], moved);
    }
  }

  private segmentOf(reference: number): Segment {
    return this.byHandle[reference >> ORDINAL_BITS]!;
  }

  private entryOf(id: PageId, part: IndexedPart): number {
    for (const segment of this.segments) {
      const ordinal = segment.part === OWN_PART ? segment.columns.find(id, segment.live) : NOT_FOUND;
      if (ordinal !== NOT_FOUND) return part === OWN_PART ? segment.referenceTo(ordinal) : segment.partners[ordinal];
    }
    return part === OWN_PART ? NO_ENTRY : (this.unclaimed.get(id) ?? NO_ENTRY);
  }

  /** Joins a live entry with the page's other one, which is looked up unless it is given. */
  private enter(segment: Segment, ordinal: number, known: number): void {
    const id = segment.columns.ids[ordinal];
    const isOwn = segment.part === OWN_PART;
    const partner = known || (isOwn ? (this.unclaimed.get(id) ?? NO_ENTRY) : this.entryOf(id, OWN_PART));
    if (isOwn) this.totals.count(segment.columns, ordinal, 1);
    if (partner !== NO_ENTRY) {
      const other = this.segmentOf(partner);
      segment.setPartner(ordinal, partner);
      other.setPartner(partner % MAX_ENTRIES, segment.referenceTo(ordinal));
      if (isOwn) this.unclaimed.delete(id);
      this.totals.count((isOwn ? other : segment).columns, isOwn ? partner % MAX_ENTRIES : ordinal, 1);
    } else if (!isOwn) this.unclaimed.set(id, segment.referenceTo(ordinal));
    this.version++;
  }

  /** Deletes an entry, if there is one, and returns the entry that was its partner. */
  private delete(reference: number, generation: number): number {
    if (reference === NO_ENTRY) return NO_ENTRY;
    const [segment, ordinal] = [this.segmentOf(reference), reference % MAX_ENTRIES];
    const [id, partner] = [segment.columns.ids[ordinal], segment.partners[ordinal]];
    const isOwn = segment.part === OWN_PART;
    segment.markDeleted(ordinal, generation);
    if (isOwn) this.totals.count(segment.columns, ordinal, -1);
    if (partner !== NO_ENTRY) {
      const other = this.segmentOf(partner);
      other.setPartner(partner % MAX_ENTRIES, NO_ENTRY);
      if (isOwn) this.unclaimed.set(id, partner);
      this.totals.count((isOwn ? other : segment).columns, isOwn ? partner % MAX_ENTRIES : ordinal, -1);
    } else if (!isOwn) this.unclaimed.delete(id);
    this.version++;
    return partner;
  }
}
