import { BASE_RANK, type PageId, RANK_UNIT, unpackAscending } from '../../index/mod.js';
import type { PageStore } from '../pages/page-store.js';

/** Converts a stored rank to a PageRank. A page with no in-links, or with no rank yet, gets the minimum of 0.15. */
export function decodeRank(stored = 0): number {
  return stored > BASE_RANK ? stored / RANK_UNIT : 0.15;
}

export function rankOf(pages: PageStore, id: PageId): number {
  return decodeRank(pages.rank(id));
}

/** Gives the lowest ids of the pages that link to a page, in ascending order, and the number of all such pages. */
export function inLinksOf(pages: PageStore, id: PageId): { ids: PageId[]; count: number } {
  const profile = pages.profile(id);
  return { ids: profile === undefined ? [] : unpackAscending(profile.inLinks), count: profile?.inLinkCount ?? 0 };
}
