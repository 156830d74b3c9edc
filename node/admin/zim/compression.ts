import { setImmediate as nextTurn } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { type RandomAccessFile, ZimFault } from './file.js';

/** Writers close a cluster at 1 or 2 MiB, so only one that holds a single large item is larger. */
export const MAX_CLUSTER_BYTES: number = 64 * 1024 * 1024;

/** The methods take the offset at which a compressed stream starts, one byte into its cluster. A decompressor is loaded at its first use. */
export interface Compression {
  /** Finds where the stream ends without unpacking it. The result is undefined if it is damaged or cut off. */
  findEnd(file: RandomAccessFile, start: number): Promise<number | undefined>;
  /** Unpacks a stream that ends before `limit`. Of one that the file's end cuts off, it returns the start. */
  unpack(file: RandomAccessFile, start: number, limit: number): Promise<Buffer>;
}

function tooLarge(start: number): ZimFault {
  return new ZimFault(start - 1, 'a cluster is larger than the limit of 64 MiB when unpacked', true);
}

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;
const ZSTD_BLOCK_HEADER_BYTES = 3;
const [RUN_BLOCK, COMPRESSED_BLOCK] = [1, 2];

interface ZstdFrame {
  /** These are the offsets of the last block that is there in full, and of its end. */
  lastBlock: number;
  end: number;
  isWhole: boolean;
  /** The content is at most this long. */
  bound: number;
}

/** Follows the headers of a frame's blocks (RFC 8878), which give its length. */
async function measureFrame(file: RandomAccessFile, start: number, limit: number): Promise<ZstdFrame | undefined> {
  const header = await file.readCached(start, 5);
  if (header.length < 5 || header.readUInt32LE(0) !== ZSTD_MAGIC) return undefined;
  const flags = header[4];
  const isSingleSegment = (flags >> 5) & 1;
  const fields = 1 - isSingleSegment + [0, 1, 2, 4][flags & 3] + [isSingleSegment, 2, 4, 8][flags >> 6];
  const frame = { lastBlock: 0, end: start + header.length + fields, isWhole: false, bound: 0 };
  while (!frame.isWhole && frame.end + ZSTD_BLOCK_HEADER_BYTES <= limit) {
    const block = (await file.readCached(frame.end, ZSTD_BLOCK_HEADER_BYTES)).readUIntLE(0, ZSTD_BLOCK_HEADER_BYTES);
    const [type, size] = [(block >> 1) & 3, block >> 3];
    const end = frame.end + ZSTD_BLOCK_HEADER_BYTES + (type === RUN_BLOCK ? 1 : size);
    // A run of zeros would read as any number of empty blocks.
    if (block === 0 || size > ZSTD_BLOCK_BYTES || end > limit) break;
    frame.bound += type === COMPRESSED_BLOCK ? ZSTD_BLOCK_BYTES : size;
    [frame.lastBlock, frame.end, frame.isWhole] = [frame.end, end, (block & 1) === 1];
  }
  if (frame.isWhole && flags & 4) frame.end += 4;
  return frame.bound > 0 ? frame : undefined;
}

export const ZSTD: Compression = {
  async findEnd(file, start) {
    const frame = await measureFrame(file, start, file.size);
    return frame?.isWhole ? frame.end : undefined;
  },

  async unpack(file, start, limit) {
    const frame = await measureFrame(file, start, Math.min(limit, file.size));
    const damaged = new ZimFault(start - 1, "a cluster's zstd stream is damaged");
    if (frame === undefined) throw damaged;
    if (frame.end - start > MAX_CLUSTER_BYTES) throw tooLarge(start);
    const packed = await file.read(start, frame.end - start);
    // Marked as the last one, the block before a cut ends the frame.
    packed[frame.lastBlock - start] |= 1;
    const decoder = new (await import('zstddec')).ZSTDDecoder();
    await decoder.init();
    // The decoder gives no bytes if it fails, or if the content does not fit.
    const content = decoder.decode(packed, Math.min(frame.bound, MAX_CLUSTER_BYTES));
    if (content.length === 0) throw frame.bound > MAX_CLUSTER_BYTES ? tooLarge(start) : damaged;
    return Buffer.from(content.buffer, content.byteOffset, content.length);
  },
};

const XZ_FOOTER_BYTES = 12;
const XZ_FOOTER_MAGIC = 'YZ';

export const XZ: Compression = {
  /** The footer of a stream is known by its last two bytes, and by the checksum of the six before them. */
  async findEnd(file, start) {
    let [bytes, offset] = [Buffer.alloc(0), start];
    for await (const piece of file.pieces(start, start + MAX_CLUSTER_BYTES)) {
      const kept = bytes.subarray(-XZ_FOOTER_BYTES);
      [bytes, offset] = [Buffer.concat([kept, piece]), offset + bytes.length - kept.length];
      for (let at = 9; (at = bytes.indexOf(XZ_FOOTER_MAGIC, at + 1)) >= 0;) {
        if (bytes.readUInt32LE(at - 10) === crc32(bytes.subarray(at - 6, at))) return offset + at + 2;
      }
    }
    return undefined;
  },

  async unpack(file, start, limit) {
    const { XzReadableStream } = (await import('xz-decompress')).default;
    const packed = await file.read(start, Math.min(limit - start, MAX_CLUSTER_BYTES));
    const chunks: Uint8Array[] = [];
    let length = 0;
    try {
      for await (const chunk of new XzReadableStream(new Blob([packed]).stream())) {
        if ((length += chunk.length) > MAX_CLUSTER_BYTES) break;
        chunks.push(chunk);
        await nextTurn();
      }
    } catch {
      // Only at the end of the file is the output so far known to be right.
      if (limit < file.size) throw new ZimFault(start - 1, "a cluster's xz stream is damaged");
    }
    if (length > MAX_CLUSTER_BYTES) throw tooLarge(start);
    return Buffer.concat(chunks);
  },
};
