import { type PageId, PartitionSet, termPartition } from '../model/partition.js';
import { type Term, termKey } from '../model/query.js';
import type { ImpactList, Statistics, TermSource } from '../model/shard.js';
import { packEntry } from './postings/packed-entry.js';
import { ANCHOR_PART, OWN_PART } from './postings/posting.js';
import { findPages } from './search/page-requests.js';
import { sortByImpact, visitPostings } from './search/term-postings.js';
import { WordReader } from './search/word-reader.js';
import { WorkMeter } from './search/work.js';
import { SearchedIndex } from './searched-index.js';
import type { IndexOptions, IndexStore } from './segments/index-store.js';
import { CacheTable } from './segments/read-cache.js';
import { readSlice } from './slices.js';

/** Opens the index of a node's term partitions, as of its last flush. */
export function openTermIndex(store: IndexStore, options: IndexOptions = {}): Promise<TermIndex> {
  return new TermIndex(store, false, options).load();
}

/** A term index takes the slices that `slicePage` and `sliceAnchors` make. It counts even pages with no term in it. */
export class TermIndex extends SearchedIndex implements TermSource {
  /** A sorted list serves all the rounds of a search, and is valid for one version of the index. */
  private readonly sortedLists = new CacheTable<string, ImpactList>(
    this.storage.cache,
    ({ ids }) => 500 + 10 * ids.length,
  );
  private sortedVersion = -1;

  /** Throws a RangeError for a malformed slice, and then changes nothing. */
  put(id: PageId, slice: Uint8Array): void {
    this.putPart(id, OWN_PART, packEntry(readSlice(slice, OWN_PART)));
  }

  putAnchors(id: PageId, slice: Uint8Array): void {
    this.putAnchorPart(id, readSlice(slice, ANCHOR_PART));
  }

  /** Lets later flushes and merges drop the terms of all other partitions. */
  retain(termPartitions: PartitionSet): void {
    this.keeps = (text) => termPartitions.has(termPartition(text));
  }

  statistics(terms: Term[]): Statistics {
    return this.atOnce(this.statisticsRequest(PartitionSet.ALL, terms));
  }

  sorted(term: Term, averages: number[]): ImpactList {
    const { snapshot, anchorLists, sortedLists } = this;
    if (snapshot.version !== this.sortedVersion) sortedLists.clear();
    this.sortedVersion = snapshot.version;
    const key = `${averages.join()} ${termKey(term)}`;
    const known = sortedLists.get(key);
    if (known !== undefined) return known;
    const [ids, impacts]: number[][] = [[], []];
    const source = { snapshot, anchorLists, scopes: snapshot.scopes(PartitionSet.ALL) };
    visitPostings(source, term, averages, new WorkMeter(Infinity), ({ columns }, ordinal, impact) => {
      ids.push(columns.ids[ordinal]);
      impacts.push(impact);
    });
    return sortedLists.set(key, sortByImpact(ids, impacts));
  }

  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array {
    const { snapshot } = this;
    const reader = new WordReader(snapshot, [term], new WorkMeter(Infinity));
    const impacts = new Uint16Array(ids.length);
    for (const { view, ordinal, index } of findPages(snapshot, ids)) {
      impacts[index] = reader.moveTo(view, ordinal).impact(averages);
    }
    return impacts;
  }
}
