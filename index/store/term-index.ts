import { type PageId, PartitionSet, termPartition } from '../model/partition.js';
import type { Term } from '../model/query.js';
import type { ImpactList, Statistics, TermSource } from '../model/shard.js';
import type { IndexOptions, IndexStore } from './index-store.js';
import { NO_SLOT } from './page-table.js';
import { SegmentSet } from './segment-set.js';
import { ANCHOR_PART, OWN_PART } from './segment.js';
import { readSlice } from './slices.js';

/** Opens the index of a node's term partitions, as of its last flush. */
export function openTermIndex(store: IndexStore, options: IndexOptions = {}): Promise<TermIndex> {
  return new TermIndex(store, options).load();
}

/** A term index takes the slices that `slicePage` and `sliceAnchors` make. It counts even pages with no term in it. */
export class TermIndex extends SegmentSet implements TermSource {
  protected readonly positional = false;

  /** Throws a RangeError for a malformed slice, and then changes nothing. */
  put(id: PageId, slice: Uint8Array): void {
    const content = readSlice(slice, OWN_PART);
    this.putPart({ id, part: OWN_PART, stemmer: content.stemmer, day: 0, lengths: content.lengths }, content);
  }

  putAnchors(id: PageId, slice: Uint8Array): void {
    this.putAnchorPart(id, readSlice(slice, ANCHOR_PART));
  }

  /** Lets later flushes and merges drop the terms of all other partitions. */
  retain(termPartitions: PartitionSet): void {
    this.keeps = (text) => termPartitions.has(termPartition(text));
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
}
