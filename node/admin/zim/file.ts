import type { FileHandle } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';

const PAGE_BYTES = 16 * 1024;
const CACHED_PAGES = 64;
const PIECE_BYTES = 256 * 1024;

/** A part of an archive cannot be read. The message says why, and `offset` is where the part starts. */
export class ZimFault extends Error {
  constructor(
    readonly offset: number,
    message: string,
    /** The part may be well formed, but it is over a limit. */
    readonly isTooLarge = false,
  ) {
    super(message);
  }
}

/** Returns a fault as a value, and throws any other error again. */
export function asFault(error: unknown): ZimFault {
  if (error instanceof ZimFault) return error;
  throw error;
}

/** Reads a file at any offset. Every read is cut short at the end of the file, and fails once `signal` has fired. */
export class RandomAccessFile {
  private readonly pages = new LRUCache<number, Buffer>({ max: CACHED_PAGES });

  constructor(
    private readonly handle: FileHandle,
    readonly size: number,
    private readonly signal?: AbortSignal,
  ) {}

  read(offset: number, length: number): Promise<Buffer> {
    return this.readInto(Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset))), offset);
  }

  /**
   * Reads a few bytes through a cache, for the tables and entries that lie side by side. In a large directory most reads
   * miss, so a new page takes the memory of the oldest one. The result must be used at once, and not be kept.
   */
  async readCached(offset: number, length: number): Promise<Buffer> {
    const from = offset % PAGE_BYTES;
    if (from + length > PAGE_BYTES) return this.read(offset, length);
    let page = this.pages.get(offset - from);
    if (page === undefined) {
      const oldest = this.pages.size === CACHED_PAGES ? this.pages.pop() : undefined;
      page = await this.readInto(Buffer.from(oldest?.buffer ?? new ArrayBuffer(PAGE_BYTES)), offset - from);
      this.pages.set(offset - from, page);
    }
    return page.subarray(from, from + length);
  }

  /** Reads an offset of 8 or 4 bytes. One that lies beyond the end of the file reads as infinite. */
  async readOffset(offset: number, width = 8): Promise<number> {
    const bytes = await this.readCached(offset, width);
    return bytes.length < width ? Infinity : offsetAt(bytes, 0, width);
  }

  /** Each piece overwrites the one before it. */
  async *pieces(start: number, end: number): AsyncGenerator<Buffer> {
    let piece: Buffer | undefined;
    for (let at = start; at < Math.min(end, this.size); at += PIECE_BYTES) {
      piece ??= Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - at));
      yield await this.readInto(piece.subarray(0, end - at), at);
    }
  }

  private async readInto(bytes: Buffer, offset: number): Promise<Buffer> {
    this.signal?.throwIfAborted();
    const length = Math.min(bytes.length, this.size - offset);
    return bytes.subarray(0, length > 0 ? (await this.handle.read(bytes, 0, length, offset)).bytesRead : 0);
  }
}

export function offsetAt(bytes: Buffer, at: number, width = 8): number {
  return width === 4 ? bytes.readUInt32LE(at) : Number(bytes.readBigUInt64LE(at));
}
