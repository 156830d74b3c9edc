import { type Compression, XZ, ZSTD } from './compression.js';
import { offsetAt, type RandomAccessFile, ZimFault } from './file.js';

// A cluster starts with a byte that names its compression. Its content is a table of offsets, and then the blobs.

const COMPRESSIONS: Record<number, Compression | 'none' | undefined> = { 0: 'none', 1: 'none', 4: XZ, 5: ZSTD };
/** The offsets of an extended cluster have 8 bytes, since it may be larger than 4 GiB. */
const EXTENDED = 0x10;

/** Where a cluster lies in the file. It ends at `limit` or before. */
export interface ClusterRange {
  start: number;
  limit: number;
}

export interface Cluster {
  blobCount: number;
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
  const offsetOf = async (index: number): Promise<number> => {
    if ((index + 1) * width > size) return Infinity;
    return content ? offsetAt(content, index * width, width) : file.readOffset(start + 1 + index * width, width);
  };
  const first = await offsetOf(0);
  if (first === 0 || first % width !== 0 || first > size)
    throw new ZimFault(start, "a cluster's table of blobs is damaged");
  const blobCount = first / width - 1;
  return {
    blobCount,
    async blob(index, maxBytes) {
      const [from, to] = index < blobCount ? [await offsetOf(index), await offsetOf(index + 1)] : [0, 0];
      if (from < first || to < from || to > size) throw new ZimFault(start, 'a cluster lacks the content of an entry');
      if (to - from > maxBytes) return to - from;
      // A view of the cluster would take all of it along to a worker thread.
      return content ? Buffer.from(content.subarray(from, to)) : file.read(start + 1 + from, to - from);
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
