import {
  applyCorrections,
  chooseCorrection,
  correctable,
  hasSound,
  keyOfText,
  mayBeTypo,
  type PageShard,
  type ParsedQuery,
  PartitionSet,
  type VocabularyEntry,
  type VocabularyQuery,
} from '../../../index/mod.js';
import type { Corpus } from './scatter-gather.js';

/** A word that is on fewer pages than this may be a compound or a misspelling. */
export const RARE = 10;

/**
 * Only this many matching words, the first in byte order, are ranked by frequency. The rule does not depend on how the
 * pages are partitioned, so every node chooses the same words.
 */
const WORDS_CONSIDERED = 5000;

/** Returns the first `limit` words in byte order that have a prefix or are close to a spelling, the most frequent first. */
export async function lookUp(
  corpora: Corpus[],
  phase: string,
  question: VocabularyQuery,
  { limit = WORDS_CONSIDERED, homes = PartitionSet.ALL } = {},
): Promise<VocabularyEntry[]> {
  const ask = (shard: PageShard, share: PartitionSet): Promise<VocabularyEntry[]> =>
    shard.vocabulary(share, question, limit);
  const answers = await Promise.all(corpora.map((corpus) => corpus.shards(phase).pages(homes, ask)));
  const counts = new Map<string, number>();
  for (const { word, pages } of answers.flat(2)) counts.set(word, (counts.get(word) ?? 0) + pages);
  return Array.from(counts, ([word, pages]) => ({ word, pages, key: keyOfText(word) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .slice(0, limit)
    .sort((a, b) => b.pages - a.pages)
    .map(({ word, pages }) => ({ word, pages }));
}

/** Counts the pages that have a word as it is written. It comes before any other word that starts with it. */
async function pagesSpelling(corpora: Corpus[], word: string): Promise<number> {
  const first = (await lookUp(corpora, 'spelling', { prefix: word }, { limit: 1 })).at(0);
  return first?.word === word ? first.pages : 0;
}

/** Returns the corrected query, or undefined if nothing needs correcting. Only rare words are looked up. */
export async function didYouMean(
  corpora: Corpus[],
  parsed: ParsedQuery,
  pagesWith: (word: string) => number,
): Promise<string | undefined> {
  const corrections = await Promise.all(
    correctable(parsed)
      .filter(({ word }) => pagesWith(word) < RARE && mayBeTypo(word, Math.min(1, pagesWith(word))))
      .map(async ({ word, distance, start, end }) => {
        // A word that matches pages, even if only by its stem, is corrected by one edit at most.
        const known = pagesWith(word) > 0;
        // Counting the word itself costs far less than finding its neighbours, and mostly shows that it is no typo.
        if (!mayBeTypo(word, pagesWith(word)) && !mayBeTypo(word, await pagesSpelling(corpora, word))) return [];
        const distances = known ? [1 as const] : hasSound(word) ? [distance, 'sound' as const] : [distance];
        const found = distances.map((each) => lookUp(corpora, 'spelling', { near: word, distance: each }));
        const near = (await Promise.all(found)).flat();
        const better = chooseCorrection(word, near.find((entry) => entry.word === word)?.pages ?? Number(known), near);
        return better === undefined ? [] : [{ word: better, start, end }];
      }),
  );
  return corrections.flat().length === 0 ? undefined : applyCorrections(parsed.text, corrections.flat());
}
