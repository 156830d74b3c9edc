import { type PageId, PartitionSet, termPartition } from '../model/partition.js';
import { type Term, termKey } from '../model/query.js';
import type { Asynchronous, ImpactList, Statistics, TermSource } from '../model/shard.js';
import { packEntry } from './postings/packed-entry.js';
import { ANCHOR_PART, OWN_PART } from './postings/posting.js';
import { findPages, readWords } from './search/page-requests.js';
import { sortByImpact } from './search/term-postings.js';
import { type IndexRequest, SearchedIndex } from './searched-index.js';
import type { IndexOptions, IndexStore } from './segments/index-store.js';
import { CacheTable } from './segments/read-cache.js';
import { readSlice } from './slices.js';

/** Opens the index of a node's term partitions, as of its last flush. */
export function openTermIndex(store: IndexStore, options: IndexOptions = {}): Promise<TermIndex> {
  return new TermIndex(store, false, options).load();
}

/** A term index takes the slices that `slicePage` and `sliceAnchors` make. It counts even pages with no term in it. */
export class TermIndex extends SearchedIndex implements TermSource {
  /** This gives the same answers as the methods below, and lets other work run while it is at a long request. */
  readonly shard: Asynchronous<TermSource> = {
    statistics: (terms) => this.inSlices(this.statisticsRequest(PartitionSet.ALL, terms)),
    sorted: (...question) => this.inSlices(this.sortedRequest(...question)),
    probe: (...question) => this.inSlices(probeRequest(...question)),
  };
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
    return this.atOnce(this.sortedRequest(term, averages));
  }

  probe(term: Term, averages: number[], ids: ArrayLike<PageId>): Uint16Array {
    return this.atOnce(probeRequest(term, averages, ids));
  }

  private sortedRequest(term: Term, averages: number[]): IndexRequest<ImpactList> {
    const { anchorLists, sortedLists } = this;
    const { version } = this.table;
    if (version !== this.sortedVersion) sortedLists.clear();
    this.sortedVersion = version;
    const key = `${version} ${averages.join()} ${termKey(term)}`;
    return function* (snapshot, meter) {
      const known = sortedLists.get(key);
      if (known !== undefined) return known;
      const source = { snapshot, anchorLists, scopes: snapshot.scopes(PartitionSet.ALL) };
      return sortedLists.set(key, yield* sortByImpact(source, term, averages, meter));
    };
  }
}

function probeRequest(term: Term, averages: number[], ids: ArrayLike<PageId>): IndexRequest<Uint16Array> {
  return function* (snapshot, meter) {
    const impacts = new Uint16Array(ids.length);
    const pages = findPages(snapshot, ids);
    yield* readWords(snapshot, pages, [[term]], meter, (word, index) => (impacts[index] = word.impact(averages)));
    return impacts;
  };
}
