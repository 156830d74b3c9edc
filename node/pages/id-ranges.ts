import { firstId, homeOf, type PageId } from '../../index/mod.js';

/** A range divides into this many at the next level. Level 0 has one range, which is the whole partition. */
export const FAN_OUT = 16;
/** The numbers of this level's ranges still fit 32 bits. */
export const MAX_LEVEL = 8;
/** The wire messages name at most this many ranges. */
export const RANGES_PER_MESSAGE = 256;

/** These are some of a partition's equal ranges of ids, in ascending order. Level n has `FAN_OUT ** n` of them. */
export interface IdRanges {
  partition: number;
  level: number;
  ranges: number[];
}

export function wholePartition(partition: number): IdRanges {
  return { partition, level: 0, ranges: [0] };
}

/** Returns the ranges of the next level into which these divide. */
export function split({ partition, level, ranges }: IdRanges): IdRanges {
  const parts = ranges.flatMap((range) => Array.from({ length: FAN_OUT }, (_, i) => range * FAN_OUT + i));
  return { partition, level: level + 1, ranges: parts };
}

export function rangeOf(id: PageId, level: number): number {
  return Math.floor((id - firstId(homeOf(id))) / widthAt(level));
}

/** Returns the first and the last id of each run of adjacent ranges. */
export function spansOf({ partition, level, ranges }: IdRanges): { first: PageId; last: PageId }[] {
  const width = widthAt(level);
  const spans: { first: PageId; last: PageId }[] = [];
  for (const range of ranges) {
    const first = firstId(partition) + range * width;
    const before = spans.at(-1);
    if (before?.last === first - 1) before.last += width;
    else spans.push({ first, last: first + (width - 1) });
  }
  return spans;
}

function widthAt(level: number): number {
  return level === 0 ? firstId(1) : widthAt(level - 1) / FAN_OUT;
}
