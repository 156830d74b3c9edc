import type { Similarities } from './similarity.js';

const FEEDBACK_PAGES = 5;
const NEIGHBOURS = 6;

/**
 * Relevance feedback with no second search: each page's cosine to the centroid of the best pages, which count by the
 * fourth power of their scores. The best come first. A page gives none to itself.
 */
export function feedback(scores: readonly number[], similar: Similarities): number[] {
  const sources = scores
    .slice(0, FEEDBACK_PAGES)
    .map((score, page) => ({ page, weight: score * score * score * score }));
  const likeness = similar.map((row) => sources.reduce((sum, { page, weight }) => sum + weight * row[page], 0));
  const length = Math.sqrt(sources.reduce((sum, { page, weight }) => sum + weight * (weight + likeness[page]), 0));
  return likeness.map((sum) => (length === 0 ? 0 : sum / length));
}

/** The mean score of each page's nearest neighbours, weighted by similarity. A page that has none keeps its own. */
export function neighbourScores(scores: readonly number[], similar: Similarities): number[] {
  return similar.map((row, page) => {
    let sum = 0;
    let weights = 0;
    for (const other of nearest(row)) {
      sum += row[other] * scores[other];
      weights += row[other];
    }
    return weights === 0 ? scores[page] : sum / weights;
  });
}

/** By insertion, since few get in. Of equally near pages the earlier stays. */
function nearest(row: Float64Array): number[] {
  const found: number[] = [];
  for (let other = 0; other < row.length; other++) {
    let place = found.length;
    for (; place > 0 && row[found[place - 1]] < row[other]; place--) {
      if (place < NEIGHBOURS) found[place] = found[place - 1];
    }
    if (place < NEIGHBOURS) found[place] = other;
  }
  return found;
}
