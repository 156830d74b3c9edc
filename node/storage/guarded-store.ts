import { AbstractLevel } from 'abstract-level';
import { Mutex } from 'async-mutex';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store, type StoreWrite } from '../runtime/world.js';

const MIB = 1024 * 1024;
/** This much disk is left free for LevelDB to write out its buffers, which it does in the background. */
const RESERVE_BYTES = 32 * MIB;
/** Small writes may use the reserve, so that a node on a nearly full disk still starts and removes pages. */
const SMALL_WRITE_BYTES = 64 * 1024;
const SMALL_RESERVE_BYTES = MIB;
/** Opening writes the buffers out, and a store that fails to open cannot even be read. */
const ROOM_TO_REOPEN_BYTES = 64 * MIB;
const REOPEN_EVERY_MS = 2000;
/** Iterators are LevelDB's own, so they decode only these encodings. */
const SUPPORTS = { encodings: { buffer: true, utf8: true, view: true }, getSync: true, explicitSnapshots: true };

export interface Disk {
  free(): number;
  syncLogs(): Promise<void>;
}

type WriteOptions = { sync?: boolean };
type NativeStore = Store & Pick<GuardedStore, 'compactRange' | 'approximateSize'>;

/**
 * Wraps LevelDB to give three guarantees that it does not give itself.
 *
 * - A synced write puts all earlier ones on disk. LevelDB syncs only its current log, and leaves the one before as it is.
 * - A write that fails has changed nothing, and harms no later one. LevelDB either fails for good, or goes on appending
 *   to a torn log, where the next start finds nothing. So nothing is written until it has been opened anew.
 * - A full disk refuses writes and leaves reads alone.
 *
 * The methods with an underscore are those that `abstract-level` asks of an implementation.
 */
export class GuardedStore extends AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer> {
  private readonly writes = new Mutex();
  private unsynced = false;
  /** A failed write may still have reached the log, so `undo` holds what its keys held before. */
  private failure: { cause: Error; undo: StoreWrite[] } | undefined;
  private reopenedAt = -Infinity;
  private closing: Promise<void> | undefined;
  /** `close` calls the first while the store can still be read, and the second when LevelDB has let go of its files. */
  beforeClose: (() => Promise<void>) | undefined;
  afterClose: (() => Promise<void>) | undefined;
  /** It is called after each write, with no keys if a range was cleared. */
  onWrite: ((keys?: Uint8Array[]) => void) | undefined;

  constructor(
    private readonly level: Store,
    private readonly disk: Disk,
  ) {
    super(SUPPORTS, { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  }

  override close(): Promise<void> {
    const close = async (): Promise<void> => {
      await this.beforeClose?.();
      await super.close().finally(this.afterClose);
    };
    return (this.closing ??= close());
  }

  async compactRange(start: Buffer, end: Buffer, options: object): Promise<void> {
    if (this.failure !== undefined || this.disk.free() < ROOM_TO_REOPEN_BYTES) return;
    await (this.level as NativeStore).compactRange(start, end, options);
  }

  approximateSize(start: Buffer, end: Buffer): Promise<number> {
    return (this.readable as NativeStore).approximateSize(start, end);
  }

  protected _open(): Promise<void> {
    return this.level.open();
  }

  protected _close(): Promise<void> {
    return this.writes.runExclusive(() => this.level.close());
  }

  protected async _get(key: Buffer, options: object): Promise<Buffer | undefined> {
    return this.readable.get(key, options);
  }

  protected _getSync(key: Buffer, options: object): Buffer | undefined {
    return this.readable.getSync(key, options);
  }

  protected async _getMany(keys: Buffer[], options: object): Promise<(Buffer | undefined)[]> {
    return this.readable.getMany(keys, options);
  }

  protected _iterator(options: object): unknown {
    return this.readable.iterator(options);
  }

  protected _keys(options: object): unknown {
    return this.readable.keys(options);
  }

  protected _values(options: object): unknown {
    return this.readable.values(options);
  }

  protected _snapshot(): unknown {
    return this.readable.snapshot();
  }

  protected _put(key: Buffer, value: Buffer, options: WriteOptions): Promise<void> {
    return this._batch([{ ...options, type: 'put', key, value }], options);
  }

  protected _del(key: Buffer, options: WriteOptions): Promise<void> {
    return this._batch([{ ...options, type: 'del', key }], options);
  }

  protected _batch(operations: StoreWrite[], { sync = false }: WriteOptions): Promise<void> {
    const options: object = { sync };
    return this.write(operations, async () => {
      if (sync && this.unsynced) await this.disk.syncLogs();
      await this.level.batch(operations, options);
      this.unsynced = !sync;
      this.onWrite?.(operations.map(({ key }) => (typeof key === 'string' ? Buffer.from(key) : key)));
    });
  }

  /** Clearing is not atomic, here or in LevelDB. */
  protected _clear(options: object): Promise<void> {
    return this.write([], () => {
      this.unsynced = true;
      return this.level.clear(options).finally(() => this.onWrite?.());
    });
  }

  private get readable(): Store {
    if (this.level.status === 'open') return this.level;
    // If opening failed, no write may come along to try again.
    if (this.level.status === 'closed') this.write([], () => Promise.resolve()).catch(() => {});
    throw new NodeError('busy', 'the store is being opened again after a failed write; try again in a moment');
  }

  /** Writes run one at a time, so that none is under way when another fails. */
  private write(operations: StoreWrite[], apply: () => Promise<void>): Promise<void> {
    const bytes = operations.reduce((sum, op) => sum + op.key.length + (op.type === 'put' ? op.value.length : 0), 0);
    return this.writes.runExclusive(async () => {
      if (this.disk.free() < bytes + (bytes > SMALL_WRITE_BYTES ? RESERVE_BYTES : SMALL_RESERVE_BYTES))
        throw diskFull();
      // The error may stem from an earlier compaction, so a write is tried twice.
      for (let tries = 1; ; tries++) {
        if (this.failure !== undefined) await this.reopen(this.failure);
        try {
          return await apply();
        } catch (error) {
          this.failure = { cause: error as Error, undo: [] };
          this.failure.undo = operations.map((operation) => this.undoOf(operation));
          if (tries === 2) throw cannotWrite(error as Error);
        }
      }
    });
  }

  private undoOf(operation: StoreWrite): StoreWrite {
    const key = Buffer.from(operation.key);
    const value = this.level.getSync(key);
    return value === undefined ? { type: 'del', key } : { type: 'put', key, value };
  }

  private async reopen({ cause, undo }: { cause: Error; undo: StoreWrite[] }): Promise<void> {
    if (this.disk.free() < ROOM_TO_REOPEN_BYTES) throw diskFull(cause);
    if (performance.now() < this.reopenedAt + REOPEN_EVERY_MS) throw cannotWrite(cause);
    try {
      await this.level.close();
      await this.level.open({ createIfMissing: false });
      await this.level.batch(undo, DURABLY);
      this.failure = undefined;
    } catch (error) {
      throw cannotWrite(((error as Error).cause ?? error) as Error);
    } finally {
      this.reopenedAt = performance.now();
    }
  }
}

function diskFull(cause?: Error): NodeError {
  return new NodeError('disk-full', 'the disk is full; free 256 MiB, and writing goes on by itself', { cause });
}

function cannotWrite(cause: Error): NodeError {
  return new NodeError('disk-failed', `the store cannot write (${cause.message}); check the disk and its quotas`, {
    cause,
  });
}
