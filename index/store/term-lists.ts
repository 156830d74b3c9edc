import { LRUCache } from 'lru-cache';
import { hashString } from '../model/hash.js';
import { PartitionSet } from '../model/partition.js';
import { ANY_STEMMER, type Term } from '../model/query.js';
import { averageLengths, type CollectionTotals } from '../model/scoring.js';
import type { ImpactList, Statistics } from '../model/shard.js';
import type { PageTable } from './page-table.js';
import { type ListSource, ScoredList, ScoredListBuilder } from './scored-list.js';
import type { Segment } from './segment.js';
import type { SlotSet } from './slot-set.js';

/** A cached value's objects and arrays take about this many bytes beyond their contents. */
const OVERHEAD_BYTES = 640;
const MAX_FREQUENCIES = 10_000;

/** A cached value is valid for only one version of the page table. */
type ListCacheEntry = { version: number; bytes: number } & (
  | { kind: 'scope'; scope: PartitionScope }
  | { kind: 'list'; averages: number[]; list: ScoredList }
  | { kind: 'sorted'; averages: number[]; sorted: ImpactList }
);

/** A scope is the set of live pages of some partitions. */
interface PartitionScope {
  /** The serial number is unique, and a write leads to a new one, so it can be part of a cache key. */
  serial: number;
  slots: SlotSet;
  totals?: CollectionTotals;
}

interface TermFrequency {
  pages: number;
  restOnly: number;
}

/** Turns terms into scored lists, and caches them. After a write they are decoded again, from cached chunks. */
export class TermLists {
  private readonly builder: ScoredListBuilder;
  private readonly cache: LRUCache<string, ListCacheEntry>;
  /** Document frequencies are cached by scope and term, so a term's list may be evicted once its word's is joined. */
  private readonly frequencies = new LRUCache<string, TermFrequency>({ max: MAX_FREQUENCIES });
  private scopes = 0;
  /** Statistics are asked for before the query brings its averages, so lists are built with the last ones used. */
  private lastAverages: number[] | undefined;

  constructor(
    private readonly table: PageTable,
    private readonly segments: ReadonlyMap<number, Segment>,
    cacheBytes: number,
  ) {
    this.builder = new ScoredListBuilder(table);
    this.cache = new LRUCache({
      maxSize: cacheBytes,
      sizeCalculation: ({ bytes }, key) => OVERHEAD_BYTES + 2 * key.length + bytes,
    });
  }

  /** Returns the live pages of these partitions. Do not change the set: it is cached. */
  liveIn(partitions: PartitionSet): SlotSet {
    return this.scope(partitions).slots;
  }

  statistics(partitions: PartitionSet, terms: Term[]): Statistics {
    const scope = this.scope(partitions);
    const totals = (scope.totals ??= this.table.totals(partitions));
    const averages = this.lastAverages ?? averageLengths(totals);
    const counted = terms.map((term) => this.frequency(term, scope, averages));
    return {
      totals: { ...totals, lengths: [...totals.lengths], filled: [...totals.filled] },
      frequencies: counted.map(({ pages }) => pages),
      restOnly: counted.map(({ restOnly }) => restOnly),
    };
  }

  /** Lists the pages that have one of a word's terms. If `field` is given, the impacts are not valid for scoring. */
  ofWord(terms: Term[], averages: number[], field?: number): ScoredList {
    if (this.lastAverages === undefined || !sameNumbers(this.lastAverages, averages)) this.lastAverages = [...averages];
    const known = this.cachedList(listKey(terms, field), averages);
    if (known !== undefined) return known;
    const lists = terms.map((term) => this.list(term, this.lastAverages!, field)).filter(({ size }) => size > 0);
    if (lists.length <= 1) return lists.at(0) ?? ScoredList.EMPTY;
    for (const term of terms) this.cache.delete(listKey([term], field));
    return this.cacheList(listKey(terms, field), this.lastAverages, this.builder.join(lists));
  }

  sorted(term: Term, averages: number[]): ImpactList {
    const key = `sorted ${keyOf(term)}`;
    const cached = this.current(key);
    if (cached?.kind === 'sorted' && sameNumbers(cached.averages, averages)) return cached.sorted;
    const sorted = sortByImpact(this.ofWord([term], averages), this.table.ids);
    const bytes = sorted.ids.byteLength + sorted.impacts.byteLength;
    this.cache.set(key, { kind: 'sorted', version: this.table.version, bytes, averages: [...averages], sorted });
    return sorted;
  }

  /** Builds a list without caching it. This suits a pass over all terms, which would only churn the cache. */
  uncached(sources: ListSource[], averages: number[]): ScoredList {
    return this.builder.build(sources, ANY_STEMMER, averages);
  }

  private scope(partitions: PartitionSet): PartitionScope {
    const key = partitions.equals(PartitionSet.ALL) ? 'scope' : `scope ${partitions.encode().join()}`;
    const cached = this.current(key);
    if (cached?.kind === 'scope') return cached.scope;
    const scope = { serial: this.scopes++, slots: this.table.liveIn(partitions) };
    this.cache.set(key, { kind: 'scope', version: this.table.version, bytes: scope.slots.byteLength, scope });
    return scope;
  }

  private frequency(term: Term, { serial, slots }: PartitionScope, averages: number[]): TermFrequency {
    const key = `${serial} ${keyOf(term)}`;
    const known = this.frequencies.get(key);
    if (known !== undefined) return known;
    const list = this.list(term, averages);
    const frequency = { pages: list.countIn(slots), restOnly: list.countRestOnlyIn(slots) };
    this.frequencies.set(key, frequency);
    return frequency;
  }

  private list(term: Term, averages: number[], field?: number): ScoredList {
    const key = listKey([term], field);
    const known = this.cachedList(key, averages);
    if (known !== undefined) return known;
    const sources: ListSource[] = [];
    const hash = hashString(term.text);
    for (const { reader, slots } of this.segments.values()) {
      const postings = reader.find(term.text, hash);
      if (postings !== undefined) sources.push({ postings, slots });
    }
    return this.cacheList(key, averages, this.builder.build(sources, term.stemmers, averages, field));
  }

  private cachedList(key: string, averages: number[]): ScoredList | undefined {
    const cached = this.current(key);
    return cached?.kind === 'list' && sameNumbers(cached.averages, averages) ? cached.list : undefined;
  }

  private cacheList(key: string, averages: number[], list: ScoredList): ScoredList {
    this.cache.set(key, { kind: 'list', version: this.table.version, bytes: list.bytes, averages, list });
    return list;
  }

  private current(key: string): ListCacheEntry | undefined {
    const cached = this.cache.get(key);
    return cached?.version === this.table.version ? cached : undefined;
  }
}

/** The key includes the text's length, so that joined keys are unambiguous. */
function keyOf({ text, stemmers }: Term): string {
  return `${stemmers | 0} ${text.length} ${text}`;
}

function listKey(terms: Term[], field: number | undefined): string {
  return terms.reduce((joined, term) => joined + keyOf(term), field === undefined ? 'list ' : `in ${field} `);
}

function sameNumbers(a: number[], b: number[]): boolean {
  return a === b || a.every((value, i) => value === b[i]);
}

function sortByImpact(list: ScoredList, idsBySlot: Float64Array): ImpactList {
  // Typed arrays sort quickly only as plain numbers: first by impact with the slot packed in, then each tie by id.
  const ids = new Float64Array(list.size);
  list.forEach((slot, index) => (ids[index] = list.impacts[index] * 2 ** 32 + slot));
  ids.sort().reverse();
  const impacts = new Uint16Array(list.size);
  for (let i = 0; i < ids.length; i++) {
    impacts[i] = ids[i] / 2 ** 32;
    ids[i] = idsBySlot[ids[i] >>> 0];
  }
  for (let start = 0, end = 1; start < ids.length; start = end++) {
    while (end < ids.length && impacts[end] === impacts[start]) end++;
    if (end - start > 1) ids.subarray(start, end).sort();
  }
  return { ids, impacts };
}
