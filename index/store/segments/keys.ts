/**
 * Each of a segment's files has this number in its keys.
 *
 * The keys of an index are these. Numbers in keys are big-endian, and numbers in values are LEB128 varints unless said
 * otherwise. Texts are UTF-8, and sort by their bytes.
 * - A segment (4 bytes), a file (1) and a chunk (4) lead to 8 KiB of one of the segment's files.
 * - `ff 01` leads to the commit record.
 * - `ff 02` and a segment (4 bytes) lead to a bit for each of its live entries.
 *
 * A page is indexed as two entries, its own fields and its anchors, and an entry's ordinal is its place in its segment.
 * The files hold these:
 * - `entries` has, by ordinal, the page's id and the part's field lengths. For own fields it also has the stemmer, the
 *   day, four spans and the size of the summary.
 * - `summaries` has what `encodeSummary` writes for each entry.
 * - `terms` has the dictionary, as `DictionaryWriter` writes it.
 * - `postings` has each text's lists, as `ListWriter` writes them.
 * - `positions` has, for each block of postings, each posting's positions in title, URL, body and rest, padded to a
 *   byte at the block's end. They are in the Elias-Fano code, below the field's span, which is its length rounded up to
 *   one of 256 values.
 * - `head` is kept in memory. It has a Bloom filter of the texts, so that a miss seldom reads anything, and the first
 *   text and the size of each block of the dictionary.
 */
export const FILES = { entries: 0, summaries: 1, terms: 2, postings: 3, positions: 4, head: 5 } as const;
export type FileName = keyof typeof FILES;

/** Segments are numbered from 1 to below this. */
export const SEGMENT_LIMIT = 0xff000000;
/** Keys that are overwritten sort after all segments, so that LevelDB need not compact old segments at each commit. */
export const COMMIT_KEY: Buffer = Buffer.of(0xff, 1);

export function liveEntriesKey(segment: number): Buffer {
  return Buffer.concat([Buffer.of(0xff, 2), segmentKey(segment)]);
}

/** This key sorts before every other key of the segment, and after those of earlier segments. */
export function segmentKey(segment: number): Buffer {
  const key = Buffer.alloc(4);
  key.writeUInt32BE(segment);
  return key;
}

export function chunkKey(segment: number, file: FileName, chunk: number): Buffer {
  const key = Buffer.allocUnsafe(9);
  key.writeUInt32BE(segment);
  key[4] = FILES[file];
  key.writeUInt32BE(chunk, 5);
  return key;
}

export interface ChunkPut {
  type: 'put';
  key: Buffer;
  value: Buffer;
}

export function put(key: Buffer, bytes: Uint8Array): ChunkPut {
  return { type: 'put', key, value: Buffer.from(bytes) };
}

export function damagedIndexError(what: string): Error {
  return Object.assign(new Error(`the index is damaged: ${what}`), { code: 'INDEX_DAMAGED' });
}
