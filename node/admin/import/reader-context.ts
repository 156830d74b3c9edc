import type { World } from '../../runtime/world.js';
import type { Checkpoints } from './checkpoints.js';
import type { ImportOptions } from './events.js';

/** This is what the reader of any format is given beside its file. */
export interface ReaderContext extends Pick<ImportOptions, 'publish' | 'baseUrl' | 'path'> {
  world: Pick<World, 'work' | 'fetcher' | 'clock' | 'disk' | 'scratchFolder'>;
  checkpoints: Checkpoints;
  signal?: AbortSignal;
  /** A reader that does not go from the start of its file to the end tells how far it is, from 0 to 1. */
  onProgress?: (fraction: number) => void;
}

/** This many pages are parsed concurrently, which is enough to fill the batches of the worker threads. */
const READ_AHEAD = 32;
const READ_AHEAD_BYTES = 4 * 1024 * 1024;

/** Holds the entries that are being parsed, in the order of the file. */
export class ReadAhead<Entry> {
  private readonly pending: { entry: Promise<Entry>; bytes: number }[] = [];

  get isEmpty(): boolean {
    return this.pending.length === 0;
  }

  get isFull(): boolean {
    return (
      this.pending.length > READ_AHEAD || this.pending.reduce((sum, { bytes }) => sum + bytes, 0) > READ_AHEAD_BYTES
    );
  }

  add(entry: Entry | Promise<Entry>, bytes = 0): void {
    this.pending.push({ entry: awaitedLater(Promise.resolve(entry)), bytes });
  }

  takeFirst(): Promise<Entry> {
    return this.pending.shift()!.entry;
  }

  entries(): Promise<Entry>[] {
    return this.pending.map(({ entry }) => entry);
  }
}

/** Keeps a rejection from counting as unhandled before the promise is awaited. */
export function awaitedLater<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
