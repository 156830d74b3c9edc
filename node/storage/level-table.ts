// Reads LevelDB's tables, whose format is in its doc/table_format.md. The store never compresses their blocks.
import { type FileHandle, open } from 'node:fs/promises';
import { crc32c, findEnd, masked } from './crc32c.js';
import { LevelReader, type LevelWrite } from './level-bytes.js';

const FOOTER_BYTES = 48;
const MAGIC = Buffer.from('57fb808b247547db', 'hex');
/** A block is followed by a byte that names its compression, and by the checksum of both. */
const TRAILER_BYTES = 5;
/** A key ends with a byte that tells a put from a deletion, and with its sequence number. */
const KEY_SUFFIX_BYTES = 8;
/** A table is checked in pieces, since whole ones would pile up in memory until the next garbage collection. */
const PIECE_BYTES = 256 * 1024;

interface BlockRange {
  start: number;
  end: number;
}

/** Checks every block of a table against its checksum. */
export async function isIntactTable(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = pieceReader(file, size);
    const footer = readFooter(await read(Math.max(0, size - FOOTER_BYTES), size));
    if (footer === undefined) return false;
    const listsAt = Math.min(...footer.map(({ start }) => start));
    const blocks = listBlocks(await read(listsAt, size), listsAt);
    if (blocks?.filters === undefined) return false;
    let piece: Buffer = Buffer.alloc(0);
    let offset = 0;
    for (const block of [...blocks.data, ...blocks.filters]) {
      const { start, end } = block;
      if (start < offset || end + TRAILER_BYTES > offset + piece.length) {
        piece = await read((offset = start), Math.max(end + TRAILER_BYTES, start + PIECE_BYTES));
      }
      if (!isIntactBlock(piece, countedFrom(offset, block))) return false;
    }
    return true;
  } finally {
    await file.close();
  }
}

/** Returns a function that reads a range of a file, or as much of it as there is. Its bytes are valid until its next call. */
function pieceReader(file: FileHandle, size: number): (start: number, end: number) => Promise<Buffer> {
  let memory = Buffer.alloc(0);
  return async (start, end) => {
    const length = Math.max(0, Math.min(end, size) - start);
    if (length > memory.length) memory = Buffer.allocUnsafe(length);
    const { bytesRead } = await file.read(memory, 0, length, Math.min(start, size));
    return memory.subarray(0, bytesRead);
  };
}

/** Yields the writes of every block that has the right checksum, even if the table's index is lost. */
export function* writesOfTable(bytes: Buffer): Generator<LevelWrite> {
  const blocks = listBlocks(bytes)?.data.filter((block) => isIntactBlock(bytes, block)) ?? scanBlocks(bytes);
  for (const block of blocks) {
    for (const [name, value] of rowsOf(bytes, block)) {
      const suffix = name.length - KEY_SUFFIX_BYTES;
      const sequence = name.readUIntLE(suffix + 1, 6);
      yield { key: name.subarray(0, suffix), sequence, value: name[suffix] === 1 ? value : undefined };
    }
  }
}

/** Returns where the list of filters and the index lie, or undefined if these bytes end in no footer. */
function readFooter(bytes: Buffer): BlockRange[] | undefined {
  if (bytes.length < FOOTER_BYTES || !bytes.subarray(-MAGIC.length).equals(MAGIC)) return undefined;
  const footer = new LevelReader(bytes.subarray(-FOOTER_BYTES));
  return unlessOutOfRange(() => [readRange(footer), readRange(footer)]);
}

/**
 * Reads the lists of a table, whose bytes are given from `offset` to its end. It returns undefined if the footer or the index is
 * damaged, and no `filters` if their list is.
 */
function listBlocks(bytes: Buffer, offset = 0): { data: BlockRange[]; filters?: BlockRange[] } | undefined {
  const listed = (index: BlockRange): BlockRange[] | undefined =>
    isIntactBlock(bytes, index)
      ? [...rowsOf(bytes, index)].map(([, value]) => readRange(new LevelReader(value)))
      : undefined;
  const lists = unlessOutOfRange(() => readFooter(bytes)?.map((range) => listed(countedFrom(offset, range))));
  const [filters, data] = lists ?? [];
  return data && { data, filters };
}

/** A damaged length or offset leads outside the bytes. */
function unlessOutOfRange<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function countedFrom(offset: number, { start, end }: BlockRange): BlockRange {
  return { start: start - offset, end: end - offset };
}

/** Finds the data blocks from the start of the file by their checksums, as far as they are intact. */
function* scanBlocks(bytes: Buffer): Generator<BlockRange> {
  for (let start = 0; ;) {
    const found = findEnd(bytes, start, bytes.length - 4, (at, checksum) => checksum === bytes.readUInt32LE(at));
    const block = { start, end: (found ?? 0) - 1 };
    // The filter block follows the last data block, and ends in no possible number of restart points.
    if (block.end < start + 4 || rowsEnd(bytes, block) < start) return;
    yield block;
    start = block.end + TRAILER_BYTES;
  }
}

function readRange(reader: LevelReader): BlockRange {
  const start = reader.varint();
  return { start, end: start + reader.varint() };
}

function isIntactBlock(bytes: Buffer, { start, end }: BlockRange): boolean {
  return end + TRAILER_BYTES <= bytes.length && masked(crc32c(bytes, start, end + 1)) === bytes.readUInt32LE(end + 1);
}

/** A block ends with the offsets of its restart points, and their number. */
function rowsEnd(bytes: Buffer, { end }: BlockRange): number {
  return end - 4 * (bytes.readUInt32LE(end - 4) + 1);
}

function* rowsOf(bytes: Buffer, block: BlockRange): Generator<[key: Buffer, value: Buffer]> {
  let key = Buffer.alloc(0);
  for (const reader = new LevelReader(bytes.subarray(block.start, rowsEnd(bytes, block))); !reader.done;) {
    const [shared, added, valueBytes] = [reader.varint(), reader.varint(), reader.varint()];
    key = Buffer.concat([key.subarray(0, shared), reader.take(added)]);
    yield [key, reader.take(valueBytes)];
  }
}
