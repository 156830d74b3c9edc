import { type Bytes, gzipFault } from './bytes.js';
import { GET_WHOLE_COPY } from './entry.js';

/** For the header of a record, and for that of the HTTP message in it. */
export const MAX_HEADER_BYTES: number = 256 * 1024;
const LINE_FEED = 0x0a;
const VERSION_LINE = /^(?:\xef\xbb\xbf)?WARC\/\d+\.\d+\s*$/;
const CUT_OFF = `the file is cut off within this record; ${GET_WHOLE_COPY}`;

/** Lower-case names; repeated fields are joined by newlines. Each character is a byte. */
export type Fields = Record<string, string>;

export interface WarcRecord {
  number: number;
  fields: Fields;
  /** The block's size, and its bytes as far as they were wanted. */
  length: number;
  block: Buffer;
}

type Fault = { number: number; fault: string };

/**
 * The records of a WARC file (ISO 28500). Of a large block only the start is kept, unless `wanted` says otherwise on
 * seeing that. After a damaged record, reading goes on at the next line that starts one.
 */
export async function* readRecords(
  file: Bytes,
  wanted: (start: WarcRecord) => boolean,
): AsyncGenerator<WarcRecord | Fault> {
  const input = new Input(file);
  let number = 0;
  await input.toRecord();
  while (!input.exhausted) {
    const read = await readRecord(input, ++number, wanted);
    const gap = await input.toRecord();
    // Where gzip broke, that is the cause of whatever else seems wrong.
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
  if (number === 0) yield { number: 1, fault: input.fault ?? CUT_OFF };
}

async function readRecord(
  input: Input,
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

/** Named fields, which WARC and HTTP write alike. */
export function parseFields(header: string): Fields {
  const fields = Object.create(null) as Fields;
  for (const line of header.replace(/\r?\n[ \t]+/g, ' ').split('\n')) {
    const colon = line.indexOf(':');
    if (colon <= 0) continue;
    const [name, value] = [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).replace(/^[ \t]+/, '')];
    const text = value.replace(/(?<![ \t\r])[ \t\r]+$/, '');
    fields[name] = name in fields ? `${fields[name]}\n${text}` : text;
  }
  return fields;
}

class Input {
  /** Why the bytes ended early, if their gzip stream says so. */
  fault: string | undefined;
  /** Whether the search for a further record came to the end. */
  exhausted = false;
  private readonly chunks: AsyncIterator<Buffer, void>;
  private chunk: Buffer = Buffer.alloc(0);

  constructor(file: Bytes) {
    this.chunks = file[Symbol.asyncIterator]();
  }

  /** Passes the next record's first line, and says what stood before it: the due line breaks, too few, or more. */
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

  /** With its line break. A very long line comes in parts, and at the end there is ''. */
  async line(): Promise<string> {
    let line = '';
    while (line.length < MAX_HEADER_BYTES && (await this.fill())) {
      const end = this.chunk.indexOf(LINE_FEED) + 1;
      line += this.cut(end || this.chunk.length).toString('latin1');
      if (end > 0) break;
    }
    return line;
  }

  /** Undefined if the file ends first. */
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
