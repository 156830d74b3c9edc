import type { Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';

/** The start of a body. `more` is true if a size limit cut the body short. */
export interface BodyChunks {
  chunks: Buffer[];
  more: boolean;
}

const CHUNK = { chunkSize: 64 * 1024 };
const MAX_CODINGS = 2;

const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => createGunzip(CHUNK)],
  ['x-gzip', () => createGunzip(CHUNK)],
  ['br', () => createBrotliDecompress(CHUNK)],
  // Servers send this coding both with and without its zlib header.
  ['deflate', (firstByte) => ((firstByte & 0x0f) === 8 ? createInflate(CHUNK) : createInflateRaw(CHUNK))],
]);

/**
 * Returns the codings to undo, outermost first, or undefined if one is unsupported. Words that name no coding, such as
 * `none` or `utf-8`, are ignored as browsers ignore them.
 */
export function codingsOf(header: string | undefined): string[] | undefined {
  const names = header?.toLowerCase().split(/[\s,]+/) ?? [];
  const codings = names.filter((name) => DECODERS.has(name)).reverse();
  return codings.length > MAX_CODINGS || names.includes('zstd') || names.includes('compress') ? undefined : codings;
}

/** Undoes one coding and stops just past `limit` bytes. Rejects if the stream is broken, or ends early by itself. */
export function decode(coding: string, input: BodyChunks, limit: number): Promise<BodyChunks> {
  const encoded = Buffer.concat(input.chunks);
  const decoder = encoded.length === 0 ? undefined : DECODERS.get(coding)?.(encoded[0]);
  if (decoder === undefined) return Promise.resolve(input);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    decoder.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      length += chunk.length;
      if (length <= limit) return;
      decoder.destroy();
      resolve({ chunks, more: true });
    });
    decoder.on('end', () => resolve({ chunks, more: input.more }));
    decoder.on('error', (error) => (input.more ? resolve({ chunks, more: true }) : reject(error)));
    decoder.end(encoded);
  });
}
