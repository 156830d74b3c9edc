import type { PageId } from '../../index/mod.js';

/** A longer chain of redirects resolves to no page, and so does any loop. */
export const MAX_ALIAS_HOPS = 10;

/**
 * Follows aliases from an id to a page, if there is one. `standsFor` maps a page to itself and an alias to its target.
 */
export function followAliases(standsFor: ReadonlyMap<PageId, PageId>, start: PageId): PageId | undefined {
  let id: PageId | undefined = start;
  for (let hop = 0; hop <= MAX_ALIAS_HOPS && id !== undefined; hop++) {
    const next = standsFor.get(id);
    if (next === id) return id;
    id = next;
  }
  return undefined;
}
