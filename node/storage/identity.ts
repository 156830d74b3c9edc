import { join } from 'node:path';
import type { Store } from '../runtime/world.js';
import { readChecked, writeChecked } from './checked-file.js';
import { prefixOf, sectionsWhere } from './sections.js';

export const IDENTITY_FILE = 'identity.json';
/** The keys of a page store's partition summaries start with this byte. */
export const SUMMARY_TABLE = 0x63;

/** Both fields map keys of the store to their values, in base64. */
export interface Identity {
  /** These are the rows of the mirrored sections, which make the folder this node and a member of its swarm. */
  rows: Record<string, string>;
  /** These are the partitions' summaries, from which a repair tells how many pages there were. */
  summaries: Record<string, string>;
}

export async function identityOf(store: Store): Promise<Identity> {
  const pages = [prefixOf('sharedPages'), prefixOf('privatePages')];
  return {
    rows: await rowsUnder(store, sectionsWhere(({ mirrored }) => mirrored === true).map(prefixOf)),
    summaries: await rowsUnder(
      store,
      pages.map((prefix) => Buffer.concat([prefix, Buffer.of(SUMMARY_TABLE)])),
    ),
  };
}

export function readIdentity(folder: string): Promise<Identity | undefined> {
  return readChecked(join(folder, IDENTITY_FILE));
}

export function writeIdentity(folder: string, identity: Identity): Promise<void> {
  return writeChecked(join(folder, IDENTITY_FILE), identity);
}

export function decodeRows(rows: Record<string, string> = {}): [key: Buffer, value: Buffer][] {
  return Object.entries(rows).map(([key, value]) => [Buffer.from(key, 'base64'), Buffer.from(value, 'base64')]);
}

async function rowsUnder(store: Store, prefixes: Buffer[]): Promise<Record<string, string>> {
  const rows: Record<string, string> = {};
  for (const gte of prefixes) {
    for (const [key, value] of await store.iterator({ gte, lt: Buffer.concat([gte, Buffer.of(0xff, 0xff)]) }).all()) {
      rows[key.toString('base64')] = value.toString('base64');
    }
  }
  return rows;
}
