import type { TextOffsets } from '../model/mod.js';

/** The byte offset of one position in this many is stored. */
export const OFFSET_INTERVAL = 128;
/** This many positions are read on each side of a passage, to give its snippet some context. */
const MARGIN = 64;

/** Converts `starts`, the UTF-16 offsets of the sampled positions, to UTF-8 offsets. */
export function textOffsetsOf(text: string, starts: readonly number[], words: number): TextOffsets {
  let bytes = 0;
  const offsets = starts.map((start, i) => (bytes += Buffer.byteLength(text.slice(starts[i - 1] ?? 0, start))));
  return { offsets, words };
}

/** A stretch of a text runs from one sampled position to another. Its ends are Infinity if it reaches the text's end. */
export interface Stretch {
  positions: [from: number, to: number];
  bytes: [from: number, to: number];
}

/** Returns a stretch that covers these positions. */
export function stretchAround({ offsets }: TextOffsets, first: number, last: number): Stretch {
  const before = Math.min(offsets.length, Math.max(0, Math.floor((first - MARGIN) / OFFSET_INTERVAL)));
  const after = Math.ceil((last + MARGIN) / OFFSET_INTERVAL);
  const reachesEnd = after > offsets.length;
  return {
    positions: [before * OFFSET_INTERVAL, reachesEnd ? Infinity : after * OFFSET_INTERVAL],
    bytes: [before > 0 ? offsets[before - 1] : 0, reachesEnd ? Infinity : offsets[after - 1]],
  };
}
