import type { Fetcher, Renderer } from '../../crawl/mod.js';
import type { IndexStore } from '../../index/mod.js';
import type { Clock, Random, Signer, Transport } from '../../protocol/mod.js';
import type { Models } from '../inference/model-runner.js';
import type { Work } from '../workers/work.js';

/** A store is a LevelDB or an in-memory database, with `buffer` keys and values. */
export type Store = IndexStore;

export type StoreWrite = { type: 'put'; key: Buffer; value: Buffer } | { type: 'del'; key: Buffer };

/** A search query must never be logged. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;

/** A world holds everything outside the node that the node uses. Whoever makes a world also closes it. */
export interface World {
  clock: Clock;
  random: Random;
  store: Store;
  signer: Signer;
  transport: Transport;
  fetcher: Fetcher;
  /** A world without a renderer runs no page's scripts. */
  renderer?: Renderer;
  work: Work;
  /** A world without models searches by words alone, and still keeps and serves other members' vectors. */
  models?: Models;
  /** Long background work waits for this between its steps. The node sets it, to keep its searches ahead. */
  giveWay?: () => Promise<void> | undefined;
  /** A search calls this when it pauses in the middle of its work. The node sets it too. */
  noteSearch?: () => void;
  log: Log;
  /** A file that is needed for a while goes here, on the store's disk. The default is the system's folder for such files. */
  scratchFolder?: string;
  /** Measures how many bytes the store takes on disk, and how many are still free there. */
  disk: () => Promise<{ used: number; free: number }>;
}

/** A write with these options resolves only when it is on disk, and not just in the operating system's cache. */
export const DURABLY: object = { sync: true };
