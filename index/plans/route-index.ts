import { PARTITIONS, PartitionSet, termPartition } from '../partition.js';
import type { Term } from '../query/query.js';
import { averageLengths, sumTotals, type Totals } from '../scoring.js';
import type { IndexStore } from '../store/indexes.js';
import { pack, unpack, Unpacker } from './packing.js';
import { rescaleCeiling, type Route, type Routes, type RouteShard } from './route-shard.js';
import { findEntries, packHeader, readSlice, unpackHeader, type SliceHeader } from './route-summary.js';

/** For some term partitions: which homes have each term, in how many pages, and how well those can score. */
export interface RouteIndex extends RouteShard {
  /** Replaces all that a home had said. Rejects with a RangeError for a malformed slice, and then changes nothing. */
  put(home: number, slice: Uint8Array): Promise<void>;
  /** The sum over the homes that have reported. */
  totals(): Totals;
  /** The homes whose last slice did not cover all these term partitions. */
  unreported(termPartitions: PartitionSet): PartitionSet;
}

/** The store's keys are (HEADER, home) and (BLOCK, term partition, home). */
const HEADER = 0;
const BLOCK = 1;

export async function openRouteIndex(store: IndexStore): Promise<RouteIndex> {
  const rows = await store.iterator({ gte: Buffer.of(HEADER), lt: Buffer.of(BLOCK) }).all();
  return new StoredRouteIndex(store, new Map(rows.map(([key, value]) => [key[1], unpack(value, unpackHeader)])));
}

class StoredRouteIndex implements RouteIndex {
  private writing: Promise<unknown> = Promise.resolve();
  private sum: Totals | undefined;
  /** For each home written since the index was opened, this has the term partitions in which it has a block. */
  private readonly filled = new Map<number, PartitionSet>();

  constructor(
    private readonly store: IndexStore,
    private readonly headers: Map<number, SliceHeader>,
  ) {}

  put(home: number, slice: Uint8Array): Promise<void> {
    // One at a time, since each write deletes what the header before it lists.
    const written = this.writing.then(() => this.write(home, slice));
    this.writing = written.catch(() => undefined);
    return written;
  }

  totals(): Totals {
    return (this.sum ??= sumTotals([...this.headers.values()].map((header) => header.totals)));
  }

  unreported(termPartitions: PartitionSet): PartitionSet {
    return PartitionSet.where((home) => !this.headers.get(home)?.termPartitions.contains(termPartitions));
  }

  async routes(terms: Term[]): Promise<Routes> {
    const totals = this.totals();
    const averages = averageLengths(totals);
    const partitions = terms.map((term) => termPartition(term.text));
    const touched = PartitionSet.of(partitions);
    const unreported = this.unreported(touched);
    const routes: Route[] = [];
    for (const partition of touched) {
      const range = { gte: Buffer.of(BLOCK, partition, 0), lte: Buffer.of(BLOCK, partition, PARTITIONS - 1) };
      const rows = await this.store.iterator(range).all();
      terms.forEach((term, i) => {
        if (partitions[i] === partition) routes[i] = routeOf(term, rows, averages);
      });
    }
    return { totals, routes, unreported };
  }

  private async write(home: number, slice: Uint8Array): Promise<void> {
    if (!Number.isInteger(home) || home < 0 || home >= PARTITIONS) throw new RangeError(`no partition ${home}`);
    const { header, blocks } = readSlice(slice);
    const batch = this.store.batch();
    for (const partition of this.filled.get(home) ?? this.headers.get(home)?.termPartitions ?? []) {
      if (!blocks.has(partition)) batch.del(Buffer.of(BLOCK, partition, home));
    }
    // A block carries its averages, so a read during a write cannot pair it with the wrong ones.
    const averages = Buffer.from(header.averages);
    for (const [partition, block] of blocks) {
      batch.put(Buffer.of(BLOCK, partition, home), Buffer.concat([averages, block]));
    }
    batch.put(Buffer.of(HEADER, home), Buffer.from(pack((packer) => packHeader(packer, header))));
    await batch.write();
    this.headers.set(home, header);
    this.filled.set(home, PartitionSet.of(blocks.keys()));
    this.sum = undefined;
  }
}

function routeOf(term: Term, rows: [Buffer, Buffer][], averages: number[]): Route {
  const text = Buffer.from(term.text);
  const homes: number[] = [];
  const ceilings: number[] = [];
  let frequency = 0;
  for (const [key, value] of rows) {
    const block = new Unpacker(value);
    const madeUnder = block.averages();
    let ceiling = 0;
    for (const entry of findEntries(block, text)) {
      if (((term.stemmers >>> entry.stemmer) & 1) === 0) continue;
      frequency += entry.frequency;
      ceiling = Math.max(ceiling, entry.ceiling);
    }
    if (ceiling === 0) continue;
    homes.push(key[2]);
    ceilings.push(rescaleCeiling(ceiling, madeUnder, averages));
  }
  return { frequency, homes: PartitionSet.of(homes), ceilings: Uint8Array.from(ceilings) };
}
