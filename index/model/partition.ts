import { hash } from 'node:crypto';
import { hashString, mixBits } from './hash.js';

export const PARTITIONS = 256;
/** A host's pages lie in at most this many partitions. */
const HOST_SPREAD = 16;
const IDS_PER_PARTITION = 2 ** 45;

/** A page id is 8 bits of home partition, then 45 bits of the URL's hash. 53 bits fit a JavaScript number exactly. */
export type PageId = number;

function hostPartition(host: string, slot: number): number {
  return mixBits(hashString(host) + slot) % PARTITIONS;
}

/** Returns the host and port of a normalised URL, without parsing it. */
export function hostOfUrl(url: string): string {
  const start = url.indexOf('//') + 2;
  return url.slice(start, url.indexOf('/', start));
}

/** `url` must be normalised. */
export function pageId(url: string): PageId {
  // Making a buffer would take as long as the hash. This string has one character for each byte.
  const digest = hash('sha256', url, 'binary');
  let bits = digest.charCodeAt(0) % (IDS_PER_PARTITION / 2 ** 40);
  for (let i = 1; i < 6; i++) bits = 256 * bits + digest.charCodeAt(i);
  return firstId(hostPartition(hostOfUrl(url), digest.charCodeAt(6) % HOST_SPREAD)) + bits;
}

export function firstId(partition: number): PageId {
  return partition * IDS_PER_PARTITION;
}

export function homeOf(id: PageId): number {
  return Math.floor(id / IDS_PER_PARTITION);
}

/** Returns the partitions that can hold pages of a host, which is given in the form of `URL.host`. */
export function homesOfHost(host: string): PartitionSet {
  return PartitionSet.of(Array.from({ length: HOST_SPREAD }, (_, slot) => hostPartition(host, slot)));
}

export function termPartition(term: string): number {
  return hashString(term) % PARTITIONS;
}

/** A set of partitions never changes once it is made. */
export class PartitionSet implements Iterable<number> {
  static readonly NONE: PartitionSet = PartitionSet.of([]);
  static readonly ALL: PartitionSet = PartitionSet.where(() => true);

  private constructor(private readonly bits: Uint8Array) {}

  static of(partitions: Iterable<number>): PartitionSet {
    const bits = new Uint8Array(PARTITIONS / 8);
    for (const partition of partitions) bits[partition >> 3] |= 1 << (partition & 7);
    return new PartitionSet(bits);
  }

  static where(test: (partition: number) => boolean): PartitionSet {
    return PartitionSet.of([...Array(PARTITIONS).keys()].filter((partition) => test(partition)));
  }

  /** Reads `encode`'s output: a bit mask of 32 bytes, or fewer bytes that each name a partition. */
  static decode(bytes: Uint8Array): PartitionSet {
    if (bytes.length > PARTITIONS / 8) throw new RangeError('a partition set has at most 32 bytes');
    return bytes.length === PARTITIONS / 8 ? new PartitionSet(Uint8Array.from(bytes)) : PartitionSet.of(bytes);
  }

  encode(): Uint8Array<ArrayBuffer> {
    return Uint8Array.from(this.size < PARTITIONS / 8 ? this : this.bits);
  }

  has(partition: number): boolean {
    return (this.bits[partition >> 3] & (1 << (partition & 7))) !== 0;
  }

  get size(): number {
    let size = 0;
    for (let byte of this.bits) for (; byte !== 0; byte &= byte - 1) size++;
    return size;
  }

  union(other: PartitionSet): PartitionSet {
    return new PartitionSet(this.bits.map((byte, i) => byte | other.bits[i]));
  }

  intersect(other: PartitionSet): PartitionSet {
    return new PartitionSet(this.bits.map((byte, i) => byte & other.bits[i]));
  }

  without(other: PartitionSet): PartitionSet {
    return new PartitionSet(this.bits.map((byte, i) => byte & ~other.bits[i]));
  }

  contains(other: PartitionSet): boolean {
    return other.bits.every((byte, i) => (byte & ~this.bits[i]) === 0);
  }

  equals(other: PartitionSet): boolean {
    return other.bits.every((byte, i) => byte === this.bits[i]);
  }

  [Symbol.iterator](): Iterator<number> {
    const partitions: number[] = [];
    for (let i = 0; i < this.bits.length; i++) {
      for (let byte = this.bits[i]; byte !== 0; byte &= byte - 1)
        partitions.push(8 * i + 31 - Math.clz32(byte & -byte));
    }
    return partitions.values();
  }
}
