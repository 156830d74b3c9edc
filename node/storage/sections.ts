import { section, type Store } from '../world.js';

/** Where the parts of a node keep their keys, for the tools that work on a store without a node. */
export const SHELVES = { shared: 's', private: 'o' } as const;
export type Scope = keyof typeof SHELVES;
export const SCOPES: readonly Scope[] = ['shared', 'private'];

export const PAGES = 'p';
export const INDEX = 'i';
/** In a shelf: entries while their partition is written anew, and for good those that proved damaged. */
export const ASIDE = 'a';
export const TERMS = 't';
export const LINKS = 'l';
export const META = 'm';
export const OUTBOX = 'x';

/** In a page store, the first byte of the keys that hold the entries themselves. The partition follows. */
export const ENTRY_TABLE = 0x62;

export async function shelfSection(store: Store, scope: Scope, name: string): Promise<Store> {
  return section(await section(store, SHELVES[scope]), name);
}

/** What the keys of a nested section start with in the whole store. */
export function prefixOf(...names: string[]): Buffer {
  return Buffer.from(names.map((name) => `!${name}!`).join(''));
}
