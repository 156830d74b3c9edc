import { homeOf, PARTITIONS, PartitionSet, termPartition } from '../partition.js';
import type { Totals } from '../scoring.js';
import type { PageIndex } from '../store/indexes.js';
import { pack, Packer, unpack, type Unpacker } from './packing.js';
import { ceilingOf } from './route-shard.js';

const STEMMERS = 32;
/** While no home's totals exceed this, the sum over all homes is still an exact number. */
const MAX_TOTAL = Math.floor(Number.MAX_SAFE_INTEGER / PARTITIONS);

/** What one home partition tells the term partitions. */
export interface RouteSummary {
  /** The part for the holder of these term partitions, which `RouteIndex.put` takes. */
  slice(termPartitions: PartitionSet): Uint8Array;
}

export interface SliceHeader {
  totals: Totals;
  /** The ceilings are upper bounds under these average lengths. */
  averages: number[];
  termPartitions: PartitionSet;
}

/** Describes the pages of one home that have a term and use one stemmer. One term partition's entries form a block. */
interface RouteEntry {
  text: Uint8Array;
  stemmer: number;
  frequency: number;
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
  /** The current term's tallies, keyed by home * STEMMERS + stemmer. */
  const tallies = new Map<number, { frequency: number; impact: number }>();
  const finishTerm = (): void => {
    const text = Buffer.from(current);
    const partition = termPartition(current);
    for (const [key, { frequency, impact }] of tallies) {
      const ofHome = blocks[Math.floor(key / STEMMERS)];
      const block = ofHome.get(partition) ?? new Packer();
      ofHome.set(partition, block);
      packEntry(block, { text, stemmer: key % STEMMERS, frequency, ceiling: ceilingOf(impact) });
    }
    tallies.clear();
  };
  await index.scan(homes, averages, (term, id, stemmer, impact) => {
    if (term !== current) finishTerm();
    current = term;
    const key = homeOf(id) * STEMMERS + stemmer;
    const tally = tallies.get(key) ?? { frequency: 0, impact: 0 };
    tally.frequency++;
    tally.impact = Math.max(tally.impact, impact);
    tallies.set(key, tally);
  });
  finishTerm();

  return new Map([...homes].map((home, i) => [home, summaryOf(totals[i], averages, blocks[home])]));
}

function summaryOf(totals: Totals, averages: number[], packers: Map<number, Packer>): RouteSummary {
  // One buffer and its offsets take far less memory than a buffer for each block.
  const blocks = Array.from({ length: PARTITIONS }, (_, partition) => packers.get(partition)?.view() ?? NO_ENTRIES);
  const starts = new Uint32Array(PARTITIONS + 1);
  blocks.forEach((block, partition) => (starts[partition + 1] = starts[partition] + block.length));
  return new PackedSummary(totals, averages, Buffer.concat(blocks), starts);
}

const NO_ENTRIES = new Uint8Array(0);

class PackedSummary implements RouteSummary {
  constructor(
    private readonly totals: Totals,
    private readonly averages: number[],
    private readonly entries: Uint8Array,
    private readonly starts: Uint32Array,
  ) {}

  slice(termPartitions: PartitionSet): Uint8Array {
    return pack((packer) => {
      packHeader(packer, { totals: this.totals, averages: this.averages, termPartitions });
      for (const partition of termPartitions) {
        packer.run(this.entries.subarray(this.starts[partition], this.starts[partition + 1]));
      }
    });
  }
}

/** Throws a RangeError for a malformed slice. `blocks` leaves out the empty ones. */
export function readSlice(slice: Uint8Array): { header: SliceHeader; blocks: Map<number, Uint8Array> } {
  return unpack(slice, (input) => {
    const header = unpackHeader(input);
    const { pages, lengths } = header.totals;
    if (Math.max(pages, ...lengths) > MAX_TOTAL) throw new RangeError("a home's totals are impossibly large");
    const blocks = new Map<number, Uint8Array>();
    for (const partition of header.termPartitions) {
      const block = input.run();
      unpack(block, (entries) => entries.untilEnd(() => unpackEntry(entries)));
      if (block.length > 0) blocks.set(partition, block);
    }
    return { header, blocks };
  });
}

export function packHeader(packer: Packer, { totals, averages, termPartitions }: SliceHeader): void {
  packer.totals(totals);
  packer.varints(averages);
  packer.run(termPartitions.encode());
}

export function unpackHeader(input: Unpacker): SliceHeader {
  return { totals: input.totals(), averages: input.averages(), termPartitions: PartitionSet.decode(input.run()) };
}

/** Most counts are under 4, so count and stemmer share a byte. */
function packEntry(packer: Packer, { text, stemmer, frequency, ceiling }: RouteEntry): void {
  packer.run(text);
  packer.varint((frequency - 1) * STEMMERS + stemmer);
  packer.byte(ceiling);
}

function unpackEntry(input: Unpacker): RouteEntry {
  const text = input.run();
  return { text, ...unpackFigures(input) };
}

function unpackFigures(input: Unpacker): Omit<RouteEntry, 'text'> {
  const both = input.varint(2 ** 40);
  const ceiling = input.byte();
  if (ceiling === 0) throw new RangeError('a term that a home has needs a ceiling');
  return { stemmer: both % STEMMERS, frequency: Math.floor(both / STEMMERS) + 1, ceiling };
}

/** Finds a term's entries in the unread part of `block`. */
export function findEntries(block: Unpacker, text: Uint8Array): Omit<RouteEntry, 'text'>[] {
  const found: Omit<RouteEntry, 'text'>[] = [];
  while (!block.done) {
    const wanted = block.runEquals(text);
    const figures = unpackFigures(block);
    if (wanted) found.push(figures);
  }
  return found;
}
