// Reads LevelDB's tables, whose format is in its doc/table_format.md. The store never compresses their blocks.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CHECKED_PER_TURN, crc32c, findEnd, masked } from './crc32c.js';
import { LevelReader, type LevelWrite } from './level-bytes.js';

const FOOTER_BYTES = 48;
const MAGIC = Buffer.from('57fb808b247547db', 'hex');
/** A block is followed by a byte that names its compression, and by the checksum of both. */
const TRAILER_BYTES = 5;
/** A key ends with a byte that tells a put from a deletion, and with its sequence number. */
const KEY_SUFFIX_BYTES = 8;

interface BlockRange {
  start: number;
  end: number;
}

export async function isIntactTable(bytes: Buffer): Promise<boolean> {
  const blocks = listBlocks(bytes);
  if (blocks?.filters === undefined) return false;
  let unpaused = 0;
  for (const block of [...blocks.data, ...blocks.filters]) {
    if (!isIntactBlock(bytes, block)) return false;
    if ((unpaused += block.end - block.start) < CHECKED_PER_TURN) continue;
    unpaused = 0;
    await nextTurn();
  }
  return true;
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

/** Returns undefined if the footer or the index is damaged, and no `filters` if their list is. */
function listBlocks(bytes: Buffer): { data: BlockRange[]; filters?: BlockRange[] } | undefined {
  if (bytes.length < FOOTER_BYTES || !bytes.subarray(-MAGIC.length).equals(MAGIC)) return undefined;
  const listed = (index: BlockRange): BlockRange[] | undefined =>
    isIntactBlock(bytes, index)
      ? [...rowsOf(bytes, index)].map(([, value]) => readRange(new LevelReader(value)))
      : undefined;
  try {
    const footer = new LevelReader(bytes.subarray(-FOOTER_BYTES));
    const [filters, data] = [listed(readRange(footer)), listed(readRange(footer))];
    return data && { data, filters };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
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
