import { lowestBit } from '../../encoding/bit-set.js';
import type { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import { codeAtMost, CODED_LENGTHS } from '../../encoding/length-code.js';
import { fieldFactor, scoredCount } from '../../model/mod.js';
import type { EntryColumns } from './columns.js';
import { BLOCK_POSTINGS, type PostingBlock } from './posting-block.js';

/** These hold the best pairs of one field while they are chosen. Both rise. */
const bestCounts = new Float64Array(BLOCK_POSTINGS);
const bestLengths = new Float64Array(BLOCK_POSTINGS);

/**
 * Writes, for each field of a block, the pairs of count and field length that no other posting beats in both. A score
 * rises with the count and falls with the length, so one of these pairs scores highest under any statistics.
 */
export function writeBounds(out: ByteWriter, block: PostingBlock, { lengths }: EntryColumns): void {
  out.byte(block.fields);
  for (let fields = block.fields; fields !== 0; fields &= fields - 1) {
    const field = lowestBit(fields);
    let size = 0;
    for (let i = 0; i < block.size; i++) {
      const count = block.counts[field * BLOCK_POSTINGS + i];
      if (count > 0) size = addPair(size, count, lengths[field][block.ordinals[i]]);
    }
    out.byte(size);
    for (let i = 0; i < size; i++) {
      out.varint(bestCounts[i]);
      out.byte(codeAtMost(bestLengths[i]));
    }
  }
}

/** Returns a weighted frequency that no posting of the block exceeds. */
export function readBound(input: ByteReader, averages: number[]): number {
  const { bytes } = input;
  let sum = 0;
  for (let fields = bytes[input.at++]; fields !== 0; fields &= fields - 1) {
    const field = lowestBit(fields);
    let best = 0;
    for (let pairs = bytes[input.at++]; pairs > 0; pairs--) {
      const count = scoredCount(field, input.varint());
      best = Math.max(best, count * fieldFactor(field, CODED_LENGTHS[bytes[input.at++]], averages[field]));
    }
    sum += best;
  }
  return sum;
}

/** Adds a pair unless it is beaten, removes those that it beats, and returns how many there are now. */
function addPair(size: number, count: number, length: number): number {
  let end = 0;
  while (end < size && bestCounts[end] < count) end++;
  if (end < size && bestLengths[end] <= length) return size;
  let start = end;
  while (start > 0 && bestLengths[start - 1] >= length) start--;
  if (end < size && bestCounts[end] === count) end++;
  for (const column of [bestCounts, bestLengths]) {
    if (end > start) for (let i = end; i < size; i++) column[start + 1 + i - end] = column[i];
    else for (let i = size; i > start; i--) column[i] = column[i - 1];
  }
  bestCounts[start] = count;
  bestLengths[start] = length;
  return size + 1 - (end - start);
}
