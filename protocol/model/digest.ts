import { hash } from 'node:crypto';

const MODULUS = 2 ** 48;

/** Returns 48 bits of SHA-256, which is enough to tell two states apart and fits exactly in a number. */
export function digestOf(data: string | Uint8Array): number {
  // Making a buffer would take as long as the hash.
  return parseInt(hash('sha256', data, 'hex').slice(0, 12), 16);
}

/** A set's digest is the sum of its elements' digests, so order does not matter, and adding `-digest` removes one. */
export function addDigests(a: number, b: number): number {
  return (a + b + MODULUS) % MODULUS;
}
