import type { Landmarks } from '../document.js';

/** The positions from one landmark to the next. */
export const STRIDE = 128;
/** Positions kept on each side of a passage, from which its snippet takes its context. */
const MARGIN = 64;

/** `starts` are the UTF-16 offsets of the tokens at each `STRIDE`th position. */
export function landmarksOf(text: string, starts: readonly number[], words: number): Landmarks {
  let bytes = 0;
  const offsets = starts.map((start, i) => (bytes += Buffer.byteLength(text.slice(starts[i - 1] ?? 0, start))));
  return { offsets, words };
}

/** The UTF-8 offsets of a stretch of the text that holds these positions. Its end is Infinity at the text's end. */
export function stretchAround({ offsets }: Landmarks, first: number, last: number): [from: number, to: number] {
  const before = Math.floor((first - MARGIN) / STRIDE);
  return [
    before > 0 ? (offsets.at(before - 1) ?? offsets.at(-1) ?? 0) : 0,
    offsets.at(Math.ceil((last + MARGIN) / STRIDE) - 1) ?? Infinity,
  ];
}
