import { addBit, type BitSet, emptyBitSet, hasBit } from '../../encoding/bit-set.js';
import type { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import { FIELD_COUNT, mixBits, type PageId } from '../../model/mod.js';
import type { EntryHead } from './packed-entry.js';
import { FIELDS_OF_PART, type IndexedPart, OWN_PART, POSITIONED_FIELDS } from './posting.js';

export const SPANS: number = POSITIONED_FIELDS.length;
export const NOT_FOUND = -1;
const NO_LENGTHS = new Uint32Array(0);
const LOW_ID = 2 ** 32;
/** A bucket has an ordinal plus 1 in these bits. Its other bits are those of the id's hash, so most other ids need not be read. */
const ORDINAL_MASK = 2 ** 22 - 1;

/**
 * Holds what a segment knows of each entry, by ordinal. Entries of anchors have only an id and a length. The columns
 * take about 50 bytes a page, and 16 more if it has anchors. They stay in memory because scoring reads a length for
 * every candidate, and one read from LevelDB takes as long as scoring a hundred.
 */
export class EntryColumns {
  size = 0;
  ids: Float64Array = new Float64Array(0);
  /** This has a column for each field. Those of the other part are empty. */
  readonly lengths: Uint32Array[] = Array.from({ length: FIELD_COUNT }, () => NO_LENGTHS);
  stemmers: Uint8Array = new Uint8Array(0);
  days: Uint16Array = new Uint16Array(0);
  /** An entry's spans start at `SPANS * ordinal`. */
  spans: Uint8Array = new Uint8Array(0);
  /** An entry's summary lies between the offsets at its ordinal and at the next. */
  summaryStarts: Uint32Array = new Uint32Array(1);
  /** This mask has a bit for each stemmer that some entry uses. */
  usedStemmers = 0;
  /** For each stemmer in use, this has the entries that use it. */
  readonly byStemmer: BitSet[] = [];
  /** This hash table leads from ids to ordinals. It uses open addressing. */
  private buckets = new Int32Array(1);
  private readonly fields: number[];

  constructor(
    readonly part: IndexedPart,
    capacity: number,
  ) {
    this.fields = [...this.lengths.keys()].filter((field) => FIELDS_OF_PART[part] & (1 << field));
    this.resize(capacity);
  }

  /** Returns the new entry's ordinal. */
  add(id: PageId, head: EntryHead, summaryBytes: number): number {
    const ordinal = this.size;
    if (ordinal === this.ids.length) this.resize(Math.max(16, 2 * ordinal));
    this.ids[ordinal] = id;
    for (const field of this.fields) this.lengths[field][ordinal] = head.lengths[field];
    if (this.part === OWN_PART) {
      this.stemmers[ordinal] = head.stemmer;
      this.usedStemmers |= 1 << head.stemmer;
      addBit((this.byStemmer[head.stemmer] ??= emptyBitSet(this.ids.length)), ordinal);
      this.days[ordinal] = head.day;
      for (let i = 0; i < SPANS; i++) this.spans[SPANS * ordinal + i] = head.spans[i];
      this.summaryStarts[ordinal + 1] = this.summaryStarts[ordinal] + summaryBytes;
      this.link(ordinal);
    }
    return this.size++;
  }

  /** Returns the ordinal of a page's own entry, if it is among `live`. */
  find(id: PageId, live: BitSet): number {
    const { buckets, ids } = this;
    const hash = hashOf(id);
    for (let at = hash & (buckets.length - 1); buckets[at] !== 0; at = (at + 1) & (buckets.length - 1)) {
      if (((buckets[at] ^ hash) & ~ORDINAL_MASK) !== 0) continue;
      const ordinal = (buckets[at] & ORDINAL_MASK) - 1;
      if (ids[ordinal] === id && hasBit(live, ordinal)) return ordinal;
    }
    return NOT_FOUND;
  }

  write(out: ByteWriter, ordinal: number): void {
    out.uint32(this.ids[ordinal] >>> 0);
    out.varint(Math.floor(this.ids[ordinal] / LOW_ID));
    for (const field of this.fields) out.varint(this.lengths[field][ordinal]);
    if (this.part !== OWN_PART) return;
    out.varint(this.stemmers[ordinal]);
    out.varint(this.days[ordinal]);
    out.append(this.spans, SPANS * ordinal, SPANS * (ordinal + 1));
    out.varint(this.summaryStarts[ordinal + 1] - this.summaryStarts[ordinal]);
  }

  /** Adds all the entries that `write` wrote, up to the byte `end`. */
  read(reader: ByteReader, end: number): void {
    const head = { stemmer: 0, day: 0, lengths: this.lengths.map(() => 0), spans: POSITIONED_FIELDS.map(() => 0) };
    while (reader.at < end) {
      const id = reader.uint32() + LOW_ID * reader.varint();
      for (const field of this.fields) head.lengths[field] = reader.varint();
      if (this.part !== OWN_PART) {
        this.add(id, head, 0);
        continue;
      }
      head.stemmer = reader.varint();
      head.day = reader.varint();
      for (let i = 0; i < SPANS; i++) head.spans[i] = reader.bytes[reader.at++];
      this.add(id, head, reader.varint());
    }
  }

  private link(ordinal: number): void {
    const { buckets } = this;
    const hash = hashOf(this.ids[ordinal]);
    let at = hash & (buckets.length - 1);
    while (buckets[at] !== 0) at = (at + 1) & (buckets.length - 1);
    buckets[at] = (hash & ~ORDINAL_MASK) | (ordinal + 1);
  }

  private resize(capacity: number): void {
    this.ids = filled(new Float64Array(capacity), this.ids);
    for (const field of this.fields) this.lengths[field] = filled(new Uint32Array(capacity), this.lengths[field]);
    if (this.part !== OWN_PART) return;
    this.stemmers = filled(new Uint8Array(capacity), this.stemmers);
    this.byStemmer.forEach((entries, stemmer) => (this.byStemmer[stemmer] = filled(emptyBitSet(capacity), entries)));
    this.days = filled(new Uint16Array(capacity), this.days);
    this.spans = filled(new Uint8Array(SPANS * capacity), this.spans);
    this.summaryStarts = filled(new Uint32Array(capacity + 1), this.summaryStarts);
    this.buckets = new Int32Array(2 ** (32 - Math.clz32(1.4 * capacity)));
    for (let ordinal = 0; ordinal < this.size; ordinal++) this.link(ordinal);
  }
}

function hashOf(id: PageId): number {
  return mixBits((id | 0) ^ Math.imul(id / LOW_ID, 0x9e3779b1)) | 0;
}

export function filled<Column extends Pick<Int32Array, 'set'>>(column: Column, values: ArrayLike<number>): Column {
  column.set(values);
  return column;
}
