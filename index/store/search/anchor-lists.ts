import { bitCount } from '../../encoding/bit-set.js';
import { ANCHORS, fieldFactor } from '../../model/mod.js';
import { type PostingList, ROW } from '../postings/posting-list.js';
import type { TextKey } from '../postings/text-key.js';
import { PAST_ALL_WINDOWS, STRIDE, type WindowList } from '../postings/window-list.js';
import { CacheTable, type ReadCache } from '../segments/read-cache.js';
import { MAX_ENTRIES, NO_ENTRY, ORDINAL_BITS } from '../segments/segment.js';
import type { KeyedTerm, SegmentView, Snapshot } from './snapshot.js';
import type { Steps, WorkMeter } from './work.js';

const POSTING_WORK = 4;
const BLOCKS_PER_STEP = 64;

interface AnchorSource {
  view: SegmentView;
  list: PostingList;
}

/** Holds the live pages whose anchors have a text, in the order of the pages' own entries. */
export class AnchorList {
  static readonly EMPTY: AnchorList = new AnchorList(Int32Array.of(PAST_ALL_WINDOWS, 0, 0), new Uint32Array(0));

  constructor(
    /** These windows are numbered across the snapshot's views of own fields. */
    readonly windows: WindowList,
    /** By rank, this has pairs of the count and the length of the anchor field. */
    private readonly pairs: Uint32Array,
  ) {}

  get size(): number {
    return this.pairs.length / 2;
  }

  get bytes(): number {
    return this.windows.byteLength + this.pairs.byteLength;
  }

  frequency(rank: number, averages: number[]): number {
    return this.pairs[2 * rank] * fieldFactor(ANCHORS, this.pairs[2 * rank + 1], averages[ANCHORS]);
  }
}

/** This scratch space is lent to one join at a time. `bits` is all zeros between two joins. */
let spare: { bits: Int32Array; ranks: Int32Array; postings: Uint32Array } | undefined;

/**
 * Joins postings of anchors with their pages. Anchors are indexed in another order than pages, so their postings are
 * sorted for each search, through a bit set. A joined list is kept for the search's next round, until the index changes.
 */
export class AnchorLists {
  private readonly joined: CacheTable<TextKey, AnchorList>;
  private version = -1;

  constructor(cache: ReadCache) {
    this.joined = new CacheTable(cache, ({ bytes }) => bytes + 500);
  }

  *of(snapshot: Snapshot, term: KeyedTerm, meter: WorkMeter): Steps<AnchorList> {
    const sources = snapshot.anchors.flatMap((view) => view.termLists(term, meter).map((list) => ({ view, list })));
    const most = sources.reduce((sum, { list }) => sum + list.size, 0);
    if (most === 0) return AnchorList.EMPTY;
    if (snapshot.version > this.version) {
      this.joined.clear();
      this.version = snapshot.version;
    }
    const known = snapshot.version === this.version ? this.joined.get(term.key) : undefined;
    if (known !== undefined) {
      meter.done += POSTING_WORK * most + (snapshot.windows >> 2);
      return known;
    }
    const join = new AnchorJoin(snapshot, most);
    for (const source of sources) {
      for (let row = 0; row < source.list.endRow; row += BLOCKS_PER_STEP * ROW) {
        meter.done +=
          POSTING_WORK * join.gather(source, row, Math.min(source.list.endRow, row + BLOCKS_PER_STEP * ROW));
        if (meter.isSliceOver) yield;
      }
    }
    meter.done += snapshot.windows >> 2;
    const list = join.finish();
    return snapshot.version === this.version ? this.joined.set(term.key, list) : list;
  }
}

class AnchorJoin {
  private readonly bits: Int32Array;
  private readonly ranks: Int32Array;
  /** This has three numbers for each posting: its page's bit, its count and its length. */
  private readonly postings: Uint32Array;
  private readonly firstBits: number[];
  private size = 0;
  private windows = 0;

  constructor(snapshot: Snapshot, most: number) {
    const fits = spare !== undefined && spare.bits.length >= snapshot.windows;
    const room = snapshot.windows + (snapshot.windows >> 3);
    this.bits = fits ? spare!.bits : new Int32Array(room);
    this.ranks = fits ? spare!.ranks : new Int32Array(room);
    this.postings =
      spare !== undefined && spare.postings.length >= 3 * most ? spare.postings : new Uint32Array(4 * most);
    this.firstBits = Array.from(snapshot.byHandle, (view) => 32 * (view?.firstWindow ?? 0));
    spare = undefined;
  }

  /** Reads the blocks from one row up to another, and returns how many postings they had. */
  gather({ view, list }: AnchorSource, from: number, to: number): number {
    const { bits, postings, firstBits } = this;
    const { partners } = view;
    const lengths = view.columns.lengths[ANCHORS];
    let [read, at, windows] = [0, 3 * this.size, this.windows];
    for (let row = from; row < to; row += ROW) {
      list.withOrdinals(row);
      const block = list.withCounts(row);
      for (let i = 0; i < block.size; i++) {
        const ordinal = block.ordinals[i];
        const page = ordinal < view.size ? partners[ordinal] : NO_ENTRY;
        if (page === NO_ENTRY) continue;
        const bit = firstBits[page >> ORDINAL_BITS] + (page & (MAX_ENTRIES - 1));
        const before = bits[bit >> 5];
        windows += Math.clz32(before) >> 5;
        bits[bit >> 5] = before | (1 << (bit & 31));
        postings[at++] = bit;
        postings[at++] = block.count(ANCHORS, i);
        postings[at++] = lengths[ordinal];
      }
      read += block.size;
    }
    this.size = at / 3;
    this.windows = windows;
    return read;
  }

  finish(): AnchorList {
    const { bits, ranks, postings, size } = this;
    const list = new Int32Array(STRIDE * (this.windows + 1));
    const end = list.length - STRIDE;
    for (let window = 0, at = 0, rank = 0; at < end; window++) {
      if (bits[window] === 0) continue;
      list[at++] = window;
      list[at++] = bits[window];
      list[at++] = ranks[window] = rank;
      rank += bitCount(bits[window]);
    }
    list.set([PAST_ALL_WINDOWS, 0, size], end);
    const pairs = new Uint32Array(2 * size);
    for (let at = 0; at < 3 * size; at += 3) {
      const bit = postings[at];
      const rank = ranks[bit >> 5] + bitCount(bits[bit >> 5] & (((1 << (bit & 31)) - 1) | 0));
      pairs[2 * rank] = postings[at + 1];
      pairs[2 * rank + 1] = postings[at + 2];
    }
    for (let at = 0; at < end; at += STRIDE) bits[list[at]] = 0;
    spare = { bits, ranks, postings };
    return new AnchorList(list, pairs);
  }
}
