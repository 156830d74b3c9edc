import { Part, type RecordSigner, type Version } from '../../protocol/mod.js';
import { checkEntries, type Entry } from './entry.js';
import type { PageStore } from './page-store.js';

const PARTS = [Part.record, Part.profile, Part.standing];

/** The part that a page store's key names. */
export function partOf(key: Buffer): Part {
  return PARTS[key[key.length - 1]];
}

/** Undefined unless the bytes would be accepted from a peer: well formed, and a record signed and whole. */
export function checkStored(recordSigner: RecordSigner, part: Part, bytes: Uint8Array): Entry | undefined {
  const as = (wanted: Part): Uint8Array<ArrayBuffer>[] => (part === wanted ? [bytes as Uint8Array<ArrayBuffer>] : []);
  const entries = { records: as(Part.record), profiles: as(Part.profile), standings: as(Part.standing) };
  return checkEntries(recordSigner, entries)?.[0];
}

/** An entry's bytes, unless the disk has damaged them. A peer would take those for a forgery, so they are never sent. */
export function soundBytes(
  recordSigner: RecordSigner,
  pages: PageStore,
  { id, part }: Pick<Version, 'id' | 'part'>,
): Uint8Array | undefined {
  const bytes = pages.bytes(id, part);
  return bytes && checkStored(recordSigner, part, bytes)?.id === id ? bytes : undefined;
}
