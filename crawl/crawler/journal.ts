import type { AbstractLevel } from 'abstract-level';
import { LRUCache } from 'lru-cache';
import type { Clock } from './ports.js';

export type Store = AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer>;

/** An object is stored as JSON, as it stands when the batch is cut. `undefined` deletes. */
type Value = object | string | Uint8Array | undefined;

const FLUSH_MS = 1000;
const MAX_CHANGES = 10_000;
const MAX_BYTES = 8 * 1024 * 1024;
const CACHED_OBJECTS = 20_000;
const SCAN_BATCH = 256;
const TEXT = { keyEncoding: 'utf8', valueEncoding: 'utf8' } as const;
const BYTES = { keyEncoding: 'utf8', valueEncoding: 'view' } as const;

/** Sorts after every key that starts with `prefix`. */
function endOf(prefix: string): string {
  return `${prefix}\u{10ffff}`;
}

function bytesOf(value: NonNullable<Value>): Buffer {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  return Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
}

/**
 * The crawler's state: a store behind a write buffer and a cache. Changes go to disk in atomic batches, and a batch
 * is cut between two turns of the event loop, so whatever is changed without an `await` survives a crash whole or
 * not at all. An object may leave the cache during an `await`: get it again afterwards.
 */
export class Journal {
  private changes = new Map<string, Value>();
  private writing = new Map<string, Value>();
  private bytes = 0;
  private readonly cache = new LRUCache<string, object>({ max: CACHED_OBJECTS });
  private readonly conditions = new Set<Promise<void>>();
  private last: Promise<void> = Promise.resolve();
  private next?: Promise<void>;
  private cancelTimer?: () => void;
  private closed = false;
  private mustSync = false;
  /** Runs just before a batch is cut. */
  beforeFlush: () => void = () => {};

  private readonly store: Store;
  private readonly prefix: string;

  constructor(
    section: Store,
    private readonly clock: Clock,
    private readonly onError: (error: unknown) => void,
  ) {
    // A sublevel copies every operation twice on its way down, which costs more than the write itself.
    const { db = section, prefix = '' } = section as { db?: Store; prefix?: string };
    this.store = prefix === '' ? section : db;
    this.prefix = prefix;
  }

  get<Shape extends object>(key: string): Shape | undefined {
    const cached = this.cache.get(key);
    if (cached) return cached as Shape;
    const buffer = this.bufferOf(key);
    if (buffer) return buffer.get(key) as Shape | undefined;
    const text = this.store.getSync<string, string>(this.prefix + key, TEXT);
    if (text === undefined) return undefined;
    const value = JSON.parse(text) as Shape;
    this.cache.set(key, value);
    return value;
  }

  getText(key: string): string | undefined {
    const buffer = this.bufferOf(key);
    return buffer
      ? (buffer.get(key) as string | undefined)
      : this.store.getSync<string, string>(this.prefix + key, TEXT);
  }

  getBytes(key: string): Uint8Array | undefined {
    const buffer = this.bufferOf(key);
    return buffer
      ? (buffer.get(key) as Uint8Array | undefined)
      : this.store.getSync<string, Uint8Array>(this.prefix + key, BYTES);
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
    this.conditions.add(work);
    work.then(
      () => this.conditions.delete(work),
      () => {},
    );
  }

  /** Whoever makes many changes waits for this between them, which bounds the buffer. */
  async room(): Promise<void> {
    if (this.changes.size >= MAX_CHANGES || this.bytes >= MAX_BYTES) await this.flush();
  }

  /** Resolves once every change made so far is on disk. */
  flush(): Promise<void> {
    const write = (): Promise<void> => {
      this.next = undefined;
      return this.write();
    };
    this.next ??= this.last = this.last.then(write, write);
    return this.next;
  }

  /** As `flush`, and the changes survive a power cut too. */
  sync(): Promise<void> {
    this.mustSync = true;
    return this.flush();
  }

  /** What follows the prefix, for the first keys after `prefix + after`. */
  async keys(prefix: string, limit: number, after = ''): Promise<string[]> {
    await this.flush();
    const start = this.prefix + prefix;
    const keys = await this.store.keys<string>({ gt: start + after, lt: endOf(start), limit, ...TEXT }).all();
    return keys.map((key) => key.slice(start.length));
  }

  /** All of `keys`, a batch at a time, so that the caller may change them meanwhile. */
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

  private touch(): void {
    if (this.closed) return;
    this.cancelTimer ??= this.clock.after(FLUSH_MS, () => void this.flush().catch(this.onError));
  }

  private bufferOf(key: string): Map<string, Value> | undefined {
    if (this.changes.has(key)) return this.changes;
    return this.writing.has(key) ? this.writing : undefined;
  }

  private change(key: string, value: Value): void {
    this.changes.set(key, value);
    this.touch();
  }

  private async write(): Promise<void> {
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
      await Promise.all(this.conditions);
      await this.store.batch(operations, options);
    } catch (error) {
      this.changes = new Map([...this.writing, ...this.changes]);
      this.touch();
      throw error;
    } finally {
      this.writing = new Map();
    }
  }
}
