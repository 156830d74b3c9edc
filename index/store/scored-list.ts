import { ANCHORS, BODY, FIELD_COUNT, fieldFactor, impact, REST, scoredCount } from '../model/mod.js';
import type { PageTable } from './page-table.js';
import { AS_TERM, type PostingCursor } from './posting.js';
import { addSlot, bitCount, hasSlot, lowestBit, type SlotSet } from './slot-set.js';

/** A block holds a word's pages in one window of 32 slots, as these four numbers in `ScoredList.blocks`. */
export const WINDOW = 0;
export const BITS = 1;
/** This number says where the block's pages start in `impacts`. */
export const START = 2;
export const MAX = 3;
export const BLOCK = 4;

/** Holds a word's impacts in the live pages, by rising slot. Each impact covers both own fields and anchors. */
export class ScoredList {
  static readonly EMPTY: ScoredList = new ScoredList(new Int32Array(0), new Uint16Array(0));

  constructor(
    readonly blocks: Int32Array,
    readonly impacts: Uint16Array,
    /** For each block, this has the bits of the pages that have the term only in their rest, if any page does. */
    private readonly restOnly?: Int32Array,
  ) {}

  get size(): number {
    return this.impacts.length;
  }

  get bytes(): number {
    return this.blocks.byteLength + this.impacts.byteLength + (this.restOnly?.byteLength ?? 0);
  }

  /** Returns 0 if the page lacks the word. */
  impactOf(slot: number): number {
    const { blocks } = this;
    for (let low = 0, high = blocks.length / BLOCK; low < high;) {
      const middle = (low + high) >>> 1;
      const block = middle * BLOCK;
      if (blocks[block + WINDOW] < slot >> 5) low = middle + 1;
      else if (blocks[block + WINDOW] > slot >> 5) high = middle;
      else {
        const bit = 1 << (slot & 31);
        if ((blocks[block + BITS] & bit) === 0) return 0;
        return this.impacts[blocks[block + START] + bitCount(blocks[block + BITS] & ~-bit)];
      }
    }
    return 0;
  }

  countIn(set: SlotSet): number {
    const { blocks } = this;
    let count = 0;
    for (let at = 0; at < blocks.length; at += BLOCK) count += bitCount(blocks[at + BITS] & set[blocks[at + WINDOW]]);
    return count;
  }

  countRestOnlyIn(set: SlotSet): number {
    const { blocks, restOnly } = this;
    return restOnly?.reduce((count, bits, i) => count + bitCount(bits & set[blocks[i * BLOCK + WINDOW]]), 0) ?? 0;
  }

  addTo(set: SlotSet): void {
    const { blocks } = this;
    for (let at = 0; at < blocks.length; at += BLOCK) set[blocks[at + WINDOW]] |= blocks[at + BITS];
  }

  forEach(visit: (slot: number, index: number, isRestOnly: boolean) => void): void {
    const { blocks } = this;
    for (let at = 0, index = 0; at < blocks.length; at += BLOCK) {
      const restOnly = this.restOnly?.[at / BLOCK] ?? 0;
      for (let bits = blocks[at + BITS]; bits !== 0; bits &= bits - 1)
        visit(32 * blocks[at + WINDOW] + lowestBit(bits), index++, (restOnly & bits & -bits) !== 0);
    }
  }
}

/** A list's source is one segment's postings of a term, with the page table's slot for each ordinal. */
export interface ListSource {
  postings: PostingCursor;
  slots: Int32Array;
}

/** Builds scored lists by accumulating postings by slot. Its scratch arrays are all zeros between two lists. */
export class ScoredListBuilder {
  private sums = new Float64Array(0);
  private seen: SlotSet = new Int32Array(0);
  /** These two sets have the pages with a posting in the rest alone, and those with a posting of anchors. */
  private inRestAlone: SlotSet = new Int32Array(0);
  private inAnchors: SlotSet = new Int32Array(0);
  private hasRestOnly = false;
  private firstWindow = 0;
  private lastWindow = 0;

  constructor(private readonly table: PageTable) {}

  /** If `within` names a field, only pages that have the word there are listed, and their anchors are left out. */
  build(sources: ListSource[], stemmers: number, averages: number[], within?: number): ScoredList {
    if (sources.length === 0) return ScoredList.EMPTY;
    const required = within === undefined ? 0 : 1 << within;
    this.begin();
    try {
      for (const source of sources) this.gather(source, stemmers, averages, required);
    } catch (error) {
      this.drain(true);
      throw error;
    }
    return this.drain(true);
  }

  /** Joins lists that share no page, such as those of one word's stems in different languages. */
  join(lists: ScoredList[]): ScoredList {
    this.begin();
    const { sums, seen } = this;
    for (const list of lists) {
      list.forEach((slot, index) => (sums[slot] = list.impacts[index]));
      list.addTo(seen);
    }
    [this.firstWindow, this.lastWindow] = [0, seen.length - 1];
    return this.drain(false);
  }

  private begin(): void {
    const capacity = this.table.ids.length;
    if (this.sums.length < capacity) {
      this.sums = new Float64Array(capacity);
      this.seen = new Int32Array(capacity / 32);
      this.inRestAlone = new Int32Array(capacity / 32);
      this.inAnchors = new Int32Array(capacity / 32);
    }
    this.hasRestOnly = false;
    this.firstWindow = this.seen.length;
    this.lastWindow = -1;
  }

  private gather({ postings, slots }: ListSource, stemmers: number, averages: number[], required: number): void {
    const { sums, seen } = this;
    const { live, lengths, stemmers: pageStemmers } = this.table;
    const { counts } = postings;
    while (postings.next()) {
      const slot = slots[postings.ordinal];
      if (slot < 0 || !(postings.roles & AS_TERM) || !hasSlot(live, slot)) continue;
      if (!((stemmers >>> pageStemmers[slot]) & 1) || (postings.fields & required) !== required) continue;
      let x = 0;
      if (postings.fields === 1 << BODY) {
        x = counts[BODY] * fieldFactor(BODY, lengths[slot * FIELD_COUNT + BODY], averages[BODY]);
      } else {
        for (let bits = postings.fields; bits !== 0; bits &= bits - 1) {
          const field = lowestBit(bits);
          const factor = fieldFactor(field, lengths[slot * FIELD_COUNT + field], averages[field]);
          x += scoredCount(field, counts[field]) * factor;
        }
        if (postings.fields === 1 << ANCHORS) addSlot(this.inAnchors, slot);
        if (postings.fields === 1 << REST) {
          addSlot(this.inRestAlone, slot);
          this.hasRestOnly = true;
        }
      }
      // Either part may come first, because anchors are the last field and a + b equals b + a even in floats.
      sums[slot] += x;
      addSlot(seen, slot);
      if (slot >> 5 < this.firstWindow) this.firstWindow = slot >> 5;
      if (slot >> 5 > this.lastWindow) this.lastWindow = slot >> 5;
    }
  }

  /** Makes the list and clears the scratch arrays. `sums` holds weighted frequencies if `saturate`, or else impacts. */
  private drain(saturate: boolean): ScoredList {
    const { sums, seen, inRestAlone, inAnchors, firstWindow, lastWindow } = this;
    let windows = 0;
    let pages = 0;
    for (let window = firstWindow; window <= lastWindow; window++) {
      if (seen[window] === 0) continue;
      windows++;
      pages += bitCount(seen[window]);
    }
    if (pages === 0) return ScoredList.EMPTY;
    const restOnly = this.hasRestOnly ? new Int32Array(windows) : undefined;
    const list = new ScoredList(new Int32Array(windows * BLOCK), new Uint16Array(pages), restOnly);
    for (let window = firstWindow, at = 0, index = 0; window <= lastWindow; window++) {
      if (seen[window] === 0) continue;
      list.blocks[at + WINDOW] = window;
      list.blocks[at + BITS] = seen[window];
      list.blocks[at + START] = index;
      let max = 0;
      for (let bits = seen[window]; bits !== 0; bits &= bits - 1, index++) {
        const slot = 32 * window + lowestBit(bits);
        list.impacts[index] = saturate ? impact(sums[slot]) : sums[slot];
        max = Math.max(max, list.impacts[index]);
        sums[slot] = 0;
      }
      list.blocks[at + MAX] = max;
      if (restOnly) restOnly[at / BLOCK] = inRestAlone[window] & ~inAnchors[window];
      seen[window] = inRestAlone[window] = inAnchors[window] = 0;
      at += BLOCK;
    }
    return list;
  }
}
