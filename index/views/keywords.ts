import { type AnalysedPage, hashString } from '../model/mod.js';

/** Returns a page's key terms, the most frequent first. Each is shown as a word of the page, not as a stem. */
export function keywordsOf({ summary, terms, words, wordTerms }: AnalysedPage): { word: string; count: number }[] {
  const spelling = new Map<number, string>();
  words.forEach((word, i) => {
    const hash = hashString(terms[wordTerms[i]]);
    if (!spelling.has(hash)) spelling.set(hash, word);
  });
  return [...summary.keyTerms].flatMap((hash, i) => {
    const word = spelling.get(hash);
    return word === undefined ? [] : { word, count: summary.keyCounts[i] };
  });
}
