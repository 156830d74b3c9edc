import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { IndexStore } from './index-store.js';
import { COMMIT_KEY, damagedIndexError, deletionsKey, put } from './keys.js';
import type { SegmentInfo } from './stored-segment.js';

/** Raise this with any change to the bytes that an index stores. Indexes of another version must be rebuilt. */
export const INDEX_FORMAT_VERSION = 2;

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
  const checkpoint = reader.prefixed().slice();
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
  out.prefixed(commit.checkpoint);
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
