import { type ImpactList, type PageId, PartitionSet, type Statistics, type Term, termPartition } from '../model/mod.js';
import type { IndexOptions, IndexStore, TermIndex } from './indexes.js';
import { NO_SLOT } from './page-table.js';
import { SegmentSet } from './segment-set.js';
import { ANCHOR_PART, OWN_PART } from './segment.js';
import { readSlice } from './slices.js';

/** Opens the index of a node's term partitions, as of its last flush. */
export function openTermIndex(store: IndexStore, options: IndexOptions = {}): Promise<TermIndex> {
  return new SegmentedTermIndex(store, options).load();
}

class SegmentedTermIndex extends SegmentSet implements TermIndex {
  protected readonly positional = false;
  private retained = PartitionSet.ALL;

  put(id: PageId, slice: Uint8Array): void {
    const content = readSlice(slice, OWN_PART);
    this.putPart({ id, part: OWN_PART, stemmer: content.stemmer, day: 0, lengths: content.lengths }, content);
  }

  putAnchors(id: PageId, slice: Uint8Array): void {
    this.putAnchorPart(id, readSlice(slice, ANCHOR_PART));
  }

  retain(termPartitions: PartitionSet): void {
    this.retained = termPartitions;
  }

  statistics(terms: Term[]): Statistics {
    return this.lists.statistics(PartitionSet.ALL, terms);
  }

  sorted(term: Term, averages: number[]): ImpactList {
    return this.lists.sorted(term, averages);
  }

  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array {
    const list = this.lists.ofWord([term], averages);
    const impacts = new Uint16Array(ids.length);
    for (let i = 0; i < ids.length; i++) {
      const slot = this.table.slotOf(ids[i]);
      if (slot !== NO_SLOT) impacts[i] = list.impactOf(slot);
    }
    return impacts;
  }

  protected keeps(text: string): boolean {
    return this.retained.has(termPartition(text));
  }
}
