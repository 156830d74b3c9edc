import { ANCHORS, FIELD_COUNT } from '../model/document.js';
import { mixBits } from '../model/hash.js';
import { homeOf, type PageId, PARTITIONS, type PartitionSet } from '../model/partition.js';
import { MAX_STEMMERS } from '../model/query.js';
import type { CollectionTotals } from '../model/scoring.js';
import { ANCHOR_PART, type IndexedPart, OWN_PART, type SegmentEntry } from './segment.js';
import { addSlot, deleteSlot, hasSlot, type SlotSet } from './slot-set.js';

export const NO_SLOT = -1;
export const NO_SEGMENT = 0;

/** Each partition has a row of sums, in which these are the offsets. */
const PAGES = 0;
const LENGTHS = 1;
const FILLED = LENGTHS + FIELD_COUNT;
const STEMMERS = FILLED + FIELD_COUNT;
const ROW = STEMMERS + MAX_STEMMERS;

/**
 * This table has a slot for each page that has an indexed part. A page is live while its own fields are indexed. Slots
 * exist only in memory and do not change in flushes and merges, so lists cached by slot stay valid.
 */
export class PageTable {
  ids: Float64Array = new Float64Array(0);
  stemmers: Uint8Array = new Uint8Array(0);
  days: Int32Array = new Int32Array(0);
  /** A field's length is at `slot * FIELD_COUNT + field`. */
  lengths: Uint32Array = new Uint32Array(0);
  live: SlotSet = new Int32Array(0);
  /** The version rises with every change to a page, which invalidates cached lists. */
  version = 0;
  /** At `2 * slot + part`, these two give the segment and the ordinal of that part's entry. */
  private segments: Uint32Array = new Uint32Array(0);
  private ordinals: Uint32Array = new Uint32Array(0);
  /** This is a hash table from id to slot. `links` holds its collision chains, and also the list of free slots. */
  private buckets: Int32Array = Int32Array.of(NO_SLOT);
  private links: Int32Array = new Int32Array(0);
  private free = NO_SLOT;
  private used = 0;
  private readonly sums = new Map<number, number[]>();

  /** Returns how many windows of a `SlotSet` are in use. */
  get windows(): number {
    return (this.used + 31) >> 5;
  }

  slotOf(id: PageId): number {
    let slot = this.buckets[this.bucketOf(id)];
    while (slot !== NO_SLOT && this.ids[slot] !== id) slot = this.links[slot];
    return slot;
  }

  liveSlotOf(id: PageId): number {
    const slot = this.slotOf(id);
    return slot !== NO_SLOT && hasSlot(this.live, slot) ? slot : NO_SLOT;
  }

  segmentOf(slot: number, part: IndexedPart): number {
    return this.segments[2 * slot + part];
  }

  ordinalOf(slot: number, part: IndexedPart): number {
    return this.ordinals[2 * slot + part];
  }

  /** Returns the page's slot, and allocates one if it has none. The caller must then call `setPart`. */
  allocate(id: PageId): number {
    let slot = this.slotOf(id);
    if (slot !== NO_SLOT) return slot;
    if (this.free === NO_SLOT) {
      if (this.used === this.ids.length) this.grow();
      slot = this.used++;
    } else {
      slot = this.free;
      this.free = this.links[slot];
    }
    this.ids[slot] = id;
    this.link(slot);
    return slot;
  }

  setPart(slot: number, entry: SegmentEntry, segment: number, ordinal: number): void {
    this.count(slot, -1);
    this.movePart(slot, entry.part, segment, ordinal);
    for (let field = 0; field < FIELD_COUNT; field++) {
      if ((field === ANCHORS) === (entry.part === ANCHOR_PART))
        this.lengths[slot * FIELD_COUNT + field] = entry.lengths[field];
    }
    if (entry.part === OWN_PART) {
      this.stemmers[slot] = entry.stemmer;
      this.days[slot] = entry.day;
      addSlot(this.live, slot);
    }
    this.count(slot, 1);
    this.version++;
  }

  movePart(slot: number, part: IndexedPart, segment: number, ordinal: number): void {
    this.segments[2 * slot + part] = segment;
    this.ordinals[2 * slot + part] = ordinal;
  }

  /** Removes one part of a page, and frees the slot if that was its last. */
  clearPart(slot: number, part: IndexedPart): void {
    this.count(slot, -1);
    this.movePart(slot, part, NO_SEGMENT, 0);
    if (part === OWN_PART) deleteSlot(this.live, slot);
    else this.lengths[slot * FIELD_COUNT + ANCHORS] = 0;
    this.count(slot, 1);
    this.version++;
    if (!this.inUse(slot)) this.release(slot);
  }

  /** Returns the pages of these partitions that have own fields or anchors indexed. */
  knownIds(partitions: PartitionSet): PageId[] {
    const ids: PageId[] = [];
    for (let slot = 0; slot < this.used; slot++) {
      if (this.inUse(slot) && partitions.has(homeOf(this.ids[slot]))) ids.push(this.ids[slot]);
    }
    return ids;
  }

  liveIn(partitions: PartitionSet): SlotSet {
    const set = this.live.slice(0, this.windows);
    if (partitions.size === PARTITIONS) return set;
    for (let slot = 0; slot < this.used; slot++) if (!partitions.has(homeOf(this.ids[slot]))) deleteSlot(set, slot);
    return set;
  }

  totals(partitions: PartitionSet): CollectionTotals {
    const sum = new Float64Array(ROW);
    for (const [partition, row] of this.sums) {
      if (partitions.has(partition)) for (let i = 0; i < ROW; i++) sum[i] += row[i];
    }
    return {
      pages: sum[PAGES],
      lengths: [...sum.subarray(LENGTHS, FILLED)],
      filled: [...sum.subarray(FILLED, STEMMERS)],
      stemmers: sum.subarray(STEMMERS).reduce((bits, pages, stemmer) => (pages > 0 ? bits + 2 ** stemmer : bits), 0),
    };
  }

  private inUse(slot: number): boolean {
    return this.segmentOf(slot, OWN_PART) !== NO_SEGMENT || this.segmentOf(slot, ANCHOR_PART) !== NO_SEGMENT;
  }

  /** Adds a live page to its partition's sums, or takes it out. */
  private count(slot: number, sign: 1 | -1): void {
    if (!hasSlot(this.live, slot)) return;
    const partition = homeOf(this.ids[slot]);
    let row = this.sums.get(partition);
    if (row === undefined) this.sums.set(partition, (row = Array.from({ length: ROW }, () => 0)));
    row[PAGES] += sign;
    row[STEMMERS + this.stemmers[slot]] += sign;
    for (let field = 0; field < FIELD_COUNT; field++) {
      const length = this.lengths[slot * FIELD_COUNT + field];
      if (length === 0) continue;
      row[LENGTHS + field] += sign * length;
      row[FILLED + field] += sign;
    }
  }

  private bucketOf(id: PageId): number {
    return mixBits((id | 0) ^ mixBits((id / 2 ** 32) | 0)) & (this.buckets.length - 1);
  }

  private link(slot: number): void {
    const bucket = this.bucketOf(this.ids[slot]);
    this.links[slot] = this.buckets[bucket];
    this.buckets[bucket] = slot;
  }

  private release(slot: number): void {
    const bucket = this.bucketOf(this.ids[slot]);
    let before = this.buckets[bucket];
    if (before === slot) this.buckets[bucket] = this.links[slot];
    else {
      while (this.links[before] !== slot) before = this.links[before];
      this.links[before] = this.links[slot];
    }
    this.links[slot] = this.free;
    this.free = slot;
  }

  /** Doubles the table. It must be called only when no slot is free. */
  private grow(): void {
    const capacity = Math.max(32, 2 * this.used);
    this.ids = filled(new Float64Array(capacity), this.ids);
    this.stemmers = filled(new Uint8Array(capacity), this.stemmers);
    this.days = filled(new Int32Array(capacity), this.days);
    this.lengths = filled(new Uint32Array(capacity * FIELD_COUNT), this.lengths);
    this.live = filled(new Int32Array(capacity / 32), this.live);
    this.segments = filled(new Uint32Array(2 * capacity), this.segments);
    this.ordinals = filled(new Uint32Array(2 * capacity), this.ordinals);
    this.links = new Int32Array(capacity);
    this.buckets = new Int32Array(capacity).fill(NO_SLOT);
    for (let slot = 0; slot < this.used; slot++) this.link(slot);
  }
}

function filled<Column extends Pick<Int32Array, 'set'>>(column: Column, values: ArrayLike<number>): Column {
  column.set(values);
  return column;
}
