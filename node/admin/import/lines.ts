import { type ByteStream, gzipFault } from './bytes.js';

export const MAX_LINE_BYTES: number = 16 * 1024 * 1024;
const LINE_FEED = 0x0a;

/** `ended` is false for a last line without a line break, which suggests that the file was cut off. */
export type TextLine = { number: number } & ({ text: string; ended: boolean } | { fault: string });

/**
 * Yields the lines of a text file that are not empty. A line ends with LF, CR or both. Each is decoded strictly on its
 * own, so a bad byte costs only its line.
 */
export async function* readLines(file: ByteStream, encoding: string): AsyncGenerator<TextLine> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 0;
  let pieces: Buffer[] = [];
  let length = 0;

  function add(piece: Buffer): void {
    length += piece.length;
    if (length <= MAX_LINE_BYTES) pieces.push(piece);
  }

  function take(ended: boolean): TextLine {
    const [bytes, tooLong] = [pieces.length === 1 ? pieces[0] : Buffer.concat(pieces), length > MAX_LINE_BYTES];
    [pieces, length] = [[], 0];
    number++;
    if (tooLong) return { number, fault: 'the line is over 16 MiB; write one page a line, or shorten it' };
    try {
      return { number, text: decoder.decode(bytes).trimEnd(), ended };
    } catch {
      const cut = ended ? '' : ', or the file is cut off';
      return { number, fault: `the line is not UTF-8${cut}; save the file again as UTF-8` };
    }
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
        if (length > 0) yield take(true);
        else if (chunk[end] !== LINE_FEED || lastBreak === LINE_FEED) number++;
        lastBreak = chunk[end];
      }
      if (start < chunk.length) add(chunk.subarray(start));
    }
  } catch (error) {
    yield { number: number + 1, fault: gzipFault(error) };
    return;
  }
  if (length > 0) yield take(false);
}

/** In UTF-16 the byte of a line feed also occurs within other characters, so lines are split after transcoding. */
async function* toUtf8(bytes: ByteStream, encoding: string): ByteStream {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
