import type { LineBatch } from '../../json-lines/batch.js';
import { type ByteStream, gzipFault } from './bytes.js';

export const MAX_LINE_BYTES: number = 16 * 1024 * 1024;
const LINE_FEED = 0x0a;
/** A batch of short lines is bounded too, since each gives a result. */
const BATCH_LINES = 256;

/** `numbers` has the number of each line in the file. */
export type NumberedLines = Omit<LineBatch, 'publish'> & { numbers: number[] };
export type LineFault = { number: number; fault: string };

/** Yields the lines of a text file that are not empty, as soon as they are whole. A line ends with LF, CR or both. */
export async function* splitLines(file: ByteStream, encoding: string): AsyncGenerator<NumberedLines | LineFault> {
  let number = 0;
  let lines: Buffer[] = [];
  let [ends, numbers]: number[][] = [[], []];
  /** These are the pieces of the line that has not ended yet. */
  let pieces: Buffer[] = [];
  let length = 0;

  function add(piece: Buffer): void {
    length += piece.length;
    if (length <= MAX_LINE_BYTES) pieces.push(piece);
  }

  function* endLine(): Generator<NumberedLines | LineFault> {
    number++;
    if (length > MAX_LINE_BYTES) {
      yield* takeBatch();
      yield { number, fault: 'the line is over 16 MiB; write one page a line, or shorten it' };
    } else {
      for (const piece of pieces) lines.push(piece);
      ends.push((ends.at(-1) ?? 0) + length);
      numbers.push(number);
    }
    [pieces, length] = [[], 0];
  }

  function* takeBatch(isCutOff = false): Generator<NumberedLines> {
    if (ends.length > 0) yield { bytes: Buffer.concat(lines), ends, numbers, isCutOff };
    [lines, ends, numbers] = [[], [], []];
  }

  try {
    let lastBreak = LINE_FEED;
    for await (const chunk of encoding === 'UTF-8' ? file : toUtf8(file, encoding)) {
      // Latin-1 has one character for each byte, so the offsets are the same.
      const breaks = /[\r\n]/g;
      const characters = chunk.toString('latin1');
      let start = 0;
      for (; breaks.test(characters); start = breaks.lastIndex) {
        const end = breaks.lastIndex - 1;
        if (end > start) add(chunk.subarray(start, end));
        if (length > 0) for (const part of endLine()) yield part;
        else if (chunk[end] !== LINE_FEED || lastBreak === LINE_FEED) number++;
        lastBreak = chunk[end];
        if (ends.length === BATCH_LINES) yield* takeBatch();
      }
      if (start < chunk.length) add(chunk.subarray(start));
      yield* takeBatch();
    }
  } catch (error) {
    yield { number: number + 1, fault: gzipFault(error) };
    return;
  }
  if (length > 0) yield* endLine();
  yield* takeBatch(true);
}

/** In UTF-16 the byte of a line feed also occurs within other characters, so lines are split after transcoding. */
async function* toUtf8(bytes: ByteStream, encoding: string): ByteStream {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
