import { grownBytes } from './growth.js';

const NO_BYTES = new Uint8Array(0);
/** The varint of a 53-bit number takes this many bytes. */
const MAX_VARINT_BYTES = 8;

/** Appends to a growing array. `bytes` is replaced as it grows, and only its first `length` are in use. */
export class ByteWriter {
  bytes: Uint8Array<ArrayBuffer> = NO_BYTES;
  length = 0;

  varint(value: number): void {
    this.reserve(MAX_VARINT_BYTES);
    const { bytes } = this;
    let at = this.length;
    for (; value > 0x7fffffff; value = Math.floor(value / 128)) bytes[at++] = (value % 128) | 128;
    for (; value > 127; value >>>= 7) bytes[at++] = value | 128;
    bytes[at++] = value;
    this.length = at;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  /** Writes a string's characters from `from` on, each of which must fit a byte. */
  latin1(text: string, from = 0): void {
    this.reserve(text.length - from);
    for (let i = from; i < text.length; i++) this.bytes[this.length++] = text.charCodeAt(i);
  }

  uint32(value: number): void {
    this.reserve(4);
    this.setUint32(this.length, value);
    this.length += 4;
  }

  setUint32(at: number, value: number): void {
    for (let i = 0; i < 4; i++) this.bytes[at + i] = value >>> (8 * i);
  }

  /** Writes a string's UTF-16 units as varints. Unlike UTF-8, this preserves any string and needs no native call. */
  text(text: string): void {
    this.varint(text.length);
    for (let i = 0; i < text.length; i++) this.varint(text.charCodeAt(i));
  }

  append(source: Uint8Array, start = 0, end: number = source.length): void {
    this.reserve(end - start);
    const { bytes } = this;
    // A few bytes are copied one by one, because making a view would cost more.
    if (end - start > 48) bytes.set(source.subarray(start, end), this.length);
    else for (let from = start, to = this.length; from < end;) bytes[to++] = source[from++];
    this.length += end - start;
  }

  /** Writes the number of bytes, and then the bytes. */
  prefixed(bytes: Uint8Array): void {
    this.varint(bytes.length);
    this.append(bytes);
  }

  /** Returns the bytes written, without copying. The view is valid until the next write. */
  view(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  copy(): Uint8Array<ArrayBuffer> {
    return this.bytes.slice(0, this.length);
  }

  protected reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const grown = new Uint8Array(Math.max(64, this.length + more, grownBytes(this.bytes.length)));
    grown.set(this.bytes);
    this.bytes = grown;
  }
}

/** Reads what `ByteWriter` wrote. Reading past the end is a RangeError. */
export class ByteReader {
  constructor(
    readonly bytes: Uint8Array = NO_BYTES,
    public at = 0,
  ) {}

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  varint(): number {
    const first = this.bytes[this.at++];
    return first < 128 ? first : this.longVarint();
  }

  uint32(): number {
    const { bytes, at } = this;
    this.need(4);
    this.at += 4;
    return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;
  }

  text(): string {
    const length = this.varint();
    this.need(length);
    const units: number[] = [];
    for (let i = 0; i < length; i++) {
      units.push(this.varint());
      if (units[i] > 0xffff) throw new RangeError('a string is not text');
    }
    return textOf(units, length);
  }

  latin1(length: number): string {
    this.need(length);
    return latin1Of(this.bytes, this.at, (this.at += length));
  }

  take(length: number): Uint8Array {
    this.need(length);
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  /** Reads the number of bytes, and then that many bytes. */
  prefixed(): Uint8Array {
    return this.take(this.varint());
  }

  private longVarint(): number {
    this.at--;
    for (let value = 0, scale = 1, i = 0; i < MAX_VARINT_BYTES; i++, scale *= 128) {
      this.need(1);
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new RangeError('a number is too long');
  }

  private need(length: number): void {
    if (this.at + length > this.bytes.length) throw new RangeError('the data ends too early');
  }
}

/** Returns the string of the first `length` UTF-16 units. */
export function textOf(units: number[], length: number): string {
  const MAX_ARGUMENTS = 4096;
  let text = '';
  for (let at = 0; at < length; at += MAX_ARGUMENTS) {
    text += String.fromCharCode(...units.slice(at, Math.min(length, at + MAX_ARGUMENTS)));
  }
  return text;
}

/** Returns a string with one character for each of these bytes. */
export function latin1Of(bytes: Uint8Array, start: number, end: number): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString('latin1');
}
