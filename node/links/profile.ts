import { BASE_RANK, type PageId, RANK_UNIT, unpackAscending } from '../../index/mod.js';
import type { PageStore } from '../pages/page-store.js';

/** The in-links that are stored for a page: those of lowest id. */
export const MAX_IN_LINKS = 1000;

/** Takes a rank as it is stored. 0.15 is the least, and that of a page that nothing links to or that is not ranked yet. */
export function shownRank(stored = 0): number {
  return stored > BASE_RANK ? stored / RANK_UNIT : 0.15;
}

export function rankOf(pages: PageStore, id: PageId): number {
  return shownRank(pages.rank(id));
}

/** The lowest ids of the pages that link to a page, ascending, and how many such pages there are. */
export function inLinksOf(pages: PageStore, id: PageId): { ids: PageId[]; count: number } {
  const standing = pages.linkRank(id);
  return { ids: standing === undefined ? [] : unpackAscending(standing.inLinks), count: standing?.inLinkCount ?? 0 };
}
