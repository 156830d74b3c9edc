const MIB = 1024 * 1024;
/** glibc maps a block over 32 MiB by itself, so that only the part in use takes memory, and all of it is given back. */
const MAPPED_BYTES = 33 * MIB;

/** The next size of an array that is full. Doubling past a mebibyte would leave holes that the process never returns. */
export function grownBytes(bytes: number): number {
  return bytes < MIB / 2 ? 2 * bytes : Math.max(2 * bytes, MAPPED_BYTES);
}
