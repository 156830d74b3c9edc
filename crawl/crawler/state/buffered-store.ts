import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import type { CrawlClock, CrawlStore } from '../model/ports.js';

/** An object is stored as JSON, in the state that it has when its batch is formed. `undefined` deletes the key. */
type StoredValue = object | string | Uint8Array | undefined;

/** A crash repeats the requests of about this long. */
const FLUSH_MS = 1000;
const MAX_CHANGES = 10_000;
const MAX_BYTES = 8 * 1024 * 1024;
const CACHED_OBJECTS = 20_000;
const SCAN_BATCH = 256;

function bytesOf(value: NonNullable<StoredValue>): Buffer {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  return Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
}

/**
 * A key-value store behind a write buffer and a cache. Changes go to disk in atomic batches, and no batch is formed
 * during synchronous code, so whatever is changed without an `await` survives a crash whole or not at all. An object
 * may leave the cache during an `await`, so callers get it again afterwards.
 */
export class BufferedStore {
  private changes = new Map<string, StoredValue>();
  private writing = new Map<string, StoredValue>();
  private bytes = 0;
  private readonly cache = new LRUCache<string, object>({ max: CACHED_OBJECTS });
  private readonly prerequisites = new Set<Promise<void>>();
  private readonly writeLock = new Mutex();
  private next?: Promise<void>;
  private cancelTimer?: () => void;
  private closed = false;
  private mustSync = false;
  /** It is called just before a batch is formed, and may add changes to it. */
  beforeFlush: () => void = () => {};

  private readonly db: CrawlStore;
  private readonly prefix: string;

  constructor(
    section: CrawlStore,
    private readonly clock: CrawlClock,
    private readonly onError: (error: unknown) => void,
  ) {
    // A sublevel copies every operation twice on its way down, which costs more than the write itself.
    const { db = section, prefix = '' } = section as { db?: CrawlStore; prefix?: string };
    this.db = prefix === '' ? section : db;
    this.prefix = prefix;
  }

  get<Shape extends object>(key: string): Shape | undefined {
    const cached = this.cache.get(key);
    if (cached) return cached as Shape;
    const stored = this.read<Shape | string>(key, 'utf8');
    if (typeof stored !== 'string') return stored;
    const value = JSON.parse(stored) as Shape;
    this.cache.set(key, value);
    return value;
  }

  getText(key: string): string | undefined {
    return this.read<string>(key, 'utf8');
  }

  getBytes(key: string): Uint8Array | undefined {
    return this.read<Uint8Array>(key, 'view');
  }

  set(key: string, value: object): void {
    if (this.changes.get(key) === value) return;
    this.cache.set(key, value);
    this.change(key, value);
  }

  setRaw(key: string, value: string | Uint8Array): void {
    this.bytes += value.length;
    this.change(key, value);
  }

  delete(key: string): void {
    this.cache.delete(key);
    this.change(key, undefined);
  }

  /** No later batch is written before `work` is done, and none at all if it fails. */
  dependOn(work: Promise<void>): void {
    this.prerequisites.add(work);
    // A failed prerequisite stays in the set, and fails every later write.
    work.then(() => this.prerequisites.delete(work)).catch(() => {});
  }

  /** Flushes if the buffer is full. A caller that makes many changes awaits this between them. */
  async waitForCapacity(): Promise<void> {
    if (this.changes.size >= MAX_CHANGES || this.bytes >= MAX_BYTES) await this.flush();
  }

  /** Resolves once every change made so far is on disk. */
  flush(): Promise<void> {
    return (this.next ??= this.writeLock.runExclusive(() => this.write()));
  }

  /** Flushes so that the changes survive a power cut too. */
  sync(): Promise<void> {
    this.mustSync = true;
    return this.flush();
  }

  /** Returns the first `limit` keys that have the prefix and follow `prefix + after`, with the prefix removed. */
  async keys(prefix: string, limit: number, after = ''): Promise<string[]> {
    await this.flush();
    const start = this.prefix + prefix;
    const range = { gt: start + after, lt: `${start}\u{10ffff}`, limit, keyEncoding: 'utf8' };
    const keys = await this.db.keys<string>(range).all();
    return keys.map((key) => key.slice(start.length));
  }

  /** Yields all keys with the prefix, reading a batch at a time so that the caller may change them meanwhile. */
  async *scan(prefix: string, after = ''): AsyncGenerator<string> {
    for (;;) {
      const keys = await this.keys(prefix, SCAN_BATCH, after);
      yield* keys;
      if (keys.length < SCAN_BATCH) return;
      after = keys[keys.length - 1];
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.flush();
  }

  private scheduleFlush(): void {
    if (this.closed) return;
    this.cancelTimer ??= this.clock.after(FLUSH_MS, () => void this.flush().catch(this.onError));
  }

  private read<Raw>(key: string, valueEncoding: 'utf8' | 'view'): Raw | undefined {
    const buffer = this.changes.has(key) ? this.changes : this.writing;
    if (buffer.has(key)) return buffer.get(key) as Raw | undefined;
    return this.db.getSync<string, Raw>(this.prefix + key, { keyEncoding: 'utf8', valueEncoding });
  }

  private change(key: string, value: StoredValue): void {
    this.changes.set(key, value);
    this.scheduleFlush();
  }

  private async write(): Promise<void> {
    this.next = undefined;
    this.beforeFlush();
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (this.changes.size === 0) return;
    // The store copies any option into every operation, which doubles its cost.
    const options: object = this.mustSync ? { sync: true } : {};
    this.mustSync = false;
    this.writing = this.changes;
    this.changes = new Map();
    this.bytes = 0;
    try {
      // A chained batch would keep its native memory until some full garbage collection.
      const operations = Array.from(this.writing, ([name, value]) => {
        const key = Buffer.from(this.prefix + name);
        return value === undefined
          ? { type: 'del' as const, key }
          : { type: 'put' as const, key, value: bytesOf(value) };
      });
      await Promise.all(this.prerequisites);
      await this.db.batch(operations, options);
    } catch (error) {
      this.changes = new Map([...this.writing, ...this.changes]);
      this.scheduleFlush();
      throw error;
    } finally {
      this.writing = new Map();
    }
  }
}
