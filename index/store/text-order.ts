/** Moves surrogates above all other UTF-16 units, where the code points that they spell belong. */
export function unitRank(unit: number): number {
  if (unit < 0xd800) return unit;
  return unit < 0xe000 ? unit + 0x2000 : unit - 0x800;
}

export function sharedPrefix(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  let shared = 0;
  while (shared < most && a.charCodeAt(shared) === b.charCodeAt(shared)) shared++;
  return shared;
}

/** Compares by code point, which gives the same order as UTF-8 bytes. */
export function compareText(a: string, b: string): number {
  const shared = sharedPrefix(a, b);
  if (shared === a.length || shared === b.length) return a.length - b.length;
  return unitRank(a.charCodeAt(shared)) - unitRank(b.charCodeAt(shared));
}

/** Tells whether `text` starts with the first `length` of `units`, and goes on with a unit ranked below `rank`. */
export function continuesBelow(text: string | undefined, units: number[], length: number, rank: number): boolean {
  if (text === undefined || text.length <= length) return false;
  for (let i = length - 1; i >= 0; i--) if (text.charCodeAt(i) !== units[i]) return false;
  return unitRank(text.charCodeAt(length)) < rank;
}

/** Returns how many of the sorted texts come before `text`. */
export function countBefore(sorted: readonly string[], text: string): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (compareText(sorted[middle], text) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
