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

/**
 * Weighs a page for HITS, or returns undefined if it is off the topic. Plain HITS drifts to the pages that every page of
 * a site links to. So a page counts by its relevance, and as an authority also by the share of its in-links that come
 * from the best matches.
 */
export function topicWeights({ relevance, linksFromRoots, inLinks }: Neighbour): PageWeights | undefined {
  const share = linksFromRoots / Math.max(1, linksFromRoots, inLinks);
  if (relevance < MIN_RELEVANCE && share < MIN_SHARE_OF_LINKS) return undefined;
  const onTopic = Math.min(1, Math.max(relevance, MIN_RELEVANCE));
  const hub = onTopic * onTopic * onTopic * onTopic;
  return { hub, authority: hub * Math.sqrt(Math.max(share, 1 / (1 + inLinks))) };
}
