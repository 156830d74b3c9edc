import { mixBits } from '../../model/mod.js';

/** These sizes give about three false positives in a hundred. */
const BITS_PER_TEXT = 8;
const PROBES = 3;
const HASHES_PER_TURN = 50_000;

/** Makes a filter, and pauses after every so many hashes. */
export function* bloomFilter(hashes: Int32Array): Generator<void, Uint8Array> {
  const filter = new Uint8Array(Math.ceil((hashes.length * BITS_PER_TEXT) / 8) + 1);
  for (let i = 0; i < hashes.length; i++) {
    if ((i + 1) % HASHES_PER_TURN === 0) yield;
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(filter, hashes[i], probe);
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
