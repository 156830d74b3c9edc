import type { AbstractLevel } from 'abstract-level';

/** The store is a LevelDB, a sublevel or a memory store, with `buffer` keys and values. The index owns all its keys. */
export type IndexStore = AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer>;

export interface IndexOptions {
  /** The index is `full` once its memory buffer holds this many bytes. The default is 16 MiB. */
  bufferBytes?: number;
  /** This limits all the index's caches together. The default is 32 MiB. */
  cacheBytes?: number;
}
