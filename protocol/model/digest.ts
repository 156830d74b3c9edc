import { hash } from 'node:crypto';

const MODULUS = 2 ** 48;

/** 48 bits of SHA-256: enough to tell two states apart, and an exact number. */
export function digestOf(data: string | Uint8Array): number {
  return hash('sha256', data, 'buffer').readUIntBE(0, 6);
}

/** Digests add up, so a set's digest needs no order, and `-digest` takes a member out again. */
export function addDigests(a: number, b: number): number {
  return (a + b + MODULUS) % MODULUS;
}
