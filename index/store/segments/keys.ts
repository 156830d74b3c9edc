/** Each of a segment's files has this number in its keys. */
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
