const MIB = 1024 * 1024;
/** glibc maps a block of over 32 MiB separately, so only its used part takes memory, and freeing returns all of it. */
const MAPPED_BYTES = 33 * MIB;

/** Returns the new size for a full array. Doubling past a mebibyte would leave heap holes that are never returned. */
export function grownBytes(bytes: number): number {
  return bytes < MIB / 2 ? 2 * bytes : Math.max(2 * bytes, MAPPED_BYTES);
}
