import { addBit, type BitSet } from '../../encoding/bit-set.js';
import { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import { IntList } from '../../encoding/int-list.js';
import type { PageId } from '../../model/mod.js';
import { EntryColumns, filled } from '../postings/columns.js';
import { DROPPED, ListWriter } from '../postings/list-writer.js';
import { PackedEntryReader } from '../postings/packed-entry.js';
import { type ByteSource, openLists, type PostingList } from '../postings/posting-list.js';
import { type IndexedPart, tierOf, TIERS } from '../postings/posting.js';
import { continuesBelow, countBefore, sharedPrefix, type TextKey } from '../postings/text-key.js';
import { KeyTable, NO_KEY } from './key-table.js';
import { FileWriter } from './paged-file.js';
import { MAX_ENTRIES, Segment, type SegmentReader } from './segment.js';
import type { SegmentStorage } from './stored-segment.js';
import type { TermCursor } from './term-cursor.js';

/** These estimate the heap bytes that one dictionary text and one entry take. */
const TEXT_BYTES = 64;
const ENTRY_BYTES = 100;
/** A node is three numbers: the text's previous node, where the posting lies, and its ordinal with its tier. */
const [PREVIOUS, OFFSET, ORDINAL_AND_TIER, NODE] = [0, 1, 2, 3];
const NO_NODE = -1;
/** New keys are sorted in batches of this size, so that a flush does not block the event loop to sort them all. */
const MAX_UNSORTED = 4096;
/** This must be a power of 4, because `skipTo` divides it by 4 down to 1. */
const SKIP_STRIDE = 64;
const POSTINGS_PER_COPY = 8192;

/** This segment takes the writes, in memory. It keeps the packed entries as they are, and chains each text's postings. */
export class BufferSegment extends Segment implements SegmentReader {
  live: BitSet = new Int32Array(0);
  partners: Int32Array = new Int32Array(0);
  readonly reader: SegmentReader = this;
  private readonly packed = new ByteWriter();
  private readonly summaryOffsets: number[] = [];
  private readonly keys = new KeyTable();
  private readonly nodes = new IntList();
  /** For each key's number, this has its last node. */
  private readonly tails = new IntList();
  private sorted: SortedKeys = { keys: [], numbers: [] };
  private encoding: { postings: ByteWriter; positions: FileWriter; writer: ListWriter } | undefined;

  constructor(
    private readonly storage: SegmentStorage,
    number: number,
    part: IndexedPart,
  ) {
    super(number, new EntryColumns(part, 0), storage.cache);
  }

  get bytes(): number {
    const { packed, nodes, keys } = this;
    return packed.length + 4 * nodes.length + keys.bytes + TEXT_BYTES * keys.size + ENTRY_BYTES * this.size;
  }

  /** Takes what `packEntry` made, and returns the entry's ordinal. */
  add(id: PageId, entry: Uint8Array): number {
    if (this.size === MAX_ENTRIES) throw new RangeError('the index must be flushed before more is added');
    const { packed, nodes, tails } = this;
    const origin = packed.length;
    const reader = new PackedEntryReader(entry);
    const head = reader.head();
    const summaryBytes = reader.prefixed().length;
    const ordinal = this.columns.add(id, head, summaryBytes);
    this.summaryOffsets.push(origin + reader.at - summaryBytes);
    packed.append(entry);
    while (!reader.done) {
      const length = reader.varint();
      const key = this.keys.numberOf(entry, reader.at, (reader.at += length), true);
      if (key === tails.length) tails.push(NO_NODE);
      const offset = origin + reader.at;
      const ordinalAndTier = ordinal * TIERS + tierOf(reader.nextPosting());
      nodes.push(tails.values[key]);
      nodes.push(offset);
      nodes.push(ordinalAndTier);
      tails.values[key] = nodes.length - NODE;
    }
    this.markLive(ordinal);
    this.lists.clear();
    this.masks.clear();
    if (this.keys.size - this.sorted.keys.length >= MAX_UNSORTED) this.sortKeys();
    return ordinal;
  }

  sequentialReader(): SegmentReader {
    return this;
  }

  summary(ordinal: number): Uint8Array {
    const { summaryStarts } = this.columns;
    const start = this.summaryOffsets[ordinal];
    return this.packed.bytes.subarray(start, start + summaryStarts[ordinal + 1] - summaryStarts[ordinal]);
  }

  terms(from: TextKey): TermCursor {
    if (this.keys.size > this.sorted.keys.length) this.sortKeys();
    return new BufferCursor(this, this.sorted, countBefore(this.sorted.keys, from), this.chain());
  }

  /** Encodes the text's postings as a flush would, so that searches read all segments in one way. */
  find(key: TextKey): PostingList[] {
    const known = this.lists.get(key);
    if (known !== undefined) return known;
    const number = this.keys.numberOf(Buffer.from(key, 'latin1'), 0, key.length, false);
    if (number === NO_KEY) return [];
    const { postings, positions, writer } = (this.encoding ??= this.newEncoding());
    const chain = this.chain();
    chain.open(number);
    postings.length = positions.length = 0;
    for (let tier = 0; tier < TIERS; tier++) {
      writer.beginList(tier);
      chain.copy(tier, 0, Infinity, writer, undefined);
      writer.endList();
    }
    writer.endText();
    const { cache, positional } = this.storage;
    const files = {
      postings: sourceOf(postings.copy()),
      positions: positional ? sourceOf(positions.copy()) : undefined,
      columns: this.columns,
      onKeep: (bytes: number) => cache.charge(bytes),
    };
    const extent = {
      postingsStart: 0,
      postingsEnd: postings.length,
      positionsStart: 0,
      positionsEnd: positions.length,
    };
    const lists = openLists(files, extent);
    lists[0].bytes += postings.length + positions.length;
    return this.lists.set(key, lists);
  }

  private chain(): PostingChain {
    return new PostingChain(new PackedEntryReader(this.packed.bytes), this.nodes, this.tails);
  }

  private newEncoding(): NonNullable<BufferSegment['encoding']> {
    const [postings, positions] = [new ByteWriter(), new FileWriter(this.number, 'positions')];
    return { postings, positions, writer: new ListWriter(postings, positions, this.columns) };
  }

  private markLive(ordinal: number): void {
    this.beforeChange();
    if (ordinal === this.partners.length) {
      this.partners = filled(new Int32Array(Math.max(32, 2 * ordinal)), this.partners);
      this.live = filled(new Int32Array(this.partners.length / 32), this.live);
    }
    addBit(this.live, ordinal);
  }

  private sortKeys(): void {
    const old = this.sorted;
    const added = new Map<TextKey, number>();
    for (let number = old.keys.length; number < this.keys.size; number++) added.set(this.keys.keyAt(number), number);
    const merged: SortedKeys = { keys: Array<TextKey>(this.keys.size), numbers: Array<number>(this.keys.size) };
    let [from, to] = [0, 0];
    const copyUpTo = (end: number): void => {
      for (; from < end; from++, to++) {
        merged.keys[to] = old.keys[from];
        merged.numbers[to] = old.numbers[from];
      }
    };
    for (const key of [...added.keys()].sort()) {
      copyUpTo(countBefore(old.keys, key));
      merged.keys[to] = key;
      merged.numbers[to++] = added.get(key)!;
    }
    copyUpTo(old.keys.length);
    this.sorted = merged;
  }
}

interface SortedKeys {
  keys: TextKey[];
  numbers: number[];
}

function sourceOf(bytes: Uint8Array): ByteSource {
  return { read: (start) => new ByteReader(bytes, start) };
}

/** Reads the postings of one text after another. */
class PostingChain {
  /** This mask has a bit for each tier that the text has. */
  tiers = 0;
  /** The first `size` of these are the text's nodes, the last one first. */
  private readonly found: number[] = [];
  private size = 0;

  constructor(
    private readonly entry: PackedEntryReader,
    private readonly nodes: IntList,
    private readonly tails: IntList,
  ) {}

  open(key: number): void {
    const nodes = this.nodes.values;
    this.size = this.tiers = 0;
    for (let node = this.tails.values[key], later = -1; node !== NO_NODE; node = nodes[node + PREVIOUS]) {
      // Two texts of a page that are not well formed can have one key. Only one of them is kept.
      if (nodes[node + ORDINAL_AND_TIER] !== later) this.found[this.size++] = node;
      later = nodes[node + ORDINAL_AND_TIER];
      this.tiers |= 1 << (later % TIERS);
    }
  }

  /** Looks at up to `most` postings from the place `from` on. Returns the place to go on from, or 0 at the end. */
  copy(tier: number, from: number, most: number, writer: ListWriter, renumbered: Int32Array | undefined): number {
    const { entry, found, size } = this;
    const nodes = this.nodes.values;
    const end = Math.min(size, from + most);
    for (let place = from; place < end; place++) {
      const node = found[size - 1 - place];
      if (nodes[node + ORDINAL_AND_TIER] % TIERS !== tier) continue;
      const own = (nodes[node + ORDINAL_AND_TIER] / TIERS) | 0;
      const ordinal = renumbered === undefined ? own : renumbered[own];
      if (ordinal === DROPPED) continue;
      entry.at = nodes[node + OFFSET];
      entry.nextPosting();
      writer.addPacked(ordinal, entry);
    }
    return end === size ? 0 : end;
  }
}

class BufferCursor implements TermCursor {
  private previous = '';
  private scratch = new Uint8Array(64);
  private filledAt = -1;

  constructor(
    private readonly segment: BufferSegment,
    private readonly sorted: SortedKeys,
    private at: number,
    private readonly chain: PostingChain,
  ) {}

  get done(): boolean {
    return this.at >= this.sorted.keys.length;
  }

  get key(): TextKey {
    return this.sorted.keys[this.at];
  }

  get bytes(): Uint8Array {
    if (this.filledAt !== this.at) {
      const { key } = this;
      if (key.length > this.scratch.length) this.scratch = new Uint8Array(2 * key.length);
      for (let i = 0; i < key.length; i++) this.scratch[i] = key.charCodeAt(i);
      this.filledAt = this.at;
    }
    return this.scratch;
  }

  get length(): number {
    return this.key.length;
  }

  get lists(): PostingList[] {
    return this.segment.find(this.key);
  }

  get shared(): number {
    return sharedPrefix(this.previous, this.key);
  }

  next(): void {
    this.previous = this.sorted.keys[this.at++];
  }

  skipTo(length: number, next: number): void {
    const { sorted, bytes } = this;
    this.next();
    for (let stride = SKIP_STRIDE; stride > 0; stride >>= 2) {
      while (continuesBelow(sorted.keys.at(this.at + stride - 1), bytes, length, next)) this.at += stride;
    }
  }

  tiers(): number {
    this.chain.open(this.sorted.numbers[this.at]);
    return this.chain.tiers;
  }

  copy(tier: number, from: number, writer: ListWriter, renumbered: Int32Array): number {
    return this.chain.copy(tier, from, POSTINGS_PER_COPY, writer, renumbered);
  }
}
