/** A length code is one byte. The lengths that the codes stand for rise by about a sixteenth, up to some 18 million. */
export const CODED_LENGTHS: Int32Array = new Int32Array(256);
for (let code = 1; code < CODED_LENGTHS.length; code++) {
  CODED_LENGTHS[code] = CODED_LENGTHS[code - 1] + Math.max(1, CODED_LENGTHS[code - 1] >> 4);
}

/** Returns the code of the greatest length that is at most `length`. */
export function codeAtMost(length: number): number {
  let code = 0;
  for (let step = 128; step > 0; step >>= 1) if (CODED_LENGTHS[code + step] <= length) code += step;
  return code;
}

/** Returns the code of the least length that is at least `length`. */
export function codeAtLeast(length: number): number {
  const code = codeAtMost(length);
  if (CODED_LENGTHS[code] === length) return code;
  if (code === CODED_LENGTHS.length - 1) throw new RangeError(`a length of ${length} is too great to be coded`);
  return code + 1;
}
