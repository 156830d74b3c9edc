import { BitReader, BitWriter, codeOrder } from '../encoding/bits.js';
import type { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { BODY, FIELD_COUNT, REST } from '../model/mod.js';
import type { FileReader } from './paged-file.js';
import { AS_TERM, AS_WORD, POSITIONED_FIELDS, PostingCursor } from './posting.js';

/** A block ends at either limit. Blocks are small because random access decodes half of one on average. */
const BLOCK_POSTINGS = 128;
const BLOCK_POSITIONS = 384;

/** This flag means that a mask of fields is stored with the posting. Without it, a term occurs in the body only. */
const LISTS_FIELDS = 4;
const FLAG_BITS = 3;
const ALL_FLAGS = (1 << FLAG_BITS) - 1;
/** Each block stores the order of the Golomb code for its gaps, and writes it in a Golomb code of this order. */
const ORDER_ORDER = 2;
/** This is the lowest bit of a block's first byte. A list's last block has no skip header, as nothing follows it. */
const HAS_SKIP_HEADER = 1;
/** Positions in the rest are coded for a field of this many words. */
const USUAL_REST_LENGTH = 256;
const PAST_ALL_ORDINALS = 2 ** 30 - 1;

/** Chooses the Golomb order for position gaps. In a body it follows from the length; titles and URLs are short. */
function positionOrder(field: number, count: number, bodyLength: number): number {
  if (field === REST) return codeOrder(USUAL_REST_LENGTH, count);
  return field === BODY ? codeOrder(bodyLength, count) : 1;
}

/** Writes one list after another. `positions` is undefined in an index that has none. */
export class PostingBlockWriter {
  private readonly block = new BitWriter();
  private readonly blockPositions = new BitWriter();
  private readonly gaps: number[] = [];
  private readonly flags: number[] = [];
  private readonly fields: number[] = [];
  private readonly counts: number[] = [];
  private readonly positionGaps: number[] = [];
  private size = 0;
  private positionCount = 0;
  private ordinal = -1;
  private blockBase = -1;

  /** `bodyLengths` is indexed by the ordinals of the segment being written. */
  constructor(
    private readonly postings: ByteWriter,
    private readonly positions: ByteWriter | undefined,
    private readonly bodyLengths: number[],
  ) {}

  add(ordinal: number, source: PostingCursor): void {
    if (this.size === BLOCK_POSTINGS || this.positionCount >= BLOCK_POSITIONS) this.endBlock(true);
    const at = this.size++;
    const { roles, fields, counts } = source;
    this.gaps[at] = ordinal - this.ordinal - 1;
    this.flags[at] = roles & AS_TERM && fields !== 1 << BODY ? roles | LISTS_FIELDS : roles;
    this.fields[at] = fields;
    for (let field = 0; field < FIELD_COUNT; field++) this.counts[at * FIELD_COUNT + field] = counts[field];
    this.ordinal = ordinal;
    if (this.positions !== undefined && source.positionCount > 0) this.addPositions(source, this.bodyLengths[ordinal]);
  }

  /** Ends the current list, and returns whether it had any posting. */
  endList(): boolean {
    if (this.size === 0) return false;
    this.endBlock(false);
    this.ordinal = this.blockBase = -1;
    return true;
  }

  private addPositions(source: PostingCursor, bodyLength: number): void {
    const { positionGaps, blockPositions } = this;
    source.readPositionGaps(positionGaps);
    let at = 0;
    for (const field of POSITIONED_FIELDS) {
      const count = source.counts[field];
      if (count === 0) continue;
      const order = positionOrder(field, count, bodyLength);
      for (const end = at + count; at < end; at++) blockPositions.code(positionGaps[at], order);
    }
    this.positionCount += at;
  }

  private endBlock(moreFollow: boolean): void {
    const { block, blockPositions, postings } = this;
    this.encodeBlock();
    block.align();
    blockPositions.align();
    if (moreFollow) {
      postings.varint(2 * block.length + HAS_SKIP_HEADER);
      postings.varint(this.ordinal - this.blockBase);
      postings.varint(blockPositions.length);
    }
    postings.append(block.bytes, 0, block.length);
    this.positions?.append(blockPositions.bytes, 0, blockPositions.length);
    block.length = blockPositions.length = this.size = this.positionCount = 0;
    this.blockBase = this.ordinal;
  }

  private encodeBlock(): void {
    const { block, size, gaps, flags, fields, counts } = this;
    let inAll = ALL_FLAGS;
    let inAny = 0;
    let bodyCounts = 0;
    for (let at = 0; at < size; at++) {
      inAll &= flags[at];
      inAny |= flags[at];
      bodyCounts += counts[at * FIELD_COUNT + BODY];
    }
    const varying = inAny & ~inAll;
    const gapOrder = codeOrder(2 * (this.ordinal - this.blockBase), size);
    const countOrder = codeOrder(bodyCounts, size);
    block.bits(0, 1);
    block.code(size - 1, 0);
    block.bits(inAll, FLAG_BITS);
    if (size > 1) block.bits(varying, FLAG_BITS);
    block.code(gapOrder, ORDER_ORDER);
    block.code(countOrder, 0);
    for (let at = 0; at < size; at++) {
      block.code(gaps[at], gapOrder);
      for (let rest = varying; rest !== 0; rest &= rest - 1) block.bits(flags[at] & rest & -rest ? 1 : 0, 1);
      if (flags[at] & LISTS_FIELDS) {
        block.bits(fields[at], FIELD_COUNT);
        for (let field = 0; field < FIELD_COUNT; field++) {
          if (fields[at] & (1 << field))
            block.code(counts[at * FIELD_COUNT + field] - 1, field === BODY ? countOrder : 0);
        }
      } else if (flags[at] & AS_TERM) block.code(counts[at * FIELD_COUNT + BODY] - 1, countOrder);
    }
  }
}

export interface ListFiles {
  postings: FileReader;
  positions: FileReader;
  /** Returns the body length of each entry, by ordinal. */
  bodyLengths(): Uint32Array;
}

/** An extent gives the byte ranges of one list in the postings file and the positions file. */
export interface ListExtent {
  postingsStart: number;
  postingsEnd: number;
  positionsStart: number;
  positionsEnd: number;
}

export class PostingBlockCursor extends PostingCursor {
  /** This reader is positioned at the start of the next block. */
  private readonly blocks: ByteReader;
  private readonly bits: BitReader;
  private readonly listEnd: number;
  private readonly listPositionsEnd: number;
  /** This counts the unread postings in the current block. The fields below describe that block too. */
  private left = 0;
  private lastOrdinal = -1;
  private inAll = 0;
  private varying = 0;
  private gapOrder = 0;
  private countOrder = 0;
  private positionsStart = 0;
  private positionsEnd: number;
  private positionBits: BitReader | undefined;
  /** This has the ordinal, field and count of each position run that `advance` skipped and `positionBits` has not. */
  private readonly passed: number[] = [];
  private positionsRead = true;

  constructor(
    private readonly files: ListFiles,
    { postingsStart, postingsEnd, positionsStart, positionsEnd }: ListExtent,
  ) {
    super();
    this.blocks = files.postings.read(postingsStart, postingsEnd);
    this.bits = new BitReader(this.blocks.bytes, 0);
    this.listEnd = this.blocks.at + postingsEnd - postingsStart;
    this.positionsEnd = positionsStart;
    this.listPositionsEnd = positionsEnd;
  }

  next(): boolean {
    if (this.left === 0 && !this.enterBlock()) return false;
    const { bits, counts } = this;
    this.left--;
    this.ordinal += bits.code(this.gapOrder) + 1;
    let flags = this.inAll;
    for (let rest = this.varying; rest !== 0; rest &= rest - 1) flags |= bits.bits(1) * (rest & -rest);
    const fields = flags & LISTS_FIELDS ? bits.bits(FIELD_COUNT) : flags & AS_TERM ? 1 << BODY : 0;
    if (((fields | this.fields) & ~(1 << BODY)) === 0) counts[BODY] = fields === 0 ? 0 : bits.code(this.countOrder) + 1;
    else {
      for (let field = 0; field < FIELD_COUNT; field++) {
        counts[field] = fields & (1 << field) ? bits.code(field === BODY ? this.countOrder : 0) + 1 : 0;
      }
    }
    this.roles = flags & (AS_TERM | AS_WORD);
    this.fields = fields;
    this.positionsRead = false;
    return true;
  }

  advance(ordinal: number): boolean {
    while (this.lastOrdinal < ordinal) {
      this.ordinal = this.lastOrdinal;
      if (!this.enterBlock()) return false;
    }
    while (this.ordinal < ordinal) {
      if (!this.positionsRead) this.passPositions();
      if (!this.next()) return false;
    }
    return this.ordinal === ordinal;
  }

  readPositionGaps(gaps: number[]): void {
    const bodyLengths = this.files.bodyLengths();
    const bits = (this.positionBits ??= this.openPositions());
    const { passed } = this;
    if (passed.length > 0) {
      for (let run = 0; run < passed.length; run += 3) {
        const order = positionOrder(passed[run + 1], passed[run + 2], bodyLengths[passed[run]]);
        for (let left = passed[run + 2]; left > 0; left--) bits.code(order);
      }
      passed.length = 0;
    }
    let at = 0;
    for (const field of POSITIONED_FIELDS) {
      const count = this.counts[field];
      if (count === 0) continue;
      const order = positionOrder(field, count, bodyLengths[this.ordinal]);
      for (const end = at + count; at < end; at++) gaps[at] = bits.code(order);
    }
    this.positionsRead = true;
  }

  private passPositions(): void {
    for (const field of POSITIONED_FIELDS)
      if (this.counts[field] > 0) this.passed.push(this.ordinal, field, this.counts[field]);
    this.positionsRead = true;
  }

  private openPositions(): BitReader {
    const { bytes, at } = this.files.positions.read(this.positionsStart, this.positionsEnd);
    return new BitReader(bytes, at);
  }

  private enterBlock(): boolean {
    const { blocks, bits } = this;
    if (blocks.at === this.listEnd) return false;
    this.positionsStart = this.positionsEnd;
    if (blocks.bytes[blocks.at] & HAS_SKIP_HEADER) {
      const length = blocks.varint() >> 1;
      this.lastOrdinal += blocks.varint();
      this.positionsEnd += blocks.varint();
      bits.seek(blocks.at);
      blocks.at += length;
    } else {
      this.lastOrdinal = PAST_ALL_ORDINALS;
      this.positionsEnd = this.listPositionsEnd;
      bits.seek(blocks.at);
      blocks.at = this.listEnd;
    }
    bits.bits(1);
    this.left = bits.code(0) + 1;
    this.inAll = bits.bits(FLAG_BITS);
    this.varying = this.left > 1 ? bits.bits(FLAG_BITS) : 0;
    this.gapOrder = bits.code(ORDER_ORDER);
    this.countOrder = bits.code(0);
    this.positionBits = undefined;
    this.positionsRead = true;
    if (this.passed.length > 0) this.passed.length = 0;
    return true;
  }
}
