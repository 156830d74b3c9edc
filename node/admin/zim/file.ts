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

  async read(offset: number, length: number): Promise<Buffer> {
    this.signal?.throwIfAborted();
    if (offset >= this.size || length <= 0) return Buffer.alloc(0);
    const bytes = Buffer.allocUnsafe(Math.min(length, this.size - offset));
    const { bytesRead } = await this.handle.read(bytes, 0, bytes.length, offset);
    return bytes.subarray(0, bytesRead);
  }

  /** Reads a few bytes through a cache, for the tables and entries that lie side by side. */
  async readCached(offset: number, length: number): Promise<Buffer> {
    const from = offset % PAGE_BYTES;
    if (from + length > PAGE_BYTES) return this.read(offset, length);
    let page = this.pages.get(offset - from);
    if (page === undefined) this.pages.set(offset - from, (page = await this.read(offset - from, PAGE_BYTES)));
    return page.subarray(from, from + length);
  }

  /** Reads an offset of 8 or 4 bytes. One that lies beyond the end of the file reads as infinite. */
  async readOffset(offset: number, width = 8): Promise<number> {
    const bytes = await this.readCached(offset, width);
    return bytes.length < width ? Infinity : offsetAt(bytes, 0, width);
  }

  async *pieces(start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < Math.min(end, this.size); at += PIECE_BYTES) {
      yield await this.read(at, Math.min(PIECE_BYTES, end - at));
    }
  }
}

export function offsetAt(bytes: Buffer, at: number, width = 8): number {
  return width === 4 ? bytes.readUInt32LE(at) : Number(bytes.readBigUInt64LE(at));
}
