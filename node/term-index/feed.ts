import type { PartitionSet } from '../../index/mod.js';
import type { FeedChange, FeedCursor, FeedResponse } from '../../protocol/mod.js';

/**
 * Term partitions are derived from the home partitions by reading their logs as a change feed. They need no repair of
 * their own, because a new holder reads from the start. A reader makes the feed, and a `FeedSink` stores it.
 */
export interface FeedReader {
  /** Followers are notified once nothing has changed for `debounceMs`, and after `maxWaitMs` at the latest. */
  readonly debounceMs: number;
  readonly maxWaitMs: number;
  /** Returns the changes after the cursors, for these term partitions. The cursors' homes must be ready here. */
  read(terms: PartitionSet, cursors: FeedCursor[]): Promise<FeedResponse>;
}

export interface FeedSink {
  /** If this is true, even a node with no term partition follows the feed. */
  readonly always: boolean;
  readonly checkpoint: Uint8Array | undefined;
  /** While this is true, a flush must come before more changes. */
  readonly full: boolean;
  /** Throws a RangeError for a malformed change. */
  apply(change: FeedChange): void | Promise<void>;
  /** This is called after the changes of one response have been applied. */
  applied?(): void;
  retain(terms: PartitionSet): void;
  flush(checkpoint: Uint8Array): Promise<void>;
  close(): Promise<void>;
}
