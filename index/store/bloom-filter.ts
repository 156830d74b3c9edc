import { mixBits } from '../model/mod.js';

/** These sizes give about one false positive in a hundred. */
const BITS_PER_TEXT = 10;
const PROBES = 5;

export function bloomFilter(hashes: Int32Array): Uint8Array {
  const filter = new Uint8Array(Math.ceil((hashes.length * BITS_PER_TEXT) / 8) + 1);
  for (const hash of hashes) {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(filter, hash, probe);
      filter[bit >>> 3] |= 1 << (bit & 7);
    }
  }
  return filter;
}

export function mayHold(filter: Uint8Array, hash: number): boolean {
  for (let probe = 0; probe < PROBES; probe++) {
    const bit = bitOf(filter, hash, probe);
    if ((filter[bit >>> 3] & (1 << (bit & 7))) === 0) return false;
  }
  return true;
}

function bitOf(filter: Uint8Array, hash: number, probe: number): number {
  return (mixBits((hash + Math.imul(probe, 0x9e3779b9)) | 0) >>> 1) % (filter.length * 8);
}
