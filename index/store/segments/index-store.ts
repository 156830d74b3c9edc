import type { AbstractLevel } from 'abstract-level';

/** The store is a LevelDB, a sublevel or a memory store, with `buffer` keys and values. The index owns all its keys. */
export type IndexStore = AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer>;

export interface IndexOptions {
  /** The index is `full` once its memory buffer holds this many bytes. The default is 32 MiB. */
  bufferBytes?: number;
  /** This limits all the index's caches together. The default is 32 MiB. */
  cacheBytes?: number;
  /** A request is refused past this much work, counted in postings. The default is 400 million. */
  maxWork?: number;
  /** A merge waits for this between its steps. */
  giveWay?: () => Promise<void> | undefined;
  /** A request calls this when it pauses, so that background work can wait until it has ended. */
  noteSearch?: () => void;
}
