import type { WindowEvidence } from './signal.js';

const FEEDBACK_PAGES = 5;

/**
 * Pseudo-relevance feedback with no second search: each page's cosine to the centroid of the best pages, which are
 * weighted by the fourth power of their scores. A page gains nothing from its own part in the centroid.
 */
export function feedback({ scores, similarities }: WindowEvidence): number[] {
  const weights = scores.slice(0, FEEDBACK_PAGES).map((score) => score * score * score * score);
  const products = similarities.map((row) => weights.reduce((sum, weight, page) => sum + weight * row[page], 0));
  const length = Math.sqrt(weights.reduce((sum, weight, page) => sum + weight * (weight + products[page]), 0));
  return products.map((product) => (length === 0 ? 0 : product / length));
}
