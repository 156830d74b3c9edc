import { endianness } from 'node:os';

const SPACE = 0x20;
/** Two spaces follow the text, so that no loop need test for its end. */
const PADDING = 2;

const IS_BIG_ENDIAN = endianness() === 'BE';
const reused = new Uint16Array(128 * 1024);
const reusedBytes = Buffer.from(reused.buffer);

/** Copies a text's UTF-16 units to a typed array, which is faster to read. It is valid until the next call. */
export function unitsOf(text: string): Uint16Array {
  const units = text.length + PADDING <= reused.length ? reused : new Uint16Array(text.length + PADDING);
  const bytes = units === reused ? reusedBytes : Buffer.from(units.buffer);
  const written = bytes.write(text, 'utf16le');
  if (IS_BIG_ENDIAN) bytes.subarray(0, written).swap16();
  units[text.length] = units[text.length + 1] = SPACE;
  return units;
}
