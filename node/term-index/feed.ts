import type { PartitionSet } from '../../index/mod.js';
import type { FeedChange, FeedCursor, FeedResponse } from '../../protocol/mod.js';

/**
 * Term partitions are derived from the homes' pages, and follow them by reading their logs. So they need no repair of
 * their own: a new holder reads from the start. The two ends of a feed differ by what the term partitions hold.
 */
export interface FeedReader {
  /** How long the homes must have been still before their followers are told, and the longest that they wait. */
  readonly stillMs: number;
  readonly longestMs: number;
  /** What a holder of these term partitions lacks. The cursors name home partitions that are ready here. */
  read(terms: PartitionSet, cursors: FeedCursor[]): Promise<FeedResponse>;
}

export interface FeedSink {
  /** Whether the feed is wanted even by a node with no term partition. */
  readonly always: boolean;
  readonly checkpoint: Uint8Array | undefined;
  /** Whether a flush must come before more changes. */
  readonly full: boolean;
  /** Throws a RangeError for a malformed change. */
  apply(change: FeedChange): void | Promise<void>;
  /** Called after the changes of one response. */
  applied?(): void;
  retain(terms: PartitionSet): void;
  flush(checkpoint: Uint8Array): Promise<void>;
  close(): Promise<void>;
}
