import { type Compression, XZ, ZSTD } from './compression.js';
import { offsetAt, type RandomAccessFile, ZimFault } from './file.js';

// A cluster starts with a byte that names its compression. Its content is a table of offsets, and then the blobs.

const COMPRESSIONS: Record<number, Compression | 'none' | undefined> = { 0: 'none', 1: 'none', 4: XZ, 5: ZSTD };
/** The offsets of an extended cluster have 8 bytes, since it may be larger than 4 GiB. */
const EXTENDED = 0x10;
/** Writers count the table towards a cluster's size, so they never reach this. */
const MAX_BLOBS = 1_000_000;

/** Where a cluster lies in the file. It ends at `limit` or before. */
export interface ClusterRange {
  start: number;
  limit: number;
}

export interface Cluster {
  blobCount: number;
  unpackedBytes: number;
  /** Returns a blob, or its size if that is over `maxBytes`. */
  blob(index: number, maxBytes: number): Promise<Buffer | number>;
}

async function kindAt(
  file: RandomAccessFile,
  start: number,
): Promise<{ compression?: Compression | 'none'; width: number }> {
  const [kind = 0xff] = await file.readCached(start, 1);
  return { compression: COMPRESSIONS[kind & ~EXTENDED], width: kind & EXTENDED ? 8 : 4 };
}

/** Unpacks a compressed cluster. An uncompressed one stays on disk, whatever its size. */
export async function openCluster(file: RandomAccessFile, { start, limit }: ClusterRange): Promise<Cluster> {
  const { compression, width } = await kindAt(file, start);
  if (compression === undefined)
    throw new ZimFault(start, 'a cluster is damaged, or has a compression other than xz and zstd');
  const content = compression === 'none' ? undefined : await compression.unpack(file, start + 1, limit);
  const size = content?.length ?? Math.min(limit, file.size) - start - 1;
  // A view of the content would take all of it along to a worker thread, so each part is copied.
  const read = async (from: number, to: number): Promise<Buffer> =>
    content ? Buffer.from(content.subarray(from, to)) : file.read(start + 1 + from, to - from);
  const damaged = new ZimFault(start, "a cluster's table of blobs is damaged");
  const tableBytes = size < width ? 0 : offsetAt(await read(0, width), 0, width);
  if (tableBytes === 0 || tableBytes % width !== 0 || tableBytes > Math.min(size, MAX_BLOBS * width)) throw damaged;
  const table = await read(0, tableBytes);
  const offsets = Float64Array.from({ length: tableBytes / width }, (_, i) => offsetAt(table, i * width, width));
  if (offsets.some((offset, i) => offset < offsets[i - 1])) throw damaged;
  return {
    blobCount: offsets.length - 1,
    unpackedBytes: content?.length ?? 0,
    async blob(index, maxBytes) {
      const [from, to = Infinity] = offsets.subarray(index, index + 2);
      if (to > size) throw new ZimFault(start, 'a cluster lacks the content of an entry');
      return to - from > maxBytes ? to - from : read(from, to);
    },
  };
}

/** Finds the end of a cluster from its own bytes. The result is undefined if no whole cluster starts there. */
export async function findClusterEnd(file: RandomAccessFile, start: number): Promise<number | undefined> {
  const { compression, width } = await kindAt(file, start);
  if (compression !== 'none') return compression?.findEnd(file, start + 1);
  const first = await file.readOffset(start + 1, width);
  if (first === 0 || first % width !== 0) return undefined;
  const length = await file.readOffset(start + 1 + first - width, width);
  return length >= first && start + 1 + length <= file.size ? start + 1 + length : undefined;
}
