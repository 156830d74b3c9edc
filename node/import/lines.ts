import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { getEncoding } from 'encoding-sniffer/sniffer';

export const MAX_LINE_BYTES: number = 16 * 1024 * 1024;
const LINE_FEED = 0x0a;
/** Deflate expands about a thousandfold at most, which bounds what one piece can become. */
const GZIP_PIECE_BYTES = 16 * 1024;

type Bytes = AsyncIterable<Buffer, void>;

/** `ended` is false for a last line with no line break, as a file that was cut off has. */
export type Line = { number: number } & ({ text: string; ended: boolean } | { fault: string });

/** The lines of a text file, gzipped or not, in UTF-8 or in the UTF-16 that its BOM names. */
export async function* readLines(file: Bytes): AsyncGenerator<Line> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 0;
  let pieces: Buffer[] = [];
  let length = 0;

  function add(piece: Buffer): void {
    length += piece.length;
    if (length <= MAX_LINE_BYTES) pieces.push(piece);
  }

  function take(ended: boolean): Line[] {
    const [bytes, tooLong] = [pieces.length === 1 ? pieces[0] : Buffer.concat(pieces), length > MAX_LINE_BYTES];
    [pieces, length] = [[], 0];
    if (tooLong) return [{ number: ++number, fault: 'the line is over 16 MiB; write one page a line, or shorten it' }];
    try {
      // A carriage return alone ends a line too.
      const texts = decoder.decode(bytes).trimEnd().split('\r');
      return texts.map((text, i) => ({ number: ++number, text, ended: ended || i < texts.length - 1 }));
    } catch {
      const cut = ended ? '' : ', or the file is cut off';
      return [{ number: ++number, fault: `the line is not UTF-8${cut}; save the file again as UTF-8` }];
    }
  }

  try {
    for await (const chunk of asUtf8(unzipped(file))) {
      let start = 0;
      for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
        add(chunk.subarray(start, end));
        yield* take(true);
      }
      if (start < chunk.length) add(chunk.subarray(start));
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    const what = code === 'Z_BUF_ERROR' ? 'cut off here' : `damaged (${message})`;
    yield { number: number + 1, fault: `the gzip file is ${what}; get a whole copy and import it again` };
    return;
  }
  if (length > 0) yield* take(false);
}

/** The first bytes, which say what the file is, and then the whole of it. */
async function peek(bytes: Bytes): Promise<[head: Buffer, all: Bytes]> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 4) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): Bytes {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [head.subarray(0, 4), all()];
}

async function* unzipped(file: Bytes): Bytes {
  const [head, bytes] = await peek(file);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return yield* bytes;
  // Fed by hand, since a pipeline that fails drops the good lines still in its buffers.
  const output: Buffer[] = [];
  const gunzip = createGunzip().on('data', (chunk: Buffer) => output.push(chunk));
  let wake = (): void => {};
  const outcome = finished(gunzip)
    .catch((error: Error) => error)
    .finally(() => wake());
  try {
    for await (const chunk of bytes) {
      for (let at = 0; at < chunk.length && !gunzip.destroyed; at += GZIP_PIECE_BYTES) {
        await new Promise<void>((resolve) =>
          gunzip.write(chunk.subarray(at, at + GZIP_PIECE_BYTES), (wake = () => resolve())),
        );
        yield* output.splice(0);
      }
      if (gunzip.destroyed) break;
    }
    gunzip.end();
    const error = await outcome;
    yield* output.splice(0);
    if (error) throw error;
  } finally {
    gunzip.destroy();
  }
}

async function* asUtf8(file: Bytes): Bytes {
  const [head, bytes] = await peek(file);
  const encoding = getEncoding(head, { defaultEncoding: 'utf-8' });
  if (encoding === 'UTF-8') return yield* bytes;
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
