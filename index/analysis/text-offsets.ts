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

/** Returns a range of the text's bytes that covers these positions. It ends at Infinity if it reaches the last byte. */
export function byteRangeAround({ offsets }: TextOffsets, first: number, last: number): [from: number, to: number] {
  const before = Math.floor((first - MARGIN) / OFFSET_INTERVAL);
  return [
    before > 0 ? (offsets.at(before - 1) ?? offsets.at(-1) ?? 0) : 0,
    offsets.at(Math.ceil((last + MARGIN) / OFFSET_INTERVAL) - 1) ?? Infinity,
  ];
}
