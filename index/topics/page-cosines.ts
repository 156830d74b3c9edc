import type { PageSummary } from '../model/mod.js';

export type KeyTerms = Pick<PageSummary, 'keyTerms' | 'keyCounts'>;
/** A square, symmetric matrix with a row for each page. */
export type PageMatrix = Float64Array[];

/**
 * Returns the cosine of each two pages, with 0 on the diagonal. A term's weight is the square root of count * idf, with
 * the idf taken among these pages. A term that only one page has says nothing about groups, and is left out.
 */
export function pageCosines(pages: readonly KeyTerms[]): PageMatrix {
  const byTerm = new Map<number, { pages: number[]; weights: number[] }>();
  pages.forEach(({ keyTerms, keyCounts }, page) => {
    keyTerms.forEach((term, i) => {
      let postings = byTerm.get(term);
      if (postings === undefined) byTerm.set(term, (postings = { pages: [], weights: [] }));
      // A peer may send a term twice.
      if (postings.pages.at(-1) === page) return;
      postings.pages.push(page);
      postings.weights.push(keyCounts[i]);
    });
  });
  const rows = pages.map(() => new Float64Array(pages.length));
  for (const { pages: having, weights } of byTerm.values()) {
    if (having.length < 2) continue;
    const idf = Math.log((pages.length + 1) / having.length);
    for (let a = 0; a < having.length; a++) {
      weights[a] = Math.sqrt(weights[a] * idf);
      const row = rows[having[a]];
      for (let b = 0; b <= a; b++) row[having[b]] += weights[a] * weights[b];
    }
  }
  const lengths = rows.map((row, page) => Math.sqrt(row[page]) || 1);
  rows.forEach((row, a) => {
    for (let b = 0; b < a; b++) rows[b][a] = row[b] /= lengths[a] * lengths[b];
    row[a] = 0;
  });
  return rows;
}
