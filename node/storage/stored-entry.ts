import { type Notary, Part } from '../../protocol/mod.js';
import { checkEntries, type Entry } from '../pages/entry.js';

const PARTS = [Part.record, Part.profile, Part.standing];

/** The part that a page store's key names. */
export function partOf(key: Buffer): Part {
  return PARTS[key[key.length - 1]];
}

/** Undefined unless the bytes would be accepted from a peer: well formed, and a record signed and whole. */
export function checkStored(notary: Notary, part: Part, bytes: Uint8Array): Entry | undefined {
  const as = (wanted: Part): Uint8Array<ArrayBuffer>[] => (part === wanted ? [bytes as Uint8Array<ArrayBuffer>] : []);
  const entries = { records: as(Part.record), profiles: as(Part.profile), standings: as(Part.standing) };
  return checkEntries(notary, entries)?.[0];
}
