import type { Fetcher } from '../../crawl/mod.js';
import type { IndexStore } from '../../index/mod.js';
import type { Clock, Random, Signer, Transport } from '../../protocol/mod.js';
import type { Work } from '../workers/work.js';

/** A LevelDB or a memory store, with `buffer` keys and values. */
export type Store = IndexStore;

export type StoreWrite = { type: 'put'; key: Buffer; value: Buffer } | { type: 'del'; key: Buffer };

/** Entries never hold a query. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;

/** All that a node touches outside itself. Whoever makes a world also closes it. */
export interface World {
  clock: Clock;
  random: Random;
  store: Store;
  signer: Signer;
  transport: Transport;
  fetcher: Fetcher;
  work: Work;
  log: Log;
  /** The bytes that the store takes on disk, and those still free there. */
  disk: () => Promise<{ used: number; free: number }>;
}

/** Write options under which the write is on disk, not only with the operating system, when it resolves. */
export const DURABLY: object = { sync: true };
