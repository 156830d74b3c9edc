import { type CollectionTotals, FIELDS, type PageId } from '../model/mod.js';
import { ByteReader, ByteWriter } from './bytes.js';

const ID_BYTES = 7;
/** No field averages 2^29 words, and soon after that `stepLength` would overflow. */
const MAX_AVERAGE_OCTAVES = 29;

/** Accepts only safe whole numbers. Others would be read back wrongly, and writing Infinity would never end. */
function packable(value: number): number {
  if (!Number.isSafeInteger(value) || value < 0) throw new RangeError(`${value} is no count, so it cannot be packed`);
  return value;
}

/** Encodes the values that plans exchange with peers. */
export class Packer extends ByteWriter {
  override varint(value: number): void {
    super.varint(packable(value));
  }

  varints(values: Iterable<number>): void {
    for (const value of values) this.varint(value);
  }

  /** Writes an id in 7 bytes. Ids are hashes, so a varint would be longer. */
  id(id: PageId): void {
    for (let i = 0, rest = packable(id); i < ID_BYTES; i++, rest = Math.floor(rest / 0x100)) this.byte(rest % 0x100);
  }

  totals(totals: CollectionTotals): void {
    this.varints([totals.pages, ...totals.lengths, ...totals.filled, totals.stemmers]);
  }
}

/** Reads what a `Packer` wrote. Input that is cut short or out of range gives a RangeError. */
export class Unpacker extends ByteReader {
  byte(): number {
    if (this.done) throw new RangeError('the data ends too early');
    return this.bytes[this.at++];
  }

  /** Reads length-prefixed bytes and compares them with `other`. It allocates only if the lengths agree. */
  prefixedEquals(other: Uint8Array): boolean {
    const length = this.varint(this.bytes.length - this.at);
    if (length === other.length) return Buffer.compare(this.take(length), other) === 0;
    this.at += length;
    return false;
  }

  override varint(max: number = Number.MAX_SAFE_INTEGER): number {
    const value = super.varint();
    if (value > max) throw new RangeError(`a packed number is over ${max}`);
    return value;
  }

  id(): PageId {
    let id = 0;
    for (let i = 0, scale = 1; i < ID_BYTES; i++, scale *= 0x100) id += this.byte() * scale;
    if (id > Number.MAX_SAFE_INTEGER) throw new RangeError('a page id has over 53 bits');
    return id;
  }

  totals(): CollectionTotals {
    const pages = this.varint();
    const lengths = FIELDS.map(() => this.varint());
    const filled = FIELDS.map(() => this.varint(pages));
    // Averages outside this range have no step number.
    if (lengths.some((length, field) => length < filled[field] || length > filled[field] * 2 ** MAX_AVERAGE_OCTAVES)) {
      throw new RangeError('totals give an impossible average length');
    }
    return { pages, lengths, filled, stemmers: this.varint(0xffffffff) };
  }

  /** Reads the average lengths. Their steps are under 128, so each takes one byte. */
  averages(): number[] {
    return FIELDS.map(() => this.varint(4 * MAX_AVERAGE_OCTAVES));
  }

  /** `read` must consume at least one byte, so that a false count cannot outlast the input. */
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
  return packer.copy();
}

/** Throws a RangeError unless `read` consumes every byte. */
export function unpack<Value>(bytes: Uint8Array, read: (unpacker: Unpacker) => Value): Value {
  const unpacker = new Unpacker(bytes);
  const value = read(unpacker);
  if (!unpacker.done) throw new RangeError('packed data goes on after its end');
  return value;
}
