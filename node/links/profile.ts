import { BASE_RANK, type PageId, RANK_UNIT, unpackAscending } from '../../index/mod.js';
import type { PageStore } from '../pages/page-store.js';

/** The in-links that are stored for a page: those of lowest id. */
export const MAX_IN_LINKS = 1000;

/** 0.15 is the least, and the rank of a page that nothing links to or that is not ranked yet. */
export function rankOf(pages: PageStore, id: PageId): number {
  const rank = pages.standing(id)?.rank ?? 0;
  return rank > BASE_RANK ? rank / RANK_UNIT : 0.15;
}

/** The lowest ids of the pages that link to a page, ascending, and how many such pages there are. */
export function inLinksOf(pages: PageStore, id: PageId): { ids: PageId[]; count: number } {
  const standing = pages.standing(id);
  return { ids: standing === undefined ? [] : unpackAscending(standing.inLinks), count: standing?.inLinkCount ?? 0 };
}
