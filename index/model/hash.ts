/** Returns a fast 32-bit hash (FNV-1a, then Murmur3's finaliser). It does not resist deliberate collisions. */
export function hashString(text: string): number {
  let state = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) state = Math.imul(state ^ text.charCodeAt(i), 0x01000193);
  return mixBits(state);
}

/** Applies Murmur3's finaliser, which lets every bit of a 32-bit number affect every other. */
export function mixBits(value: number): number {
  let state = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}
