import { type BitSet, emptyBitSet } from '../../encoding/bit-set.js';
import { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import type { IndexedPart } from '../postings/posting.js';
import type { IndexStore } from './index-store.js';
import { COMMIT_KEY, damagedIndexError, liveEntriesKey, put } from './keys.js';
import type { SegmentInfo } from './stored-segment.js';

/** Raise this with any change to the bytes that an index stores. Indexes of another version must be rebuilt. */
export const INDEX_FORMAT_VERSION = 4;

/**
 * The commit point is the one record that lists the index's segments. Replacing it changes the index atomically.
 *
 * It is stored as the format's version, the checkpoint, the number of segments, and for each its number, part, entries
 * and bytes, and the sizes of its `entries` and `head` files. A flush or a merge first streams its new segments to the
 * store, and then writes this record and the changed deletions in one synced batch. Start-up reads only this, the live
 * sets and the entries, and erases any segment that is not named here.
 */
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
    part: reader.varint() as IndexedPart,
    entries: reader.varint(),
    bytes: reader.varint(),
    entryBytes: reader.varint(),
    headBytes: reader.varint(),
  }));
  return { checkpoint, segments };
}

/** `live` maps a segment's number to its changed set of live entries. `gone` lists the removed segments. */
export async function writeCommit(
  store: IndexStore,
  commit: CommitPoint,
  live: Map<number, BitSet>,
  gone: number[],
): Promise<void> {
  const out = new ByteWriter();
  out.varint(INDEX_FORMAT_VERSION);
  out.prefixed(commit.checkpoint);
  out.varint(commit.segments.length);
  for (const { number, part, entries, bytes, entryBytes, headBytes } of commit.segments) {
    for (const value of [number, part, entries, bytes, entryBytes, headBytes]) out.varint(value);
  }
  const puts = [...live].map(([segment, set]) => {
    const bits = new ByteWriter();
    for (const window of set) bits.uint32(window);
    return put(liveEntriesKey(segment), bits.view());
  });
  const removals = gone.map((segment) => ({ type: 'del' as const, key: liveEntriesKey(segment) }));
  // `sync` is LevelDB's own option, which the abstract store passes on but does not declare.
  const durably: object = { sync: true };
  await store.batch([put(COMMIT_KEY, out.view()), ...puts, ...removals], durably);
}

export async function readLiveEntries(store: IndexStore, { number, entries }: SegmentInfo): Promise<BitSet> {
  const bits = await store.get(liveEntriesKey(number));
  const live = emptyBitSet(entries);
  if (bits?.length !== live.byteLength) throw damagedIndexError(`segment ${number} lacks its set of live entries`);
  return live.map((_, window) => bits.readInt32LE(4 * window));
}
