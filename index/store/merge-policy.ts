/** This many segments of one tier are merged into one of the next tier. */
const FAN_IN = 6;
const SMALLEST_TIER_BYTES = 16_384;
/** A segment is rewritten alone once more than this share of its entries is deleted. */
const MAX_DELETED_SHARE = 1 / 3;

export interface MergeableSegment {
  info: { bytes: number; entries: number };
  deleted: number;
}

/** Chooses the segments to merge next, from the smallest tier that is full. Returns none if no merge is due. */
export function chooseMerge<S extends MergeableSegment>(segments: readonly S[]): S[] {
  const tiers: S[][] = [];
  for (const segment of segments) (tiers[tierOf(segment)] ??= []).push(segment);
  const crowded = tiers.find((tier) => tier !== undefined && tier.length >= FAN_IN);
  if (crowded !== undefined) return crowded.slice(0, 2 * FAN_IN);
  return segments.filter(({ info, deleted }) => deleted > MAX_DELETED_SHARE * info.entries).slice(0, 1);
}

function tierOf({ info, deleted }: MergeableSegment): number {
  const liveBytes = info.bytes * (1 - deleted / info.entries);
  let tier = 0;
  for (let bound = SMALLEST_TIER_BYTES; liveBytes > bound; bound *= FAN_IN) tier++;
  return tier;
}
