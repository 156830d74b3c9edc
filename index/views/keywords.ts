import { keyCount, keyHash } from '../analysis/summary.js';
import { type AnalysedPage, BODY, FIELD_COUNT, TITLE } from '../model/mod.js';

/** Returns a page's key terms, the most frequent first. Each is shown as a word of the page, not as a stem. */
export function keywordsOf(page: AnalysedPage): { word: string; count: number }[] {
  const { summary, terms, counts, words, wordTerms } = page;
  const unnamed = new Map(Array.from(summary.keyTerms, (hash, i) => [hash, summary.keyCounts[i]]));
  const keywords = words.flatMap((word, i) => {
    const term = wordTerms[i];
    const hash = keyHash(terms[term]);
    const count = Math.min(255, counts[term * FIELD_COUNT + TITLE] + counts[term * FIELD_COUNT + BODY]);
    // The count tells a key term from the other terms that share its short hash.
    return unnamed.get(hash) === keyCount(count) && unnamed.delete(hash) ? { word, count } : [];
  });
  return keywords.sort((a, b) => b.count - a.count);
}
