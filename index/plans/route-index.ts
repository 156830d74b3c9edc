import { Mutex } from 'async-mutex';
import { pack, unpack, Unpacker } from '../encoding/packing.js';
import { PARTITIONS, PartitionSet, termPartition } from '../model/partition.js';
import type { Term } from '../model/query.js';
import { averageLengths, type CollectionTotals, sumTotals } from '../model/scoring.js';
import type { IndexStore } from '../store/mod.js';
import { rescaleCeiling, type RouteShard, type TermHomes, type TermRoutes } from './route-shard.js';
import { findEntries, packHeader, readRouteSlice, type SliceHeader, unpackHeader } from './route-summary.js';

/** The store's keys are (HEADER, home) and (BLOCK, term partition, home). */
const HEADER = 0;
const BLOCK = 1;

export async function openRouteIndex(store: IndexStore): Promise<RouteIndex> {
  const rows = await store.iterator({ gte: Buffer.of(HEADER), lt: Buffer.of(BLOCK) }).all();
  return new RouteIndex(store, new Map(rows.map(([key, value]) => [key[1], unpack(value, unpackHeader)])));
}

/** For each term of some term partitions, this knows which homes have it, how often, and its highest impact there. */
export class RouteIndex implements RouteShard {
  /** Writes run one at a time, since each deletes the blocks that the one before it wrote. */
  private readonly writing = new Mutex();
  private sum: CollectionTotals | undefined;
  /** For each home written since the index was opened, this has the term partitions in which it has a block. */
  private readonly filled = new Map<number, PartitionSet>();

  constructor(
    private readonly store: IndexStore,
    private readonly headers: Map<number, SliceHeader>,
  ) {}

  /** Replaces all that a home had reported. A malformed slice changes nothing, and is rejected with a RangeError. */
  put(home: number, slice: Uint8Array): Promise<void> {
    return this.writing.runExclusive(() => this.write(home, slice));
  }

  /** Returns the sum of the totals of the homes that have reported. */
  totals(): CollectionTotals {
    return (this.sum ??= sumTotals([...this.headers.values()].map((header) => header.totals)));
  }

  /** Returns the homes whose last slice did not cover all these term partitions. */
  unreported(termPartitions: PartitionSet): PartitionSet {
    return PartitionSet.where((home) => !this.headers.get(home)?.termPartitions.contains(termPartitions));
  }

  async routes(terms: Term[]): Promise<TermRoutes> {
    const totals = this.totals();
    const averages = averageLengths(totals);
    const partitions = terms.map((term) => termPartition(term.text));
    const touched = PartitionSet.of(partitions);
    const unreported = this.unreported(touched);
    const routes: TermHomes[] = [];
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
    const { header, blocks } = readRouteSlice(slice);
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

function routeOf(term: Term, rows: [Buffer, Buffer][], averages: number[]): TermHomes {
  const text = Buffer.from(term.text);
  const homes: number[] = [];
  const ceilings: number[] = [];
  let frequency = 0;
  let restOnly = 0;
  for (const [key, value] of rows) {
    const block = new Unpacker(value);
    const madeUnder = block.averages();
    let ceiling = 0;
    for (const entry of findEntries(block, text)) {
      if (((term.stemmers >>> entry.stemmer) & 1) === 0) continue;
      frequency += entry.frequency;
      restOnly += entry.restOnly;
      ceiling = Math.max(ceiling, entry.ceiling);
    }
    if (ceiling === 0) continue;
    homes.push(key[2]);
    ceilings.push(rescaleCeiling(ceiling, madeUnder, averages));
  }
  return { frequency, restOnly, homes: PartitionSet.of(homes), ceilings: Uint8Array.from(ceilings) };
}
