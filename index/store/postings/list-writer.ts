import { lowestBit } from '../../encoding/bit-set.js';
import { BitWriter } from '../../encoding/bits.js';
import { ByteWriter } from '../../encoding/bytes.js';
import { writeBounds } from './block-bounds.js';
import type { EntryColumns } from './columns.js';
import type { PackedEntryReader } from './packed-entry.js';
import { BLOCK_POSTINGS, PostingBlock } from './posting-block.js';
import {
  BOUNDS_AT,
  COUNTS_AT,
  FIRST,
  FIRST_RANK,
  LAST,
  ORDINALS_AT,
  POSITIONS_AT,
  type PostingList,
  ROW,
} from './posting-list.js';
import { AS_WORD, TIERS } from './posting.js';

/** An entry that a flush or a merge leaves out has this in place of a new ordinal. */
export const DROPPED = -1;
/** A merge copies a block of this many postings as it is. Smaller ones are joined, to keep blocks full. */
const MIN_COPIED_BLOCK = 96;
const BLOCK_WORK = 12;

/**
 * Writes the lists of one text after another, each tier in turn. `positions` is undefined in an index that has none.
 *
 * A list starts with 8 × postings + 2 × tier. If the text has a further list, 1 is added, and the sizes of the list and
 * of its positions follow. A list of fewer than 128 postings is then its first ordinal and one block, without a skip
 * entry or bounds. A longer one has the number of blocks and two sizes, and then these four parts, each for all blocks
 * together:
 * - A skip entry has the gap to the block's first ordinal, the span to its last, its postings, its words, and the bytes
 *   of its ordinals, counts, positions and bounds.
 * - The bounds are a mask of fields, and for each field the pairs of count and length that `writeBounds` chooses.
 * - The ordinals after the first are gaps in an exponential Golomb code, or a bit set.
 * - The counts are a mask of fields, each field's counts in an exponential Golomb code, and which postings are words.
 */
export class ListWriter {
  /** This counts the work done, in postings. */
  work = 0;
  private readonly block = new PostingBlock();
  private readonly skips = new ByteWriter();
  private readonly bounds = new ByteWriter();
  private readonly ordinals = new BitWriter();
  private readonly counts = new BitWriter();
  /** A finished list waits here, because its header says whether the text has another. */
  private readonly finished = new BitWriter();
  private finishedHead = 0;
  private finishedPositionBytes = 0;
  private tier = 0;
  private size = 0;
  private blocks = 0;
  private lastOrdinal = -1;
  private listPositionsStart = 0;
  private blockPositionsStart = 0;

  /** `columns` describes the segment being written. */
  constructor(
    private readonly postings: ByteWriter,
    private readonly positions: (BitWriter & { size: number }) | undefined,
    private readonly columns: EntryColumns,
  ) {}

  beginList(tier: number): void {
    this.tier = tier;
    this.size = this.blocks = 0;
    this.lastOrdinal = -1;
    this.listPositionsStart = this.blockPositionsStart = this.positions?.size ?? 0;
  }

  /** Adds the posting that `entry` has just read. */
  addPacked(ordinal: number, entry: PackedEntryReader): void {
    const { roles, fields, counts } = entry.posting;
    // Two texts of a page that are not well formed can have one key. Only the first is kept.
    if (this.block.size > 0 && this.block.ordinals[this.block.size - 1] === ordinal) return;
    const index = this.add(ordinal, fields, roles & AS_WORD ? 1 : 0);
    for (let rest = fields; rest !== 0; rest &= rest - 1) {
      const field = lowestBit(rest);
      this.block.counts[field * BLOCK_POSTINGS + index] = counts[field];
    }
    this.positions?.copyBits(entry.bytes, 8 * entry.positionsAt, entry.positionBits);
    this.work += 1 + (entry.positionBits >> 8);
  }

  /** Adds a stored block under new ordinals. It is decoded only if it is small or some of its entries are dropped. */
  addBlock(list: PostingList, row: number, renumbered: Int32Array, columns: EntryColumns): void {
    const { skips } = list;
    const size = skips[row + ROW + FIRST_RANK] - skips[row + FIRST_RANK];
    const [first, last] = [renumbered[skips[row + FIRST]], renumbered[skips[row + LAST]]];
    const isIntact = first !== DROPPED && last !== DROPPED && last - first === skips[row + LAST] - skips[row + FIRST];
    // A list that stays below one full block is stored without skip data, so it must not start with a copy.
    const staysLong = this.size + size >= BLOCK_POSTINGS;
    const isCopied = list.hasSkipData && size >= MIN_COPIED_BLOCK && isIntact && staysLong;
    if (isCopied) this.copyBlock(list, row, first, last);
    else this.recodeBlock(list, row, renumbered, columns);
    this.work +=
      BLOCK_WORK + (isCopied ? 0 : size) + ((skips[row + ROW + POSITIONS_AT] - skips[row + POSITIONS_AT]) >> 5);
  }

  endList(): void {
    if (this.size === 0) return;
    const { block, finished } = this;
    this.writeFinished(true);
    if (this.size < BLOCK_POSTINGS) {
      finished.varint(block.ordinals[0]);
      block.writeOrdinals(finished, false);
      block.writeCounts(finished, this.tier);
      this.clearBlock();
    } else {
      this.endBlock();
      finished.varint(this.blocks);
      finished.varint(this.skips.length + this.bounds.length);
      finished.varint(this.ordinals.length);
      for (const part of [this.skips, this.bounds, this.ordinals, this.counts]) {
        finished.append(part.bytes, 0, part.length);
        part.length = 0;
      }
    }
    this.finishedHead = 2 * (this.size * TIERS + this.tier);
    this.finishedPositionBytes = this.blockPositionsStart - this.listPositionsStart;
  }

  /** Ends the current text, and returns whether it had any posting. */
  endText(): boolean {
    return this.writeFinished(false);
  }

  private writeFinished(moreFollow: boolean): boolean {
    const { postings, finished } = this;
    if (finished.length === 0) return false;
    postings.varint(this.finishedHead + Number(moreFollow));
    if (moreFollow) {
      postings.varint(finished.length);
      postings.varint(this.finishedPositionBytes);
    }
    postings.append(finished.bytes, 0, finished.length);
    finished.length = 0;
    return true;
  }

  /** Returns the new posting's index in the block. Its counts are all 0. */
  private add(ordinal: number, fields: number, isWord: number): number {
    const { block } = this;
    if (block.size === BLOCK_POSTINGS) this.endBlock();
    block.ordinals[block.size] = ordinal;
    block.isWord[block.size] = isWord;
    block.fields |= fields;
    this.size++;
    return block.size++;
  }

  private recodeBlock(list: PostingList, row: number, renumbered: Int32Array, columns: EntryColumns): void {
    const { block, positions } = this;
    list.withOrdinals(row);
    const source = list.withWords(row);
    const stored = positions && list.read(row, POSITIONS_AT);
    for (let i = 0, at = 8 * (stored?.at ?? 0); i < source.size; i++) {
      const ordinal = renumbered[source.ordinals[i]];
      const bits = stored === undefined ? 0 : source.positionBits(i, columns);
      at += bits;
      if (ordinal === DROPPED) continue;
      const index = this.add(ordinal, 0, source.isWord[i]);
      for (let rest = source.fields; rest !== 0; rest &= rest - 1) {
        const start = lowestBit(rest) * BLOCK_POSTINGS;
        block.counts[start + index] = source.counts[start + i];
        if (source.counts[start + i] > 0) block.fields |= rest & -rest;
      }
      if (bits > 0) positions!.copyBits(stored!.bytes, at - bits, bits);
    }
  }

  private copyBlock(list: PostingList, row: number, first: number, last: number): void {
    const { skips } = list;
    const copy = (column: number, out: ByteWriter): void => {
      const { bytes, at } = list.read(row, column);
      out.append(bytes, at, at + skips[row + ROW + column] - skips[row + column]);
    };
    this.endBlock();
    copy(BOUNDS_AT, this.bounds);
    copy(ORDINALS_AT, this.ordinals);
    copy(COUNTS_AT, this.counts);
    if (this.positions !== undefined) copy(POSITIONS_AT, this.positions);
    this.beginSkip(first, last);
    for (let at = row + FIRST_RANK; at < row + ROW; at++) this.skips.varint(skips[at + ROW] - skips[at]);
    this.size += skips[row + ROW + FIRST_RANK] - skips[row + FIRST_RANK];
    this.blockPositionsStart = this.positions?.size ?? 0;
  }

  private endBlock(): void {
    const { block, skips, bounds, ordinals, counts, blockPositionsStart } = this;
    if (block.size === 0) return;
    const [ordinalsStart, countsStart, boundsStart] = [ordinals.length, counts.length, bounds.length];
    block.writeOrdinals(ordinals, true);
    block.writeCounts(counts, this.tier);
    writeBounds(bounds, block, this.columns);
    this.beginSkip(block.ordinals[0], block.ordinals[block.size - 1]);
    skips.varint(block.size);
    skips.varint(block.words);
    this.clearBlock();
    skips.varint(ordinals.length - ordinalsStart);
    skips.varint(counts.length - countsStart);
    skips.varint(this.blockPositionsStart - blockPositionsStart);
    skips.varint(bounds.length - boundsStart);
  }

  private beginSkip(first: number, last: number): void {
    this.skips.varint(first - this.lastOrdinal - 1);
    this.skips.varint(last - first);
    this.lastOrdinal = last;
    this.blocks++;
  }

  private clearBlock(): void {
    const { block } = this;
    for (let rest = block.fields; rest !== 0; rest &= rest - 1) {
      const start = lowestBit(rest) * BLOCK_POSTINGS;
      for (let i = start; i < start + block.size; i++) block.counts[i] = 0;
    }
    block.size = block.fields = 0;
    this.positions?.align();
    this.blockPositionsStart = this.positions?.size ?? 0;
  }
}
