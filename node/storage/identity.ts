import { join } from 'node:path';
import type { Store } from '../runtime/world.js';
import { readChecked, writeChecked } from './checked-file.js';
import type { RowCounts } from './row-counts.js';
import { prefixOf, sectionsWhere } from './sections.js';

export const IDENTITY_FILE = 'identity.json';
/** The keys of a page store's partition summaries start with this byte. */
export const SUMMARY_TABLE = 0x63;
/** This key of the blocklist's section holds the blocked hosts and the removed sites. */
export const LISTS_KEY = Buffer.from('!');

/** `rows` and `summaries` map keys of the store to their values, in base64. */
export interface Identity {
  /** These are the rows of the mirrored sections, and the blocklist's row of hosts and sites. */
  rows: Record<string, string>;
  /** These are the partitions' summaries, from which a repair tells how many pages there were. */
  summaries: Record<string, string>;
  counts: RowCounts;
}

export async function identityOf(store: Store, counts: RowCounts): Promise<Identity> {
  const pages = [prefixOf('sharedPages'), prefixOf('privatePages')];
  const sections = sectionsWhere(({ mirrored }) => mirrored === true).map(prefixOf);
  return {
    rows: await rowsUnder(store, [...sections, Buffer.concat([prefixOf('blocklist'), LISTS_KEY])]),
    summaries: await rowsUnder(
      store,
      pages.map((prefix) => Buffer.concat([prefix, Buffer.of(SUMMARY_TABLE)])),
    ),
    counts,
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
