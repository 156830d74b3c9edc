import type { PageId } from '../model/mod.js';
import type { PageWeights } from './hits.js';

/** This is what is known of how a page of a neighbourhood bears on the query. */
export interface Neighbour {
  /** This is the page's score for the query's words, as a share of the best page's. */
  relevance: number;
  /** This counts the best matches that link to the page. */
  linksFromRoots: number;
  /** This counts all the pages that link to it. */
  inLinks: number;
}

/** A page of lower relevance is off the topic, unless the best matches give it this share of its in-links. */
const MIN_RELEVANCE = 0.5;
const MIN_SHARE_OF_LINKS = 0.5;
/** With fewer pages on the topic their links say too little, so the other pages stay as weak hubs. */
const ENOUGH_PAGES = 10;

/**
 * Weighs the pages of a neighbourhood for HITS, and leaves out those that are off the topic. Plain HITS drifts to the
 * pages that every page of a site links to. So a page counts by its relevance, and less as an authority if few of its
 * in-links come from the best matches.
 */
export function topicWeights(neighbours: ReadonlyMap<PageId, Neighbour>): Map<PageId, PageWeights> {
  const isSparse = [...neighbours.values()].filter(isOnTopic).length < ENOUGH_PAGES;
  const weights = new Map<PageId, PageWeights>();
  for (const [id, page] of neighbours) {
    const relevance = Math.max(page.relevance, MIN_RELEVANCE);
    const hub = relevance * relevance * relevance * relevance;
    const share = Math.max(shareOfLinks(page), 1 / (1 + page.inLinks));
    if (isOnTopic(page)) weights.set(id, { hub, authority: hub * Math.sqrt(Math.min(1, share / MIN_SHARE_OF_LINKS)) });
    else if (isSparse) weights.set(id, { hub, authority: 0 });
  }
  return weights;
}

function isOnTopic(page: Neighbour): boolean {
  return page.relevance >= MIN_RELEVANCE || shareOfLinks(page) >= MIN_SHARE_OF_LINKS;
}

function shareOfLinks({ linksFromRoots, inLinks }: Neighbour): number {
  return linksFromRoots / Math.max(1, linksFromRoots, inLinks);
}
