import { normaliseUrl } from '../../crawl/mod.js';
import { firstId, homeOf, type PageId, PARTITIONS, unpackAscending } from '../../index/mod.js';
import {
  digestOf,
  type Entries,
  isAuthentic,
  isIntact,
  LinkProfile,
  LinkRank,
  MAX_BODY_BYTES,
  MAX_TITLE_LENGTH,
  openRecord,
  type OpenRecord,
  type PageRecord,
  Part,
  RecordKind,
  type RecordSigner,
  tryDecode,
  type Version,
} from '../../protocol/mod.js';
import { isFileUrl, readFileAddress } from '../runtime/file-url.js';
import type { Visibility } from './repository.js';

/** Counters are stored in six bytes. */
const MAX_COUNTER = 2 ** 47;
const MAX_PROFILE_BYTES = 256 * 1024;
const MAX_ENTRIES_PER_MESSAGE = 1024;

/** An entry is one version of one part of a page. It is the unit that replicas store, compare and exchange. */
export interface Entry extends Version {
  bytes: Uint8Array;
  /** It is true for a page that can be found, and false for an alias, a removal, a profile or a rank. */
  live: boolean;
  /** This is the `graphStamp` of a record, and 0 for the other parts. */
  graph: number;
}

/** Orders the versions of an entry alike on every node, whatever their clocks and the order of arrival. */
export function isNewer(a: Version, b: Version | undefined): boolean {
  return b === undefined || (a.counter - b.counter || a.stamp - b.stamp) > 0;
}

export function stampOf({ signature }: Pick<PageRecord, 'signature'>): number {
  return digestOf(signature);
}

export function recordEntry(record: OpenRecord, bytes: Uint8Array): Entry {
  const { counter, kind } = record.header;
  return {
    id: record.id,
    part: Part.record,
    counter,
    stamp: stampOf(record.wire),
    bytes,
    live: kind === RecordKind.page,
    graph: graphStamp(record),
  };
}

/** Hashes all that link analysis reads in a record, so that a change of text alone starts no epoch. */
export function graphStamp({ header, links }: OpenRecord): number {
  return digestOf(`${header.kind} ${header.url} ${header.target} ${digestOf(links)}`);
}

/** Makes the entry for a link profile or a link rank. */
export function derivedEntry(part: Part, { id, counter }: Pick<Version, 'id' | 'counter'>, bytes: Uint8Array): Entry {
  return { id, part, counter, stamp: digestOf(bytes), bytes, live: false, graph: 0 };
}

export function isPageId(id: number): boolean {
  return Number.isSafeInteger(id) && id >= 0 && homeOf(id) < PARTITIONS;
}

/**
 * Decodes a peer's record. It returns undefined unless the record is well formed, signed for this swarm and intact. Only
 * a record of the private store may be a file's.
 */
export function checkRecord(
  recordSigner: RecordSigner,
  bytes: Uint8Array,
  visibility: Visibility = 'shared',
): OpenRecord | undefined {
  const record = checkHeader(recordSigner, bytes, visibility);
  return record !== undefined && isIntact(record) ? record : undefined;
}

/** Works like `checkRecord` for a record that came without its body. */
export function checkHeader(
  recordSigner: RecordSigner,
  bytes: Uint8Array,
  visibility: Visibility = 'shared',
): OpenRecord | undefined {
  const record = tryDecode(() => openRecord(bytes));
  if (record === undefined) return undefined;
  const { url, counter, title, kind, target } = record.header;
  const valid =
    counter <= MAX_COUNTER &&
    title.length <= MAX_TITLE_LENGTH &&
    (visibility === 'private' && isFileUrl(url) ? readFileAddress(url) : normaliseUrl(url)) === url &&
    (kind !== RecordKind.alias || normaliseUrl(target) === target);
  return valid && isAuthentic(recordSigner, record) ? record : undefined;
}

function checkDerived(part: Part, bytes: Uint8Array): Entry | undefined {
  return tryDecode(() => {
    const profile = part === Part.profile ? LinkProfile.decode(bytes) : LinkRank.decode(bytes);
    if ('inLinks' in profile && !unpackAscending(profile.inLinks).every(isPageId)) return undefined;
    const valid = bytes.length <= MAX_PROFILE_BYTES && isPageId(profile.id) && profile.counter <= MAX_COUNTER;
    return valid ? derivedEntry(part, profile, bytes) : undefined;
  });
}

/** Decodes a peer's entries. It returns undefined if any of them is malformed or forged. */
export function checkEntries(
  recordSigner: RecordSigner,
  { records, profiles, ranks }: Entries,
  visibility: Visibility = 'shared',
): Entry[] | undefined {
  const entries = [
    ...records.map((bytes) => {
      const record = checkRecord(recordSigner, bytes, visibility);
      return record && recordEntry(record, bytes);
    }),
    ...profiles.map((bytes) => checkDerived(Part.profile, bytes)),
    ...ranks.map((bytes) => checkDerived(Part.rank, bytes)),
  ];
  return entries.every((entry) => entry !== undefined) ? entries : undefined;
}

/** Takes entries from the front of `versions` until a message is full. `taken` counts the versions dealt with. */
export function fillMessage<Named extends Version>(
  versions: readonly Named[],
  read: (version: Named) => Uint8Array | undefined,
): { entries: Entries; taken: number } {
  const entries: Entries = { records: [], profiles: [], ranks: [] };
  const lists = { record: entries.records, profile: entries.profiles, [Part.rank]: entries.ranks };
  let size = 0;
  let taken = 0;
  for (const version of versions.slice(0, MAX_ENTRIES_PER_MESSAGE)) {
    const bytes = read(version);
    size += bytes?.length ?? 0;
    if (taken > 0 && size > MAX_BODY_BYTES / 3) break;
    taken++;
    if (bytes !== undefined) lists[version.part].push(bytes as Uint8Array<ArrayBuffer>);
  }
  return { entries, taken };
}

export const ID_BYTES = 7;

/** Writes an id into a key with its partition first, so that keys sort as ids do. */
export function writeId(key: Buffer, offset: number, id: PageId): void {
  const home = homeOf(id);
  key[offset] = home;
  key.writeUIntBE(id - firstId(home), offset + 1, ID_BYTES - 1);
}

export function readId(key: Buffer, offset: number): PageId {
  return firstId(key[offset]) + key.readUIntBE(offset + 1, ID_BYTES - 1);
}
