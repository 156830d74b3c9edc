import { GET_WHOLE_COPY } from '../../json-lines/batch.js';
import { type ByteStream, gzipFault } from './bytes.js';

/** This limit applies to the header of a record, and to the header of the HTTP message inside it. */
export const MAX_HEADER_BYTES: number = 256 * 1024;
const LINE_FEED = 0x0a;
const VERSION_LINE = /^(?:\xef\xbb\xbf)?WARC\/\d+\.\d+\s*$/;
const CUT_OFF = `the file is cut off within this record; ${GET_WHOLE_COPY}`;

/** Names are in lower case, and repeated fields are joined by newlines. Values are Latin-1, one character a byte. */
export type HeaderFields = Record<string, string>;

export interface WarcRecord {
  number: number;
  fields: HeaderFields;
  /** The block's full size in bytes. `block` holds only the start of a large block that was not wanted. */
  length: number;
  block: Buffer;
}

export type RecordFault = { number: number; fault: string };

/**
 * Yields the records of a WARC file (ISO 28500). `wanted` sees the start of a large block, and decides whether the rest
 * is kept. After a damaged record, reading resumes at the next line that starts a record. `numbering` counts the records, and may go on from an
 * earlier file.
 */
export async function* readRecords(
  file: ByteStream,
  wanted: (start: WarcRecord) => boolean,
  numbering = { records: 0 },
): AsyncGenerator<WarcRecord | RecordFault> {
  const input = new WarcScanner(file);
  const before = numbering.records;
  await input.toRecord();
  while (!input.exhausted) {
    const number = ++numbering.records;
    const read = await readRecord(input, number, wanted);
    const gap = await input.toRecord();
    // A gzip error is the real cause of any other fault at the end of the file, so only it is reported.
    if (input.exhausted && input.fault !== undefined) {
      const whole = typeof read !== 'string' && gap !== 'stray';
      if (whole) yield read;
      yield { number: number + Number(whole), fault: input.fault };
      return;
    }
    if (typeof read === 'string') yield { number, fault: read };
    else if (gap === 'stray')
      yield { number, fault: `the record does not end where its Content-Length says; ${GET_WHOLE_COPY}` };
    else yield read;
    if (gap === 'cut' && typeof read !== 'string') yield { number: number + 1, fault: CUT_OFF };
  }
  if (numbering.records === before) yield { number: ++numbering.records, fault: input.fault ?? CUT_OFF };
}

async function readRecord(
  input: WarcScanner,
  number: number,
  wanted: (start: WarcRecord) => boolean,
): Promise<WarcRecord | string> {
  let header = '';
  for (let line; (line = await input.line()).trim() !== '' || !line.endsWith('\n'); header += line) {
    if (line === '') return CUT_OFF;
    if (header.length > MAX_HEADER_BYTES) return `the record's header is over 256 KiB; ${GET_WHOLE_COPY}`;
  }
  const fields = parseFields(header);
  if (!/^\d{1,15}$/.test(fields['content-length'] ?? '')) return `the record has no Content-Length; ${GET_WHOLE_COPY}`;
  const length = Number(fields['content-length']);
  const first = Math.min(length, MAX_HEADER_BYTES);
  const block = await input.take(first, true);
  if (block === undefined) return CUT_OFF;
  const start = { number, fields, length, block };
  if (first === length) return start;
  const rest = await input.take(length - first, wanted(start));
  return rest === undefined ? CUT_OFF : { ...start, block: Buffer.concat([block, rest]) };
}

/** Parses `Name: value` lines, whose syntax is the same in WARC and HTTP. */
export function parseFields(header: string): HeaderFields {
  const fields = Object.create(null) as HeaderFields;
  for (const line of header.replace(/\r?\n[ \t]+/g, ' ').split('\n')) {
    const colon = line.indexOf(':');
    if (colon <= 0) continue;
    const [name, value] = [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).replace(/^[ \t]+/, '')];
    const text = value.replace(/(?<![ \t\r])[ \t\r]+$/, '');
    fields[name] = name in fields ? `${fields[name]}\n${text}` : text;
  }
  return fields;
}

class WarcScanner {
  /** The gzip error that ended the input early, if there was one. */
  fault: string | undefined;
  /** This becomes true when `toRecord` reaches the end of the file. */
  exhausted = false;
  private readonly chunks: AsyncIterator<Buffer, void>;
  private chunk: Buffer = Buffer.alloc(0);

  constructor(file: ByteStream) {
    this.chunks = file[Symbol.asyncIterator]();
  }

  /**
   * Advances past the next record's version line. Returns `stray` if other text came before it, and `cut` if the file
   * ends without the two line breaks that close a record.
   */
  async toRecord(): Promise<'clean' | 'cut' | 'stray'> {
    let [breaks, stray] = [0, false];
    for (let line; (line = await this.line()) !== '';) {
      if (VERSION_LINE.test(line)) return stray ? 'stray' : 'clean';
      if (line.trim() === '') breaks += Number(line.endsWith('\n'));
      else if (line.endsWith('\n') || !'WARC/1.'.startsWith(line)) stray = true;
      else breaks = 0;
    }
    this.exhausted = true;
    return stray ? 'stray' : breaks < 2 ? 'cut' : 'clean';
  }

  /** Returns the next line with its line break, or '' at the end of the file. A very long line comes in parts. */
  async line(): Promise<string> {
    let line = '';
    while (line.length < MAX_HEADER_BYTES && (await this.fill())) {
      const end = this.chunk.indexOf(LINE_FEED) + 1;
      line += this.cut(end || this.chunk.length).toString('latin1');
      if (end > 0) break;
    }
    return line;
  }

  /** Consumes `length` bytes, which it returns only if `keep`. Returns undefined if the file ends first. */
  async take(length: number, keep: boolean): Promise<Buffer | undefined> {
    const pieces: Buffer[] = [];
    for (let left = length; left > 0;) {
      if (!(await this.fill())) return undefined;
      const piece = this.cut(left);
      left -= piece.length;
      if (keep) pieces.push(piece);
    }
    return Buffer.concat(pieces);
  }

  private cut(length: number): Buffer {
    const piece = this.chunk.subarray(0, length);
    this.chunk = this.chunk.subarray(piece.length);
    return piece;
  }

  private async fill(): Promise<boolean> {
    while (this.chunk.length === 0) {
      const next = await this.chunks.next().catch((error: unknown) => void (this.fault = gzipFault(error)));
      if (next === undefined || next.done) return false;
      this.chunk = next.value;
    }
    return true;
  }
}
