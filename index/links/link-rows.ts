import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { PageId } from '../model/mod.js';

/** Rows are ordered by these fields, so a page's in-links lie together, and among them those of one host. */
export interface LinkKey {
  target: PageId;
  /** This is the `hostNumber` of the source. */
  host: number;
  source: PageId;
  /** It is 0 for a direct link. Otherwise it names the chain of aliases through which the link reaches the target. */
  path: number;
}

/** A row stands for all the links from one page to one URL. */
export interface LinkRow extends LinkKey {
  /** A row that is marked as removed deletes the row with its key. */
  removed: boolean;
  /** The distinct anchor texts are the lines of UTF-8 in `bytes`, from `start` up to `end`. */
  bytes: Buffer;
  start: number;
  end: number;
}

/** A row starts with a byte of these flags. A field of the key follows only if it differs from that of the row before. */
const TARGET = 1;
const HOST = 2;
const SOURCE = 4;
const PATH = 8;
const REMOVED = 16;
const FIELD_BYTES = 8;

export function compareLinks(a: LinkKey, b: LinkKey): number {
  return a.target - b.target || a.host - b.host || a.source - b.source || a.path - b.path;
}

export class LinkWriter extends ByteWriter implements LinkKey {
  /** These are the key of the last row. */
  target = NaN;
  host = NaN;
  source = NaN;
  path = NaN;
  private fields = new DataView(this.bytes.buffer);
  private viewed = this.bytes;

  /** Writes the row under another target and path, if they are given. */
  add(row: LinkRow, target: PageId = row.target, path: number = row.path): void {
    const { host, source } = row;
    this.reserve(1 + 4 * FIELD_BYTES);
    if (this.viewed !== this.bytes) this.fields = new DataView((this.viewed = this.bytes).buffer);
    const at = this.length++;
    let flags = row.removed ? REMOVED : 0;
    if (target !== this.target) flags |= this.field(TARGET, (this.target = target));
    if (host !== this.host) flags |= this.field(HOST, (this.host = host));
    if (source !== this.source) flags |= this.field(SOURCE, (this.source = source));
    if (path !== this.path) flags |= this.field(PATH, (this.path = path));
    this.bytes[at] = flags;
    this.varint(row.end - row.start);
    this.append(row.bytes, row.start, row.end);
  }

  /** Returns the rows that were added since the last call. Such blocks can be read alone, or joined end to end. */
  take(): Buffer {
    const block = Buffer.from(this.view());
    this.length = 0;
    this.target = this.host = this.source = this.path = NaN;
    return block;
  }

  private field(flag: number, value: number): number {
    this.fields.setFloat64(this.length, value, true);
    this.length += FIELD_BYTES;
    return flag;
  }
}

/** Is each row of a block in turn. It throws a RangeError when it reaches the end of the block within a row. */
export class LinkReader implements LinkRow {
  target = NaN;
  host = NaN;
  source = NaN;
  path = NaN;
  removed = false;
  start = 0;
  end = 0;
  private readonly fields: DataView;
  private readonly reader: ByteReader;

  constructor(readonly bytes: Buffer) {
    this.fields = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.reader = new ByteReader(bytes);
  }

  next(): boolean {
    const { bytes, reader } = this;
    if (this.end === bytes.length) return false;
    const flags = bytes[this.end];
    reader.at = this.end + 1;
    if ((flags & TARGET) !== 0) this.target = this.field();
    if ((flags & HOST) !== 0) this.host = this.field();
    if ((flags & SOURCE) !== 0) this.source = this.field();
    if ((flags & PATH) !== 0) this.path = this.field();
    this.removed = (flags & REMOVED) !== 0;
    const length = reader.varint();
    this.start = reader.at;
    this.end = reader.at + length;
    if (this.end > bytes.length) throw new RangeError('the data ends too early');
    return true;
  }

  private field(): number {
    return this.fields.getFloat64((this.reader.at += FIELD_BYTES) - FIELD_BYTES, true);
  }
}
