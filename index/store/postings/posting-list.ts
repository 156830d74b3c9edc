import { BitReader, bitsAt } from '../../encoding/bits.js';
import type { ByteReader } from '../../encoding/bytes.js';
import { readEliasFano } from '../../encoding/elias-fano.js';
import { CODED_LENGTHS } from '../../encoding/length-code.js';
import { readBound } from './block-bounds.js';
import { type EntryColumns, SPANS } from './columns.js';
import { AS_BIT_SET, BLOCK_POSTINGS, ORDER_BITS, PostingBlock } from './posting-block.js';
import { POSITIONED_FIELDS, TIERS } from './posting.js';
import { type WindowList, WindowListBuilder } from './window-list.js';

export interface ByteSource {
  /** Returns a reader that is positioned at `start`. Its bytes may run on past `end`. */
  read(start: number, end: number): ByteReader;
}

export interface ListFiles {
  postings: ByteSource;
  /** An index without positions has no such file. */
  positions: ByteSource | undefined;
  columns: EntryColumns;
  /** It is told how many bytes a list has begun to keep in memory. */
  onKeep(bytes: number): void;
}

/** An extent gives byte ranges in the postings file and the positions file. */
export interface ListExtent {
  postingsStart: number;
  postingsEnd: number;
  positionsStart: number;
  positionsEnd: number;
}

/** Each block has a row in the skip table, with these columns. A last row says where the last block ends. */
export const FIRST = 0;
export const LAST = 1;
export const FIRST_RANK = 2;
/** This counts the words among the postings before the block. */
export const WORDS_BEFORE = 3;
/** These offsets count from the start of the list, in its file. */
export const ORDINALS_AT = 4;
export const COUNTS_AT = 5;
export const POSITIONS_AT = 6;
export const BOUNDS_AT = 7;
export const ROW = 8;
/** A list's header takes at most this many bytes. */
const MAX_HEADER_BYTES = 15;
const LIST_BYTES = 250;

/** Blocks are decoded into a pool that all lists share. Each stays valid until this many others have been decoded. */
const POOL_SIZE = 64;

class PooledBlock extends PostingBlock {
  /** These name the list and the row that the block holds. */
  serial = -1;
  row = 0;
  hasOrdinals = false;
  /** Once the counts are decoded, this stands just past them. */
  pastCounts: BitReader | undefined;
  hasWords = false;
  /** The positions of the posting at `walked` start at the bit `walkedBits`. */
  walked = 0;
  walkedBits = 0;
}

const pool: PooledBlock[] = [];
const builder = new WindowListBuilder();
let nextInPool = 0;
let serials = 0;

/** Opens the lists of one text, in the order of their tiers. */
export function openLists(files: ListFiles, extent: ListExtent): PostingList[] {
  const lists: PostingList[] = [];
  for (let at = extent.postingsStart, { positionsStart } = extent; at < extent.postingsEnd;) {
    const input = files.postings.read(at, Math.min(at + MAX_HEADER_BYTES, extent.postingsEnd));
    const origin = at - input.at;
    const head = input.varint();
    const bytes = head & 1 ? input.varint() : undefined;
    const positionsEnd = head & 1 ? positionsStart + input.varint() : extent.positionsEnd;
    const postingsStart = origin + input.at;
    at = bytes === undefined ? extent.postingsEnd : postingsStart + bytes;
    const own = { postingsStart, postingsEnd: at, positionsStart, positionsEnd };
    lists.push(new PostingList(files, (head >> 1) % TIERS, Math.floor(head / (2 * TIERS)), own));
    positionsStart = positionsEnd;
  }
  return lists;
}

/**
 * Reads one tier of one text in one segment, and decodes only what it is asked for. A block is named by its offset in
 * the skip table, which is called its row. A list of fewer than 128 postings is one block, stored without skip data.
 */
export class PostingList {
  /** This is roughly how much memory the list holds. */
  bytes: number = LIST_BYTES;
  private readonly serial = serials++;
  private block: PooledBlock | undefined;
  private table: number[] | Int32Array | undefined;
  private decodedWindows: WindowList | undefined;

  constructor(
    private readonly files: ListFiles,
    readonly tier: number,
    readonly size: number,
    private readonly extent: ListExtent,
  ) {}

  get hasSkipData(): boolean {
    return this.size >= BLOCK_POSTINGS;
  }

  get skips(): ArrayLike<number> {
    return (this.table ??= this.hasSkipData ? this.readSkips() : this.readOnlyBlock());
  }

  /** This is the row past the last block. */
  get endRow(): number {
    return this.skips.length - ROW;
  }

  get windows(): WindowList {
    if (this.decodedWindows === undefined) {
      this.decodedWindows = this.readWindows();
      this.keep(this.decodedWindows.byteLength + LIST_BYTES);
    }
    return this.decodedWindows;
  }

  /** Counts the postings whose text is a word of the page. */
  get words(): number {
    return this.hasSkipData ? this.skips[this.endRow + WORDS_BEFORE] : this.withWords(0).words;
  }

  /** Returns the row of the first block that reaches `ordinal`, or `endRow`. */
  rowOf(ordinal: number): number {
    const { skips } = this;
    let low = 0;
    for (let high = this.endRow / ROW; low < high;) {
      const middle = (low + high) >> 1;
      if (skips[middle * ROW + LAST] < ordinal) low = middle + 1;
      else high = middle;
    }
    return low * ROW;
  }

  /** Returns the stored bytes of one part of a block, which is named by its column in the skip table. */
  read(row: number, column: number): ByteReader {
    const { skips, files, extent } = this;
    const [start, end] = [skips[row + column], skips[row + ROW + column]];
    if (column === POSITIONS_AT)
      return files.positions!.read(extent.positionsStart + start, extent.positionsStart + end);
    return files.postings.read(extent.postingsStart + start, extent.postingsStart + end);
  }

  withOrdinals(row: number): PostingBlock {
    const block = this.pooled(row);
    if (!block.hasOrdinals) block.readOrdinals(bitsOf(this.read(row, ORDINALS_AT)), this.skips[row + FIRST]);
    block.hasOrdinals = true;
    return block;
  }

  withCounts(row: number): PostingBlock {
    const block = this.pooled(row);
    if (block.pastCounts === undefined) {
      const input = bitsOf(this.read(row, COUNTS_AT));
      block.readCounts(input, this.tier);
      block.pastCounts = input;
    }
    return block;
  }

  /** Decodes the counts as well. */
  withWords(row: number): PostingBlock {
    const block = this.withCounts(row) as PooledBlock;
    if (!block.hasWords) block.readWords(block.pastCounts!, this.tier);
    block.hasWords = true;
    return block;
  }

  /** Returns a weighted frequency that no posting of a block exceeds. A list without skip data is decoded for it. */
  bound(row: number, averages: number[]): number {
    if (this.hasSkipData) return readBound(this.read(row, BOUNDS_AT), averages);
    const { ordinals } = this.withOrdinals(row);
    const block = this.withCounts(row);
    let bound = 0;
    for (let i = 0; i < block.size; i++)
      bound = Math.max(bound, block.frequency(i, ordinals[i], this.files.columns, averages));
    return bound;
  }

  /** Decodes one posting's positions in one field. Those before it in the block are skipped by their sizes. */
  positions(row: number, index: number, field: number): number[] {
    this.withOrdinals(row);
    const block = this.withCounts(row) as PooledBlock;
    const count = block.count(field, index);
    const { columns, positions } = this.files;
    if (count === 0) return [];
    if (block.walked > index) block.walked = block.walkedBits = 0;
    for (; block.walked < index; block.walked++) block.walkedBits += block.positionBits(block.walked, columns);
    const place = POSITIONED_FIELDS.indexOf(field);
    const start = block.walkedBits + block.positionBits(index, columns, place);
    const end = block.walkedBits + block.positionBits(index, columns, place + 1);
    const origin = this.extent.positionsStart + this.skips[row + POSITIONS_AT];
    const { bytes, at } = positions!.read(origin + (start >> 3), origin + ((end + 7) >> 3));
    const span = CODED_LENGTHS[columns.spans[SPANS * block.ordinals[index] + place]];
    return readEliasFano(bytes, 8 * at + (start & 7), count, span);
  }

  private pooled(row: number): PooledBlock {
    const { skips } = this;
    return this.claim(row, skips[row + ROW + FIRST_RANK] - skips[row + FIRST_RANK]);
  }

  private claim(row: number, size: number): PooledBlock {
    let { block } = this;
    if (block?.serial !== this.serial) {
      block = this.block = pool[nextInPool] ??= new PooledBlock();
      nextInPool = (nextInPool + 1) % POOL_SIZE;
    } else if (block.row === row) return block;
    block.serial = this.serial;
    block.row = row;
    block.size = size;
    block.hasOrdinals = block.hasWords = false;
    block.pastCounts = undefined;
    block.walked = block.walkedBits = 0;
    return block;
  }

  /** Makes the skip table of a list that has none. Only decoding the ordinals tells where they end. */
  private readOnlyBlock(): number[] {
    const { postingsStart, postingsEnd, positionsStart, positionsEnd } = this.extent;
    const input = this.files.postings.read(postingsStart, postingsEnd);
    const origin = input.at;
    const first = input.varint();
    const bits = bitsOf(input);
    const block = this.claim(0, this.size);
    block.readOrdinals(bits, first);
    block.hasOrdinals = true;
    const countsAt = ((bits.at + 7) >> 3) - origin;
    const [last, bytes] = [block.ordinals[this.size - 1], postingsEnd - postingsStart];
    // prettier-ignore
    return [
      first, last, 0, 0, input.at - origin, countsAt, 0, 0,
      0, 0, this.size, 0, countsAt, bytes, positionsEnd - positionsStart, 0,
    ];
  }

  private readSkips(): Int32Array {
    const { postingsStart } = this.extent;
    const head = this.files.postings.read(postingsStart, postingsStart + MAX_HEADER_BYTES);
    const origin = head.at;
    const [blocks, skipBytes, ordinalBytes] = [head.varint(), head.varint(), head.varint()];
    const skipsAt = head.at - origin;
    const input = this.files.postings.read(postingsStart + skipsAt, postingsStart + skipsAt + skipBytes);
    const table = new Int32Array((blocks + 1) * ROW);
    table[ORDINALS_AT] = skipsAt + skipBytes;
    table[COUNTS_AT] = skipsAt + skipBytes + ordinalBytes;
    for (let row = 0, last = -1; row < blocks * ROW; row += ROW) {
      table[row + FIRST] = last + 1 + input.varint();
      last = table[row + LAST] = table[row + FIRST] + input.varint();
      for (let at = row + FIRST_RANK; at < row + ROW; at++) table[at + ROW] = table[at] + input.varint();
    }
    // The bounds end where the ordinals start.
    const boundsAt = table[ORDINALS_AT] - table[blocks * ROW + BOUNDS_AT];
    for (let at = BOUNDS_AT; at < table.length; at += ROW) table[at] += boundsAt;
    this.keep(table.byteLength + LIST_BYTES);
    return table;
  }

  private readWindows(): WindowList {
    const { skips, endRow } = this;
    builder.begin(Math.min(this.size, (skips[endRow - ROW + LAST] >> 5) + 1));
    for (let row = 0; row < endRow; row += ROW) {
      const [first, last] = [skips[row + FIRST], skips[row + LAST]];
      const { bytes, at } = this.read(row, ORDINALS_AT);
      if (last > first && (bitsAt(bytes, 8 * at) & AS_BIT_SET) === AS_BIT_SET) {
        builder.addWindow(first >> 5, 1 << (first & 31));
        builder.addBits(bytes, 8 * at + ORDER_BITS, first + 1, last);
      } else {
        const block = this.withOrdinals(row);
        builder.addOrdinals(block.ordinals, block.size);
      }
    }
    return builder.finish();
  }

  private keep(bytes: number): void {
    this.bytes += bytes;
    this.files.onKeep(bytes);
  }
}

function bitsOf({ bytes, at }: ByteReader): BitReader {
  return new BitReader(bytes, at);
}
