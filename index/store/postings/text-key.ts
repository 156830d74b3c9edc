/** A key is a text's UTF-8 bytes, as a string with one character for each byte. Keys sort by code point under `<`. */
export type TextKey = string;

const NOT_ASCII = /[\u0080-\uffff]/;

export function keyOfText(text: string): TextKey {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function textOfKey(key: TextKey): string {
  return NOT_ASCII.test(key) ? Buffer.from(key, 'latin1').toString() : key;
}

export function sharedPrefix(a: TextKey, b: TextKey): number {
  const most = Math.min(a.length, b.length);
  let shared = 0;
  while (shared < most && a.charCodeAt(shared) === b.charCodeAt(shared)) shared++;
  return shared;
}

/** Tells whether `key` starts with the first `length` of `bytes`, and goes on with a byte below `next`. */
export function continuesBelow(key: TextKey | undefined, bytes: Uint8Array, length: number, next: number): boolean {
  if (key === undefined || key.length <= length) return false;
  for (let i = length - 1; i >= 0; i--) if (key.charCodeAt(i) !== bytes[i]) return false;
  return key.charCodeAt(length) < next;
}

/** Returns how many of the sorted keys come before `key`. */
export function countBefore(sorted: readonly TextKey[], key: TextKey): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
