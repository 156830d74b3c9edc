import { ANCHORS, fieldFactor, impact, type Term } from '../../model/mod.js';
import type { PostingBlock } from '../postings/posting-block.js';
import { FIRST, type PostingList } from '../postings/posting-list.js';
import { MAX_ENTRIES, NO_ENTRY, ORDINAL_BITS } from '../segments/segment.js';
import { keyed, type KeyedTerm, type SegmentView, type Snapshot } from './snapshot.js';
import { READ_WORK, type WorkMeter } from './work.js';

const SEEK_WORK = 25;

/** This says where a posting lies. */
interface PostingPlace {
  list: PostingList;
  row: number;
  index: number;
}

/**
 * Gives random access to one word's postings, through the skip data. `moveTo` chooses the page that the other methods
 * speak of. Pages are quickest in the order of their entries.
 */
export class WordReader {
  private readonly terms: KeyedTerm[];
  /** For each term, this has its lists in each segment that was read so far, by handle. */
  private readonly lists: PostingList[][][];
  private view: SegmentView | undefined;
  private ordinal = -1;
  private term = -1;
  private own: PostingPlace | undefined;
  private readonly decoded: (number[] | undefined)[] = [];

  constructor(
    private readonly snapshot: Snapshot,
    terms: Term[],
    private readonly meter: WorkMeter,
  ) {
    this.terms = terms.map(keyed);
    this.lists = terms.map(() => []);
  }

  moveTo(view: SegmentView, ordinal: number): this {
    if (view === this.view && ordinal === this.ordinal) return this;
    const stemmer = view.columns.stemmers[ordinal];
    const before = this.own;
    this.view = view;
    this.ordinal = ordinal;
    this.term = this.terms.findIndex(({ stemmers }) => (stemmers >>> stemmer) & 1);
    this.own = this.seek(view, ordinal);
    this.decoded.length = 0;
    if (this.own !== undefined && (this.own.list !== before?.list || this.own.row !== before.row))
      this.meter.done += READ_WORK;
    return this;
  }

  count(field: number): number {
    const place = field === ANCHORS ? this.inAnchors() : this.own;
    return place === undefined ? 0 : countsAt(place).count(field, place.index);
  }

  positions(field: number): number[] {
    const { own, decoded } = this;
    if (decoded[field] === undefined) {
      decoded[field] = own?.list.positions(own.row, own.index, field) ?? [];
      this.meter.done += SEEK_WORK + 2 * decoded[field].length;
    }
    return decoded[field];
  }

  get isPresent(): boolean {
    return this.own !== undefined || this.inAnchors() !== undefined;
  }

  /** Returns 0 if the page lacks the word. */
  impact(averages: number[]): number {
    const { own, view, ordinal } = this;
    const anchors = this.inAnchors();
    if (own === undefined && anchors === undefined) return 0;
    let sum = own === undefined ? 0 : countsAt(own).frequency(own.index, ordinal, view!.columns, averages);
    if (anchors !== undefined) {
      const factor = fieldFactor(ANCHORS, anchorLength(this.snapshot, view!, ordinal), averages[ANCHORS]);
      sum += countsAt(anchors).count(ANCHORS, anchors.index) * factor;
    }
    return impact(sum);
  }

  private inAnchors(): PostingPlace | undefined {
    const partner = this.view!.partners[this.ordinal];
    if (partner === NO_ENTRY) return undefined;
    this.meter.done += READ_WORK >> 3;
    return this.seek(this.snapshot.byHandle[partner >> ORDINAL_BITS], partner % MAX_ENTRIES);
  }

  private seek(view: SegmentView, ordinal: number): PostingPlace | undefined {
    this.meter.done += SEEK_WORK;
    if (this.term === -1) return undefined;
    const lists = (this.lists[this.term][view.segment.handle] ??= view.termLists(this.terms[this.term], this.meter));
    for (const list of lists) {
      const row = list.rowOf(ordinal);
      if (row === list.endRow || list.skips[row + FIRST] > ordinal) continue;
      const { ordinals, size } = list.withOrdinals(row);
      let index = 0;
      for (let high = size - 1; index < high;) {
        const middle = (index + high) >> 1;
        if (ordinals[middle] < ordinal) index = middle + 1;
        else high = middle;
      }
      if (ordinals[index] === ordinal) return { list, row, index };
    }
    return undefined;
  }
}

function countsAt({ list, row }: PostingPlace): PostingBlock {
  return list.withCounts(row);
}

export function anchorLength(snapshot: Snapshot, view: SegmentView, ordinal: number): number {
  const partner = view.partners[ordinal];
  if (partner === NO_ENTRY) return 0;
  return snapshot.byHandle[partner >> ORDINAL_BITS].columns.lengths[ANCHORS][partner % MAX_ENTRIES];
}
