import { BitWriter } from '../../encoding/bits.js';
import { ByteReader } from '../../encoding/bytes.js';
import type { ByteSource } from '../postings/posting-list.js';
import type { IndexStore } from './index-store.js';
import { chunkKey, type ChunkPut, damagedIndexError, type FileName, put } from './keys.js';
import type { CacheTable } from './read-cache.js';

/** A file is a run of bytes, stored in chunks of this size with a key each. */
const CHUNK_BYTES = 8192;
/** A reader without a cache keeps this many chunks, since a merge reads the parts of a long list side by side. */
const RECENT_CHUNKS = 4;
const NO_BYTES = new Uint8Array(0);

export class FileWriter extends BitWriter {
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
export class FileReader implements ByteSource {
  private lastIndex = -1;
  private last: Uint8Array = NO_BYTES;
  private readonly recent = new Map<number, Uint8Array>();

  constructor(
    private readonly store: IndexStore,
    private readonly segment: number,
    private readonly name: FileName,
    private readonly cache?: CacheTable<number, Uint8Array>,
  ) {}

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
    const { cache, recent } = this;
    if (cache !== undefined) this.last = cache.get(index) ?? cache.set(index, this.load(index));
    else {
      this.last = recent.get(index) ?? this.load(index);
      recent.delete(index);
      recent.set(index, this.last);
      if (recent.size > RECENT_CHUNKS) recent.delete(recent.keys().next().value!);
    }
    this.lastIndex = index;
    return this.last;
  }

  private load(index: number): Uint8Array {
    const stored = this.store.getSync(chunkKey(this.segment, this.name, index));
    if (stored === undefined) throw damagedIndexError(`segment ${this.segment} lacks part of its ${this.name}`);
    return new Uint8Array(stored.buffer, stored.byteOffset, stored.length);
  }
}
