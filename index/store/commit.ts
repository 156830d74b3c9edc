import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { IndexStore } from './indexes.js';
import { COMMIT_KEY, damagedIndexError, deletionsKey, put, SEGMENT_LIMIT, segmentKey } from './keys.js';
import type { SegmentInfo } from './stored-segment.js';

/** Raise this with any change to the bytes that an index stores. Indexes of another version must be rebuilt. */
export const INDEX_FORMAT_VERSION = 1;

/** The commit point is the one record that lists the index's segments. Replacing it changes the index atomically. */
export interface CommitPoint {
  checkpoint: Uint8Array;
  segments: SegmentInfo[];
}

export async function readCommit(store: IndexStore): Promise<CommitPoint | undefined> {
  const stored = await store.get(COMMIT_KEY);
  if (stored === undefined) return undefined;
  const reader = new ByteReader(new Uint8Array(stored));
  const version = reader.varint();
  if (version !== INDEX_FORMAT_VERSION) {
    const message = `the index has format ${version}, and this release reads format ${INDEX_FORMAT_VERSION}`;
    throw Object.assign(new Error(message), { code: 'INDEX_FORMAT' });
  }
  const checkpoint = reader.run().slice();
  const segments = Array.from({ length: reader.varint() }, () => ({
    number: reader.varint(),
    entries: reader.varint(),
    bytes: reader.varint(),
    entryBytes: reader.varint(),
    headBytes: reader.varint(),
  }));
  return { checkpoint, segments };
}

/** `deletions` maps a segment's number to its changed bitmap of deleted entries. `gone` lists the removed segments. */
export async function writeCommit(
  store: IndexStore,
  commit: CommitPoint,
  deletions: Map<number, Uint8Array>,
  gone: number[],
): Promise<void> {
  const out = new ByteWriter();
  out.varint(INDEX_FORMAT_VERSION);
  out.run(commit.checkpoint);
  out.varint(commit.segments.length);
  for (const { number, entries, bytes, entryBytes, headBytes } of commit.segments) {
    for (const value of [number, entries, bytes, entryBytes, headBytes]) out.varint(value);
  }
  const puts = [...deletions].map(([segment, bits]) => put(deletionsKey(segment), bits));
  const removals = gone.map((segment) => ({ type: 'del' as const, key: deletionsKey(segment) }));
  // `sync` is LevelDB's own option, which the abstract store passes on but does not declare.
  const durably: object = { sync: true };
  await store.batch([put(COMMIT_KEY, out.view()), ...puts, ...removals], durably);
}

export async function readDeletions(store: IndexStore, segment: number): Promise<Uint8Array> {
  const bits = await store.get(deletionsKey(segment));
  if (bits === undefined) throw damagedIndexError(`segment ${segment} lacks its deletions`);
  return bits;
}

export function eraseSegment(store: IndexStore, segment: number): Promise<void> {
  return store.clear({ gte: segmentKey(segment), lt: segmentKey(segment + 1) });
}

/**
 * Erases segments and frees their disk space, with that of any erased earlier from number `from` on. LevelDB frees keys
 * only when it compacts their range, which it has no cause to do once writes have moved on to later segments.
 */
export async function eraseAndCompact(store: IndexStore, segments: number[], from: number): Promise<void> {
  // Any compaction writes out the memtable. Keys that left it together with their tombstones would not be compacted.
  await compact(store, from, from);
  for (const segment of segments) await eraseSegment(store, segment);
  await compact(store, from, Math.max(...segments) + 1);
}

/** Compacts a range of segments. Only the root database can do that, and a memory store does not need it. */
async function compact(store: IndexStore, from: number, to: number): Promise<void> {
  const root: unknown = 'db' in store ? store.db : store;
  if (!canCompact(root)) return;
  const [start, end] = [from, to].map((segment) => store.prefixKey(segmentKey(segment), 'buffer'));
  await root.compactRange(start, end, { keyEncoding: 'buffer' });
}

interface CompactableDatabase {
  compactRange(start: Buffer, end: Buffer, options: { keyEncoding: 'buffer' }): Promise<void>;
}

function canCompact(database: unknown): database is CompactableDatabase {
  return typeof database === 'object' && database !== null && 'compactRange' in database;
}

/** Erases what a crash left behind: segments half written, and those merged but not yet erased. */
export async function eraseSegmentsExcept(store: IndexStore, kept: number[]): Promise<void> {
  let from = 1;
  for (const segment of [...kept.toSorted((a, b) => a - b), SEGMENT_LIMIT]) {
    if (from < segment) await store.clear({ gte: segmentKey(from), lt: segmentKey(segment) });
    from = segment + 1;
  }
}
