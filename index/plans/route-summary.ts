import { pack, Packer, unpack, Unpacker } from '../encoding/packing.js';
import { type CollectionTotals, homeOf, MAX_STEMMERS, PARTITIONS, PartitionSet, termPartition } from '../model/mod.js';
import type { PageIndex } from '../store/page-index.js';
import { ceilingOf } from './route-shard.js';

const NO_ENTRIES = new Uint8Array(0);
/** While no home's totals exceed this, the sum over all homes is still an exact number. */
const MAX_TOTAL = Math.floor(Number.MAX_SAFE_INTEGER / PARTITIONS);

export interface SliceHeader {
  totals: CollectionTotals;
  /** The ceilings are upper bounds under these average lengths. */
  averages: number[];
  termPartitions: PartitionSet;
}

/** Describes the pages of one home that have a term and use one stemmer. One term partition's entries form a block. */
interface RouteEntry {
  text: Uint8Array;
  stemmer: number;
  frequency: number;
  restOnly: number;
  ceiling: number;
}

/** Returns a summary for each of `homes`, even for one that has no pages. */
export async function summariseRoutes(
  index: PageIndex,
  homes: PartitionSet,
  averages: number[],
): Promise<Map<number, RouteSummary>> {
  const blocks = Array.from({ length: PARTITIONS }, () => new Map<number, Packer>());
  const totals = [...homes].map((home) => index.statistics(PartitionSet.of([home]), []).totals);

  let current = '';
  /** This holds the current term's tallies, keyed by home * MAX_STEMMERS + stemmer. */
  const tallies = new Map<number, { frequency: number; restOnly: number; impact: number }>();
  const finishTerm = (): void => {
    const text = Buffer.from(current);
    const partition = termPartition(current);
    for (const [key, { frequency, restOnly, impact }] of tallies) {
      const ofHome = blocks[Math.floor(key / MAX_STEMMERS)];
      const block = ofHome.get(partition) ?? new Packer();
      ofHome.set(partition, block);
      packEntry(block, { text, stemmer: key % MAX_STEMMERS, frequency, restOnly, ceiling: ceilingOf(impact) });
    }
    tallies.clear();
  };
  await index.scan(homes, averages, (term, id, stemmer, impact, isRestOnly) => {
    if (term !== current) finishTerm();
    current = term;
    const key = homeOf(id) * MAX_STEMMERS + stemmer;
    const tally = tallies.get(key) ?? { frequency: 0, restOnly: 0, impact: 0 };
    tally.frequency++;
    if (isRestOnly) tally.restOnly++;
    tally.impact = Math.max(tally.impact, impact);
    tallies.set(key, tally);
  });
  finishTerm();

  return new Map([...homes].map((home, i) => [home, new RouteSummary(totals[i], averages, blocks[home])]));
}

/** A route summary is what one home partition reports to the term partitions. */
export class RouteSummary {
  /** All blocks lie in one buffer, which takes far less memory than a buffer for each. */
  private readonly entries: Uint8Array;
  private readonly starts = new Uint32Array(PARTITIONS + 1);

  constructor(
    private readonly totals: CollectionTotals,
    private readonly averages: number[],
    packers: Map<number, Packer>,
  ) {
    const blocks = [...PartitionSet.ALL].map((partition) => packers.get(partition)?.view() ?? NO_ENTRIES);
    blocks.forEach((block, partition) => (this.starts[partition + 1] = this.starts[partition] + block.length));
    this.entries = Buffer.concat(blocks);
  }

  /** Encodes the part for the holder of these term partitions, in the form that `RouteIndex.put` takes. */
  slice(termPartitions: PartitionSet): Uint8Array {
    return pack((packer) => {
      packHeader(packer, { totals: this.totals, averages: this.averages, termPartitions });
      for (const partition of termPartitions) {
        packer.prefixed(this.entries.subarray(this.starts[partition], this.starts[partition + 1]));
      }
    });
  }
}

/** Throws a RangeError for a malformed slice. `blocks` leaves out the empty ones. */
export function readRouteSlice(slice: Uint8Array): { header: SliceHeader; blocks: Map<number, Uint8Array> } {
  return unpack(slice, (input) => {
    const header = unpackHeader(input);
    const { pages, lengths } = header.totals;
    if (Math.max(pages, ...lengths) > MAX_TOTAL) throw new RangeError("a home's totals are impossibly large");
    const blocks = new Map<number, Uint8Array>();
    for (const partition of header.termPartitions) {
      const block = input.prefixed();
      // Searching a block decodes every entry, and so checks it.
      findEntries(new Unpacker(block), NO_ENTRIES);
      if (block.length > 0) blocks.set(partition, block);
    }
    return { header, blocks };
  });
}

export function packHeader(packer: Packer, { totals, averages, termPartitions }: SliceHeader): void {
  packer.totals(totals);
  packer.varints(averages);
  packer.prefixed(termPartitions.encode());
}

export function unpackHeader(input: Unpacker): SliceHeader {
  return { totals: input.totals(), averages: input.averages(), termPartitions: PartitionSet.decode(input.prefixed()) };
}

/** Most counts are 1 or 2, so one byte holds the count, the stemmer, and whether a count of rest-only pages follows. */
function packEntry(packer: Packer, { text, stemmer, frequency, restOnly, ceiling }: RouteEntry): void {
  packer.prefixed(text);
  packer.varint((2 * (frequency - 1) + Number(restOnly > 0)) * MAX_STEMMERS + stemmer);
  if (restOnly > 0) packer.varint(restOnly);
  packer.byte(ceiling);
}

/** Finds a term's entries in the unread part of `block`. Throws a RangeError if any entry there is malformed. */
export function findEntries(block: Unpacker, text: Uint8Array): RouteEntry[] {
  const found: RouteEntry[] = [];
  while (!block.done) {
    const wanted = block.prefixedEquals(text);
    const head = block.varint(2 ** 41);
    const frequency = Math.floor(head / (2 * MAX_STEMMERS)) + 1;
    const restOnly = head & MAX_STEMMERS ? block.varint(frequency) : 0;
    const ceiling = block.byte();
    if (ceiling === 0) throw new RangeError('a term that a home has needs a ceiling');
    if (wanted) found.push({ text, stemmer: head % MAX_STEMMERS, frequency, restOnly, ceiling });
  }
  return found;
}
