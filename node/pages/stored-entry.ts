import { Part, type RecordSigner, type Version } from '../../protocol/mod.js';
import { checkEntries, type Entry } from './entry.js';
import { type PageStore, PARTS } from './page-store.js';
import type { Visibility } from './repository.js';

export function partOf(key: Buffer): Part {
  return PARTS[key[key.length - 1]];
}

/** Checks stored bytes as if they came from a peer, and returns undefined if they are malformed or forged. */
export function checkStored(
  recordSigner: RecordSigner,
  part: Part,
  bytes: Uint8Array,
  visibility: Visibility = 'shared',
): Entry | undefined {
  const as = (wanted: Part): Uint8Array<ArrayBuffer>[] => (part === wanted ? [bytes as Uint8Array<ArrayBuffer>] : []);
  const entries = { records: as(Part.record), profiles: as(Part.profile), ranks: as(Part.rank) };
  return checkEntries(recordSigner, entries, visibility)?.[0];
}

/** Reads an entry's bytes unless they are damaged. A peer would take damaged ones for a forgery. */
export function verifiedBytes(
  recordSigner: RecordSigner,
  pages: PageStore,
  { id, part }: Pick<Version, 'id' | 'part'>,
): Uint8Array | undefined {
  const bytes = pages.bytes(id, part);
  return bytes && checkStored(recordSigner, part, bytes)?.id === id ? bytes : undefined;
}
