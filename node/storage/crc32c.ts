const POLYNOMIAL = 0x82f63b78;
const MASK_DELTA = 0xa282ead8;

/** These are eight tables of 256 entries, with which eight bytes are taken in one step. */
const TABLES = new Int32Array(8 * 256);
for (let byte = 0; byte < 256; byte++) {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ POLYNOMIAL : crc >>> 1;
  TABLES[byte] = crc;
}
for (let i = 256; i < TABLES.length; i++) TABLES[i] = (TABLES[i - 256] >>> 8) ^ TABLES[TABLES[i - 256] & 0xff];

/** Computes the CRC32C of a range of bytes. Node has no function for this checksum, which LevelDB's files carry. */
export function crc32c(bytes: Uint8Array, start = 0, end: number = bytes.length): number {
  let crc = -1;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    crc =
      TABLES[1792 + ((crc ^ bytes[at]) & 0xff)] ^
      TABLES[1536 + (((crc >>> 8) ^ bytes[at + 1]) & 0xff)] ^
      TABLES[1280 + (((crc >>> 16) ^ bytes[at + 2]) & 0xff)] ^
      TABLES[1024 + ((crc >>> 24) ^ bytes[at + 3])] ^
      TABLES[768 + bytes[at + 4]] ^
      TABLES[512 + bytes[at + 5]] ^
      TABLES[256 + bytes[at + 6]] ^
      TABLES[bytes[at + 7]];
  }
  for (; at < end; at++) crc = (crc >>> 8) ^ TABLES[(crc ^ bytes[at]) & 0xff];
  return ~crc >>> 0;
}

/** LevelDB stores each checksum rotated and shifted. */
export function masked(crc: number): number {
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0;
}

/** Finds where a checksummed range ends if its length is lost. `matches` gets each end with its masked checksum. */
export function findEnd(
  bytes: Uint8Array,
  start: number,
  limit: number,
  matches: (end: number, checksum: number) => boolean,
): number | undefined {
  let crc = -1;
  for (let at = start; at < limit; at++) {
    crc = (crc >>> 8) ^ TABLES[(crc ^ bytes[at]) & 0xff];
    if (matches(at + 1, masked(~crc >>> 0))) return at + 1;
  }
  return undefined;
}
