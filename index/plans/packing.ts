import type { PageId } from '../partition.js';
import { FIELDS } from '../document.js';
import type { Totals } from '../scoring.js';

const ID_BYTES = 7;
/** No field averages 2^29 words, and soon after that `stepLength` would overflow. */
const MAX_AVERAGE_OCTAVES = 29;

/** Writes non-negative integers of up to 53 bits compactly. */
export class Packer {
  private buffer = new Uint8Array(64);
  private length = 0;

  byte(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  bytes(values: ArrayLike<number>): void {
    this.reserve(values.length);
    this.buffer.set(values, this.length);
    this.length += values.length;
  }

  /** Bytes, after their number. */
  run(values: Uint8Array): void {
    this.varint(values.length);
    this.bytes(values);
  }

  /** Seven bits a byte, lowest first. */
  varint(value: number): void {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.byte((rest % 0x80) | 0x80);
    this.byte(rest);
  }

  varints(values: Iterable<number>): void {
    for (const value of values) this.varint(value);
  }

  /** Ids are hashes, which a varint would only lengthen. */
  id(id: PageId): void {
    for (let i = 0, rest = id; i < ID_BYTES; i++, rest = Math.floor(rest / 0x100)) this.byte(rest % 0x100);
  }

  totals(totals: Totals): void {
    this.varints([totals.pages, ...totals.lengths, ...totals.filled, totals.stemmers]);
  }

  finish(): Uint8Array<ArrayBuffer> {
    return this.buffer.slice(0, this.length);
  }

  private reserve(more: number): void {
    if (this.length + more <= this.buffer.length) return;
    const larger = new Uint8Array(2 * (this.length + more));
    larger.set(this.buffer);
    this.buffer = larger;
  }
}

/** Reads what a `Packer` wrote. Input that is cut short or out of range gives a RangeError. */
export class Unpacker {
  private at = 0;

  constructor(private readonly source: Uint8Array) {}

  get done(): boolean {
    return this.at === this.source.length;
  }

  byte(): number {
    if (this.done) throw new RangeError('packed data ends too soon');
    return this.source[this.at++];
  }

  bytes(length: number): Uint8Array {
    if (length > this.source.length - this.at) throw new RangeError('packed data ends too soon');
    return this.source.subarray(this.at, (this.at += length));
  }

  run(): Uint8Array {
    return this.bytes(this.varint());
  }

  /** Reads a run without making a view of it. */
  runEquals(other: Uint8Array): boolean {
    const length = this.varint();
    if (length > this.source.length - this.at) throw new RangeError('packed data ends too soon');
    const start = this.at;
    this.at += length;
    return length === other.length && other.every((byte, i) => byte === this.source[start + i]);
  }

  varint(max: number = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 49; scale *= 0x80) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (value > max) break;
      if (byte < 0x80) return value;
    }
    throw new RangeError(`a packed number is over ${max}`);
  }

  id(): PageId {
    let id = 0;
    for (let i = 0, scale = 1; i < ID_BYTES; i++, scale *= 0x100) id += this.byte() * scale;
    if (id > Number.MAX_SAFE_INTEGER) throw new RangeError('a page id has over 53 bits');
    return id;
  }

  totals(): Totals {
    const pages = this.varint();
    const lengths = FIELDS.map(() => this.varint());
    const filled = FIELDS.map(() => this.varint(pages));
    // Averages outside this range have no step number.
    if (lengths.some((length, field) => length < filled[field] || length > filled[field] * 2 ** MAX_AVERAGE_OCTAVES)) {
      throw new RangeError('totals give an impossible average length');
    }
    return { pages, lengths, filled, stemmers: this.varint(0xffffffff) };
  }

  /** Step numbers are under 128, so each is one byte. */
  averages(): number[] {
    return FIELDS.map(() => this.varint(4 * MAX_AVERAGE_OCTAVES));
  }

  /** `read` must take at least a byte, so a false count ends with the input. */
  repeat<Item>(count: number, read: () => Item): Item[] {
    const items: Item[] = [];
    while (items.length < count) items.push(read());
    return items;
  }

  untilEnd<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.done) items.push(read());
    return items;
  }
}

export function pack(write: (packer: Packer) => void): Uint8Array<ArrayBuffer> {
  const packer = new Packer();
  write(packer);
  return packer.finish();
}

/** `read` must take every byte. */
export function unpack<Value>(bytes: Uint8Array, read: (unpacker: Unpacker) => Value): Value {
  const unpacker = new Unpacker(bytes);
  const value = read(unpacker);
  if (!unpacker.done) throw new RangeError('packed data goes on after its end');
  return value;
}
