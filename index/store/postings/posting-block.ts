import { lowestBit } from '../../encoding/bit-set.js';
import { type BitReader, type BitWriter, codeOrder } from '../../encoding/bits.js';
import { eliasFanoBits } from '../../encoding/elias-fano.js';
import { CODED_LENGTHS } from '../../encoding/length-code.js';
import { ANCHORS, BODY, FIELD_COUNT, fieldFactor, REST, scoredCount } from '../../model/mod.js';
import { type EntryColumns, SPANS } from './columns.js';
import { POSITIONED_FIELDS, WORD_TIER } from './posting.js';

export const BLOCK_POSTINGS = 128;
/** A block's ordinals start with the order of the Golomb code for their gaps, or with `AS_BIT_SET`. */
export const ORDER_BITS = 5;
export const AS_BIT_SET: number = (1 << ORDER_BITS) - 1;
/** A bit set is much quicker to read than gaps, so it is used even where it takes up to this many bits a posting. */
const MAX_BIT_SET_BITS = 10;
/** By tier, these are the fields that a block has unless it says otherwise. */
const USUAL_FIELDS = [1 << BODY, 1 << ANCHORS, 1 << REST];

/** Holds up to 128 postings of one list as columns, and codes them. A block is reused for one list after another. */
export class PostingBlock {
  size = 0;
  readonly ordinals: Uint32Array = new Uint32Array(BLOCK_POSTINGS);
  /** This mask has a bit for each field in which some count is not 0. The counts of other fields are not valid. */
  fields = 0;
  /** A field's counts start at `field * BLOCK_POSTINGS`. */
  readonly counts: Uint32Array = new Uint32Array(FIELD_COUNT * BLOCK_POSTINGS);
  /** This is 1 where the text is a word of the page as written. */
  readonly isWord: Uint8Array = new Uint8Array(BLOCK_POSTINGS);

  count(field: number, index: number): number {
    return this.fields & (1 << field) ? this.counts[field * BLOCK_POSTINGS + index] : 0;
  }

  /** Returns the weighted frequency of BM25 for a posting, whose entry has this ordinal. */
  frequency(index: number, ordinal: number, { lengths }: EntryColumns, averages: number[]): number {
    let sum = 0;
    for (let fields = this.fields; fields !== 0; fields &= fields - 1) {
      const field = lowestBit(fields);
      const count = this.counts[field * BLOCK_POSTINGS + index];
      if (count > 0) sum += scoredCount(field, count) * fieldFactor(field, lengths[field][ordinal], averages[field]);
    }
    return sum;
  }

  /** Returns the size of a posting's positions in the first `fields` of `POSITIONED_FIELDS`. */
  positionBits(index: number, { spans }: EntryColumns, fields: number = SPANS): number {
    let bits = 0;
    for (let i = 0; i < fields; i++) {
      const count = this.count(POSITIONED_FIELDS[i], index);
      if (count > 0) bits += eliasFanoBits(count, CODED_LENGTHS[spans[SPANS * this.ordinals[index] + i]]);
    }
    return bits;
  }

  /** Writes all ordinals but the first, which the caller stores. */
  writeOrdinals(out: BitWriter, mayUseBitSet: boolean): void {
    const { size, ordinals } = this;
    if (size === 1) return;
    const span = ordinals[size - 1] - ordinals[0];
    if (mayUseBitSet && span <= MAX_BIT_SET_BITS * size) {
      out.bits(AS_BIT_SET, ORDER_BITS);
      for (let i = 1; i < size; i++) {
        out.zeros(ordinals[i] - ordinals[i - 1] - 1);
        out.bits(1, 1);
      }
    } else {
      const order = this.gapOrder();
      out.bits(order, ORDER_BITS);
      for (let i = 1; i < size; i++) out.code(ordinals[i] - ordinals[i - 1] - 1, order);
    }
    out.align();
  }

  readOrdinals(input: BitReader, first: number): void {
    const { size, ordinals } = this;
    ordinals[0] = first;
    if (size === 1) return;
    const order = input.bits(ORDER_BITS);
    if (order === AS_BIT_SET) {
      for (let i = 1, base = first + 1; i < size; base += 24) {
        input.requireMore();
        for (let bits = input.bits(24); bits !== 0 && i < size; bits &= bits - 1)
          ordinals[i++] = base + lowestBit(bits);
      }
    } else {
      input.codes(order, 1, ordinals, 1, size - 1);
      for (let i = 1; i < size; i++) ordinals[i] += ordinals[i - 1];
    }
  }

  /** Writes the counts, field by field, and then which postings are words. */
  writeCounts(out: BitWriter, tier: number): void {
    if (tier === WORD_TIER) return;
    const { size, fields, isWord } = this;
    if (fields === USUAL_FIELDS[tier]) out.bits(0, 1);
    else out.bits(2 * fields + 1, 1 + FIELD_COUNT);
    for (let rest = fields; rest !== 0; rest &= rest - 1) this.writeColumn(out, lowestBit(rest) * BLOCK_POSTINGS);
    const isMixed = this.words % size !== 0;
    if (size > 1) out.bits(Number(isMixed), 1);
    for (let i = 0; i < (isMixed ? size : 1); i++) out.bits(isWord[i], 1);
    out.align();
  }

  readCounts(input: BitReader, tier: number): void {
    const { size, counts } = this;
    this.fields = tier === WORD_TIER ? 0 : input.bits(1) === 0 ? USUAL_FIELDS[tier] : input.bits(FIELD_COUNT);
    for (let rest = this.fields; rest !== 0; rest &= rest - 1) {
      const start = lowestBit(rest) * BLOCK_POSTINGS;
      const least = size === 1 ? 1 : input.bits(1);
      const order = size === 1 ? 0 : input.code(0) - 1;
      if (order >= 0) input.codes(order, least, counts, start, size);
      else for (let i = 0; i < size; i++) counts[start + i] = 1;
    }
  }

  /** `input` must stand where `readCounts` left it. */
  readWords(input: BitReader, tier: number): void {
    const { size, isWord } = this;
    const isMixed = tier !== WORD_TIER && size > 1 && input.bits(1) === 1;
    const all = tier === WORD_TIER || isMixed ? 1 : input.bits(1);
    for (let i = 0; i < size; i++) isWord[i] = isMixed ? input.bits(1) : all;
  }

  /** Counts the postings whose text is a word of the page. */
  get words(): number {
    let words = 0;
    for (let i = 0; i < this.size; i++) words += this.isWord[i];
    return words;
  }

  /** The order follows the geometric mean of the gaps, since a few long ones between sites would mislead the mean. */
  private gapOrder(): number {
    const { size, ordinals } = this;
    let widths = 0;
    for (let i = 1; i < size; i++) widths += 32 - Math.clz32(ordinals[i] - ordinals[i - 1] - 1);
    return Math.max(0, Math.round(widths / (size - 1) - 0.8));
  }

  private writeColumn(out: BitWriter, start: number): void {
    const { size, counts } = this;
    if (size === 1) return out.code(counts[start] - 1, 0);
    let least = 1;
    let sum = 0;
    for (let i = start; i < start + size; i++) {
      if (counts[i] === 0) least = 0;
      sum += counts[i];
    }
    out.bits(least, 1);
    // The code 0 says that every count is 1.
    if (least === 1 && sum === size) return out.code(0, 0);
    const order = codeOrder(sum, size);
    out.code(order + 1, 0);
    for (let i = start; i < start + size; i++) out.code(counts[i] - least, order);
  }
}
