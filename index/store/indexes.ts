import type { AbstractLevel } from 'abstract-level';
import type { AnalysedPage, TermCounts } from '../model/document.js';
import type { PageId, PartitionSet } from '../model/partition.js';
import type { Term } from '../model/query.js';
import type { BodyPositions, PageSource, TermSource } from '../model/shard.js';

/** A LevelDB, a sublevel of one, or a memory store, with `buffer` keys and values. The index owns all its keys. */
export type IndexStore = AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer>;

export interface IndexOptions {
  /** The index is `full` once its memory buffer holds this many bytes. The default is 16 MiB. */
  bufferBytes?: number;
  /** This limits all the index's caches together. The default is 32 MiB. */
  cacheBytes?: number;
}

/**
 * Changes take effect at once, in memory. An index is derived data: after a crash it opens as of its last `flush`,
 * and its owner replays what came after that flush's checkpoint. Replaying a change twice does no harm.
 */
export interface UpdatableIndex {
  readonly checkpoint: Uint8Array | undefined;
  /** Whether the memory buffer has reached its bound. The owner must flush before it adds more. */
  readonly full: boolean;
  /** Removes a page and its anchors. */
  remove(id: PageId): void;
  /** Stores the changes made before this call, with the checkpoint, all or nothing. Merges follow in the background. */
  flush(checkpoint: Uint8Array): Promise<void>;
  /** Resolves when no merge is running or due. */
  merged(): Promise<void>;
  /** Waits for a running flush and abandons a merge. It does not flush, and leaves the store open. */
  close(): Promise<void>;
}

/** A visitor is called for each live page that has `term`, with the term's impact there. */
export type PostingVisitor = (term: string, id: PageId, stemmer: number, impact: number) => void;

export interface PageIndex extends PageSource, UpdatableIndex {
  /** Adds or replaces a page's own fields. Its anchors stay. */
  put(id: PageId, page: AnalysedPage): void;
  /** Replaces a page's anchor field. Anchors may come before their page, and count only while it is there. */
  putAnchors(id: PageId, anchors: TermCounts): void;
  places(ids: PageId[], words: Term[][]): (BodyPositions | undefined)[];
  removePartitions(partitions: PartitionSet): void;
  ids(partitions: PartitionSet): PageId[];
  /** Visits every posting of these partitions, one term after another, and yields to other work as it goes. */
  scan(partitions: PartitionSet, averages: number[], visit: PostingVisitor): Promise<void>;
}

/** A term index takes the slices that `slicePage` and `sliceAnchors` make. It counts even pages with no term in it. */
export interface TermIndex extends TermSource, UpdatableIndex {
  /** Throws a RangeError for a malformed slice, and then changes nothing. */
  put(id: PageId, slice: Uint8Array): void;
  putAnchors(id: PageId, slice: Uint8Array): void;
  /** Lets later flushes and merges drop the terms of all other partitions. */
  retain(termPartitions: PartitionSet): void;
}
