/** A segment's files. */
export const FILES = { entries: 0, summaries: 1, terms: 2, postings: 3, positions: 4, head: 5, deletions: 6 } as const;
export type FileName = keyof typeof FILES;

/** Segments are numbered from 1, so the commit record sorts before them all. */
export const COMMIT_KEY: Buffer = Buffer.of(0);
export const SEGMENT_LIMIT = 0xffffffff;

/** Sorts before every key of this segment, and after those of earlier ones. */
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

export interface Put {
  type: 'put';
  key: Buffer;
  value: Buffer;
}

export function put(key: Buffer, bytes: Uint8Array): Put {
  return { type: 'put', key, value: Buffer.from(bytes) };
}

export function damaged(what: string): Error {
  return Object.assign(new Error(`the index is damaged: ${what}`), { code: 'INDEX_DAMAGED' });
}
