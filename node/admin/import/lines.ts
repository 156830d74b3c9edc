import { getEncoding } from 'encoding-sniffer/sniffer';
import { type Bytes, gzipFault, peek } from './bytes.js';

export const MAX_LINE_BYTES: number = 16 * 1024 * 1024;
const LINE_FEED = 0x0a;

/** `ended` is false for a last line with no line break, as a file that was cut off has. */
export type Line = { number: number } & ({ text: string; ended: boolean } | { fault: string });

/** The lines of a text file, in UTF-8 or in the UTF-16 that its BOM names. */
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
    for await (const chunk of asUtf8(file)) {
      let start = 0;
      for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
        add(chunk.subarray(start, end));
        yield* take(true);
      }
      if (start < chunk.length) add(chunk.subarray(start));
    }
  } catch (error) {
    yield { number: number + 1, fault: gzipFault(error) };
    return;
  }
  if (length > 0) yield* take(false);
}

async function* asUtf8(file: Bytes): Bytes {
  const [head, bytes] = await peek(file, 4);
  const encoding = getEncoding(head, { defaultEncoding: 'utf-8' });
  if (encoding === 'UTF-8') return yield* bytes;
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
