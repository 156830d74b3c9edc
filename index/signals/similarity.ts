import type { PageSummary } from '../model/mod.js';

/** `rows[a][b]` is the cosine of two pages' vectors, and 0 where one is the other or a copy of it. */
export type Similarities = Float64Array[];

const NONE = -1;
/** Pages with a higher cosine than this are copies, which must not raise each other's scores. */
const COPY = 0.95;

/**
 * Compares pages by their key terms. A term's weight is the square root of count * idf. The idf is taken among these
 * pages alone, because a term that all results share does not tell them apart.
 */
export function similarities(pages: readonly PageSummary[]): Similarities {
  const { previous, frequencies } = chainEqualTerms(pages);
  const idf = Array.from({ length: pages.length + 1 }, (_, frequency) => Math.log((pages.length + 1) / frequency));
  const weights = new Float64Array(previous.length);
  const owners = new Int32Array(previous.length);
  const rows = pages.map(() => new Float64Array(pages.length));
  let entry = 0;
  pages.forEach(({ keyCounts }, page) => {
    const first = entry;
    // A peer may send a term twice, so that it has more entries than there are pages.
    const square = (term: number): number => keyCounts[term] * idf[Math.min(pages.length, frequencies[first + term])];
    let norm = 0;
    for (let term = 0; term < keyCounts.length; term++) norm += square(term);
    const row = rows[page];
    for (let term = 0; term < keyCounts.length; term++, entry++) {
      const weight = norm === 0 ? 0 : Math.sqrt(square(term) / norm);
      weights[entry] = weight;
      owners[entry] = page;
      for (let other = previous[entry]; other !== NONE; other = previous[other]) {
        row[owners[other]] += weight * weights[other];
      }
    }
    row[page] = 0;
    for (let other = 0; other < page; other++) {
      if (row[other] > COPY) row[other] = 0;
      rows[other][page] = row[other];
    }
  });
  return rows;
}

/** Numbers all pages' key terms in turn, and gives each the previous entry with the same term and that term's count. */
function chainEqualTerms(pages: readonly PageSummary[]): { previous: Int32Array; frequencies: Int32Array } {
  const terms = new Uint16Array(pages.reduce((sum, { keyTerms }) => sum + keyTerms.length, 0));
  let filled = 0;
  for (const { keyTerms } of pages) {
    terms.set(keyTerms, filled);
    filled += keyTerms.length;
  }
  // The table uses open addressing: the terms are hashes already, and a Map would take most of the second stage's time.
  const mask = 2 ** (33 - Math.clz32(terms.length)) - 1;
  const latest = new Int32Array(mask + 1).fill(NONE);
  const previous = new Int32Array(terms.length);
  const frequencies = new Int32Array(terms.length);
  for (let entry = 0; entry < terms.length; entry++) {
    let slot = terms[entry] & mask;
    while (latest[slot] !== NONE && terms[latest[slot]] !== terms[entry]) slot = (slot + 1) & mask;
    previous[entry] = latest[slot];
    frequencies[entry] = latest[slot] === NONE ? 1 : frequencies[latest[slot]] + 1;
    latest[slot] = entry;
  }
  for (let entry = terms.length - 1; entry >= 0; entry--) {
    if (previous[entry] !== NONE) frequencies[previous[entry]] = frequencies[entry];
  }
  return { previous, frequencies };
}
