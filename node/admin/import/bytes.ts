import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { GET_WHOLE_COPY } from './entry.js';

/** Deflate expands about a thousandfold at most, which bounds what one piece can become. */
const GZIP_PIECE_BYTES = 16 * 1024;

export type Bytes = AsyncIterable<Buffer, void>;

/** The first bytes, which say what the file is, and then the whole of it. A failure keeps its place in the whole. */
export async function peek(bytes: Bytes, length: number): Promise<[head: Buffer, all: Bytes]> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: Error | undefined;
  while (head.length < length) {
    const next = await rest.next().catch((error: Error) => void (failure = error));
    if (next === undefined || next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): Bytes {
    yield head;
    if (failure !== undefined) throw failure;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [head.subarray(0, length), all()];
}

/** The file itself, or what its gzip members hold. All that precedes a fault comes out before it is thrown. */
export async function* unzipped(file: Bytes): Bytes {
  const [head, bytes] = await peek(file, 2);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return yield* bytes;
  // Fed by hand, since a pipeline that fails drops the good lines still in its buffers.
  const output: Buffer[] = [];
  const gunzip = createGunzip().on('data', (chunk: Buffer) => output.push(chunk));
  let wake = (): void => {};
  const outcome = finished(gunzip)
    .catch((error: Error) => error)
    .finally(() => wake());
  let fed = 0;
  try {
    for await (const chunk of bytes) {
      for (let at = 0; at < chunk.length && !gunzip.errored; at += GZIP_PIECE_BYTES) {
        const piece = chunk.subarray(at, at + GZIP_PIECE_BYTES);
        if (gunzip.bytesWritten === fed) await new Promise<void>((go) => gunzip.write(piece, (wake = () => go())));
        yield* output.splice(0);
        // zlib takes a zero after a member for padding, and would pass over the rest of the file without a word.
        const unread = piece.subarray(Math.max(0, gunzip.bytesWritten - fed));
        if (!gunzip.errored && unread.some(Boolean)) {
          throw Object.assign(new Error('zeros stand between its members'), { code: 'Z_DATA_ERROR' });
        }
        fed += piece.length;
      }
      if (gunzip.errored) break;
    }
    gunzip.end();
    const error = await outcome;
    yield* output.splice(0);
    if (error) throw error;
  } finally {
    gunzip.destroy();
  }
}

/** What `unzipped` threw, in words. Any other error is thrown on. */
export function gzipFault(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code?.startsWith('Z_')) throw error;
  return `the gzip file is ${code === 'Z_BUF_ERROR' ? 'cut off here' : `damaged (${message})`}; ${GET_WHOLE_COPY}`;
}
