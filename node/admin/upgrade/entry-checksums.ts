import {
  createSigner,
  generateKey,
  isIntact,
  openRecord,
  Part,
  RecordSigner,
  tryDecode,
} from '../../../protocol/mod.js';
import { pinnedManifest } from '../../membership/join.js';
import { ENTRY_TABLE, entryKey, packVersion, readVersion, VERSION_TABLE } from '../../pages/page-store.js';
import type { Visibility } from '../../pages/repository.js';
import { checkStored } from '../../pages/stored-entry.js';
import type { Store, StoreWrite } from '../../runtime/world.js';
import { crc32c } from '../../storage/crc32c.js';
import { prefixOf, section } from '../../storage/sections.js';

const VERSIONS_AT_ONCE = 1024;
/** No CRC32C has this value, so an entry that is damaged already stays marked as damaged. */
const NO_CHECKSUM = 2 ** 32;

/** Returns the writes that add checksums to the next versions after a cursor, as a migration step does. */
export async function addChecksums(
  store: Store,
  visibility: Visibility,
  cursor: string | undefined,
): Promise<{ writes: StoreWrite[]; next?: { cursor: string; share: number } }> {
  const pages = await section(store, `${visibility}Pages`);
  const manifest = await pinnedManifest(await section(store, 'membership'));
  // Any key can check signatures. Those of private pages are another swarm's while a move is unfinished.
  const recordSigner =
    manifest && visibility === 'shared' ? new RecordSigner(createSigner(await generateKey()), manifest.id) : undefined;
  const isValid = (part: Part, bytes: Buffer): boolean =>
    recordSigner === undefined
      ? part !== Part.record || tryDecode(() => isIntact(openRecord(bytes))) === true
      : checkStored(recordSigner, part, bytes) !== undefined;
  const gt = cursor === undefined ? Buffer.of(VERSION_TABLE) : Buffer.from(cursor, 'hex');
  const rows = await pages.iterator({ gt, lt: Buffer.of(VERSION_TABLE + 1), limit: VERSIONS_AT_ONCE }).all();
  const writes = rows.map(([key, value]): StoreWrite => {
    const version = readVersion(key, value);
    const bytes = pages.getSync(entryKey(ENTRY_TABLE, version.id, version.part));
    const checksum = bytes && isValid(version.part, bytes) ? crc32c(bytes) : NO_CHECKSUM;
    const wholeKey = Buffer.concat([prefixOf(`${visibility}Pages`), key]);
    return { type: 'put', key: wholeKey, value: packVersion({ ...version, checksum }) };
  });
  if (rows.length < VERSIONS_AT_ONCE) return { writes };
  const [last] = rows[rows.length - 1];
  return { writes, next: { cursor: last.toString('hex'), share: last[1] / 256 } };
}
