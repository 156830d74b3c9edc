import { MAX_ENTRIES } from './segment.js';

/** This many segments of one level are merged into one of the next level. */
const FAN_IN = 6;
const SMALLEST_LEVEL_BYTES = 16_384;
/** A segment is rewritten alone once more than this share of its entries is deleted. */
const MAX_DELETED_SHARE = 1 / 3;
/** Larger segments are not merged with others, so that no merge needs more than a few gigabytes of free disk. */
const MAX_MERGED_BYTES = 2 ** 28;

export interface MergeableSegment {
  info: { bytes: number; entries: number };
  deleted: number;
}

/**
 * Chooses the segments to merge next, or none if no merge is due. A merge may start beside running ones only if it is at most
 * half their size. So small segments do not pile up behind a long merge, and all merges need at most twice the room of one.
 */
export function chooseMerge<S extends MergeableSegment>(segments: readonly S[], running: readonly S[][]): S[] {
  const due = dueMerge(segments.filter((segment) => !running.some((sources) => sources.includes(segment))));
  return running.every((sources) => 2 * bytesOf(due) <= bytesOf(sources)) ? due : [];
}

export function bytesOf(segments: readonly MergeableSegment[]): number {
  return segments.reduce((bytes, { info }) => bytes + info.bytes, 0);
}

/** Takes the smallest level that is full, or else a segment with many deletions. */
function dueMerge<S extends MergeableSegment>(segments: readonly S[]): S[] {
  const levels: S[][] = [];
  const isSmall = ({ info }: S): boolean => info.bytes <= MAX_MERGED_BYTES && info.entries <= MAX_ENTRIES / FAN_IN;
  for (const segment of segments.filter(isSmall)) (levels[levelOf(segment)] ??= []).push(segment);
  const crowded = levels.find((level) => level !== undefined && level.length >= FAN_IN);
  if (crowded !== undefined) return crowded.slice(0, FAN_IN);
  return segments.filter(({ info, deleted }) => deleted > MAX_DELETED_SHARE * info.entries).slice(0, 1);
}

function levelOf({ info, deleted }: MergeableSegment): number {
  const liveBytes = info.bytes * (1 - deleted / info.entries);
  let level = 0;
  for (let bound = SMALLEST_LEVEL_BYTES; liveBytes > bound; bound *= FAN_IN) level++;
  return level;
}
