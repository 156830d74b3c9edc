import { finished } from 'node:stream/promises';
import { createGunzip, type Gunzip, type InflateRaw } from 'node:zlib';
import { fileTypeFromBuffer } from 'file-type';
import { GET_WHOLE_COPY } from '../../json-lines/batch.js';

/** Deflate expands about a thousandfold at most, so small pieces of input bound the output held in memory. */
const GZIP_PIECE_BYTES = 16 * 1024;
const HEAD_BYTES = 1024;
/** Given more than the signature, file-type would look inside an archive and name a subtype such as `docx`. */
const SIGNATURE_BYTES = 8;

export type ByteStream = AsyncIterable<Buffer, void>;

export interface SniffedFile {
  head: Buffer;
  /** The usual file name extension of the binary format whose signature the file starts with. */
  extension?: string;
  /** The whole file, head included. A read error is thrown after the bytes that came before it. */
  bytes: ByteStream;
}

/** Looks at the start of a file, or at the start of its content if the file is gzipped. */
export async function sniffFile(file: ByteStream): Promise<SniffedFile> {
  return unzipped(await sniff(file));
}

export async function unzipped(file: SniffedFile): Promise<SniffedFile> {
  return file.extension === 'gz' ? sniff(decompress(file.bytes, createGunzip())) : file;
}

/** Looks at the start of a file as it is. */
export async function sniff(bytes: ByteStream): Promise<SniffedFile> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: Error | undefined;
  while (head.length < HEAD_BYTES) {
    const next = await rest.next().catch((error: Error) => void (failure = error));
    if (next === undefined || next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): ByteStream {
    yield head;
    if (failure !== undefined) throw failure;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  const type = await fileTypeFromBuffer(head.subarray(0, SIGNATURE_BYTES));
  return { head: head.subarray(0, HEAD_BYTES), extension: type?.ext, bytes: all() };
}

/** Yields the content of a gzip file or a deflate stream. Everything before a fault is yielded before the fault is thrown. */
export async function* decompress(bytes: ByteStream, gunzip: Gunzip | InflateRaw): ByteStream {
  // The stream is written to directly, because a pipeline that fails discards the good data left in its buffers.
  const output: Buffer[] = [];
  gunzip.on('data', (chunk: Buffer) => output.push(chunk));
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
        // zlib treats a zero byte after a member as padding, and would silently ignore the rest of the file.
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

/** Describes a zlib error for the user, and rethrows any other error. */
export function gzipFault(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  // An abort's code is a number.
  if (!String(code).startsWith('Z_')) throw error;
  return `the gzip file is ${code === 'Z_BUF_ERROR' ? 'cut off here' : `damaged (${message})`}; ${GET_WHOLE_COPY}`;
}
