import type { WindowEvidence } from './signal.js';

const NEIGHBOURS = 6;

/** Returns how far the similarity-weighted mean score of each page's nearest neighbours is above the page's own. */
export function neighbours({ scores, similarities }: WindowEvidence): number[] {
  return similarities.map((row, page) => {
    const others = nearest(row);
    const weights = others.reduce((sum, other) => sum + row[other], 0);
    const weighted = others.reduce((sum, other) => sum + row[other] * scores[other], 0);
    return weights === 0 ? 0 : weighted / weights - scores[page];
  });
}

/** Finds the most similar pages by insertion, which is quick because few get in. A tie goes to the earlier page. */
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
