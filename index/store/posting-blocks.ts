import { ByteReader, ByteWriter } from './bytes.js';
import type { FileReader } from './paged-file.js';
import { ANCHOR_FIELDS, OWN_FIELDS, PostingCursor, writeCounts } from './posting.js';

/** Random access decodes half a block on average. */
const BLOCK_POSTINGS = 64;
/** In place of a block's length: the block runs to the end of the list, and needs no header to skip it by. */
const LAST_BLOCK = 0;

/** Writes one list after another. `positions` is undefined in an index that has none. */
export class PostingBlockWriter {
  private readonly block = new ByteWriter();
  private count = 0;
  private positionBytes = 0;
  private ordinal = 0;
  private blockBase = 0;

  constructor(
    private readonly postings: ByteWriter,
    private readonly positions: ByteWriter | undefined,
  ) {}

  add(ordinal: number, source: PostingCursor): void {
    if (this.count === BLOCK_POSTINGS) {
      this.postings.varint(this.block.length);
      this.postings.varint(this.ordinal - this.blockBase);
      this.postings.varint(this.positionBytes);
      this.endBlock();
    }
    this.block.varint(ordinal - this.ordinal);
    writeCounts(this.block, source.roles, source.counts, 0, OWN_FIELDS | ANCHOR_FIELDS);
    this.ordinal = ordinal;
    this.count++;
    if (this.positions === undefined || source.positionCount === 0) return;
    const reader = source.positions();
    const start = reader.at;
    reader.skipVarints(source.positionCount);
    this.positions.append(reader.bytes, start, reader.at);
    this.positionBytes += reader.at - start;
  }

  /** Tells whether the list had any posting. */
  endList(): boolean {
    if (this.count === 0) return false;
    this.postings.varint(LAST_BLOCK);
    this.ordinal = 0;
    this.endBlock();
    return true;
  }

  private endBlock(): void {
    this.postings.append(this.block.bytes, 0, this.block.length);
    this.block.length = this.count = this.positionBytes = 0;
    this.blockBase = this.ordinal;
  }
}

export class PostingBlockCursor extends PostingCursor {
  private readonly reader: ByteReader;
  private readonly listEnd: number;
  private blockEnd: number;
  private blockLast = 0;
  /** The ordinal that the next gap is added to. */
  private base = 0;
  private positionsStart = 0;
  private positionsEnd: number;
  private positionReader: ByteReader | undefined;
  /** Positions of this block up to the end of this posting, and how many of them `positionReader` has passed. */
  private positionsSeen = 0;
  private positionsRead = 0;

  constructor(
    postingFile: FileReader,
    start: number,
    end: number,
    private readonly positionFile: FileReader,
    listPositionsStart: number,
    private readonly listPositionsEnd: number,
  ) {
    super();
    this.reader = postingFile.read(start, end);
    this.blockEnd = this.reader.at;
    this.listEnd = this.reader.at + end - start;
    this.positionsEnd = listPositionsStart;
  }

  next(): boolean {
    if (this.reader.at === this.blockEnd && !this.enterBlock()) return false;
    this.ordinal = this.base += this.reader.varint();
    this.readCounts(this.reader);
    this.positionsSeen += this.positionCount;
    return true;
  }

  override advance(ordinal: number): boolean {
    while (this.blockLast < ordinal) {
      this.reader.at = this.blockEnd;
      this.base = this.blockLast;
      if (!this.enterBlock()) return false;
    }
    return super.advance(ordinal);
  }

  positions(): ByteReader {
    this.positionReader ??= this.positionFile.read(this.positionsStart, this.positionsEnd);
    this.positionReader.skipVarints(this.positionsSeen - this.positionCount - this.positionsRead);
    this.positionsRead = this.positionsSeen;
    return this.positionReader;
  }

  private enterBlock(): boolean {
    const { reader } = this;
    if (reader.at === this.listEnd) return false;
    const length = reader.varint();
    this.positionsStart = this.positionsEnd;
    if (length === LAST_BLOCK) {
      this.blockLast = 2 ** 30 - 1;
      this.positionsEnd = this.listPositionsEnd;
      this.blockEnd = this.listEnd;
    } else {
      this.blockLast += reader.varint();
      this.positionsEnd += reader.varint();
      this.blockEnd = reader.at + length;
    }
    this.positionReader = undefined;
    this.positionsSeen = this.positionsRead = 0;
    return true;
  }
}
