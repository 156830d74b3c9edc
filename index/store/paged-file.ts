import type { LRUCache } from 'lru-cache';
import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { IndexStore } from './index-store.js';
import { chunkKey, type ChunkPut, damagedIndexError, type FileName, FILES, put } from './keys.js';

/** A file is a run of bytes, stored in chunks of this size with a key each. */
const CHUNK_BYTES = 8192;

/** Chunks never change, so no write invalidates them. */
export type ChunkCache = LRUCache<string, Uint8Array>;

export class FileWriter extends ByteWriter {
  private chunks = 0;

  constructor(
    private readonly segment: number,
    private readonly name: FileName,
  ) {
    super();
  }

  get size(): number {
    return this.chunks * CHUNK_BYTES + this.length;
  }

  /** Takes out the full chunks written so far. With `atEnd`, it takes the last partial chunk too. */
  drain(atEnd: boolean): ChunkPut[] {
    const puts: ChunkPut[] = [];
    let at = 0;
    while (this.length - at >= (atEnd ? 1 : CHUNK_BYTES)) {
      const chunk = this.bytes.subarray(at, Math.min(this.length, at + CHUNK_BYTES));
      puts.push(put(chunkKey(this.segment, this.name, this.chunks++), chunk));
      at += chunk.length;
    }
    this.bytes.copyWithin(0, at, this.length);
    this.length -= at;
    return puts;
  }
}

/** Reads a file's chunks. A merge passes no cache, since it reads in order and must not evict what searches use. */
export class FileReader {
  private lastIndex = -1;
  private last: Uint8Array = new Uint8Array(0);

  constructor(
    private readonly store: IndexStore,
    private readonly segment: number,
    private readonly name: FileName,
    private readonly cache?: ChunkCache,
  ) {}

  /** Returns a reader that is positioned at `start`. Its bytes may run on past `end`. */
  read(start: number, end: number): ByteReader {
    if (start === end) return new ByteReader();
    const first = Math.floor(start / CHUNK_BYTES);
    if (end <= (first + 1) * CHUNK_BYTES) return new ByteReader(this.chunk(first), start - first * CHUNK_BYTES);
    const bytes = new Uint8Array(end - start);
    for (let at = start, index = first; at < end; at = ++index * CHUNK_BYTES) {
      bytes.set(this.chunk(index).subarray(at - index * CHUNK_BYTES, end - index * CHUNK_BYTES), at - start);
    }
    return new ByteReader(bytes);
  }

  private chunk(index: number): Uint8Array {
    if (index === this.lastIndex) return this.last;
    const cacheKey = `${this.segment} ${FILES[this.name]} ${index}`;
    let chunk = this.cache?.get(cacheKey);
    if (chunk === undefined) {
      const stored = this.store.getSync(chunkKey(this.segment, this.name, index));
      if (stored === undefined) throw damagedIndexError(`segment ${this.segment} lacks part of its ${this.name}`);
      chunk = new Uint8Array(stored.buffer, stored.byteOffset, stored.length);
      this.cache?.set(cacheKey, chunk);
    }
    this.lastIndex = index;
    return (this.last = chunk);
  }
}
