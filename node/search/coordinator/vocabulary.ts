import {
  applyCorrections,
  chooseCorrection,
  correctable,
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

/** Returns the words that have a prefix or are close to a spelling, the most frequent first. */
export async function lookUp(corpora: Corpus[], phase: string, question: VocabularyQuery): Promise<VocabularyEntry[]> {
  const ask = (shard: PageShard, share: PartitionSet): Promise<VocabularyEntry[]> =>
    shard.vocabulary(share, question, WORDS_CONSIDERED);
  const answers = await Promise.all(corpora.map((corpus) => corpus.shards(phase).pages(PartitionSet.ALL, ask)));
  const counts = new Map<string, number>();
  for (const { word, pages } of answers.flat(2)) counts.set(word, (counts.get(word) ?? 0) + pages);
  return [...counts]
    .map(([word, pages]) => ({ word, pages, bytes: Buffer.from(word) }))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes))
    .slice(0, WORDS_CONSIDERED)
    .sort((a, b) => b.pages - a.pages)
    .map(({ word, pages }) => ({ word, pages }));
}

/** Returns the corrected query, or undefined if nothing needs correcting. Only rare words are looked up. */
export async function didYouMean(
  corpora: Corpus[],
  parsed: ParsedQuery,
  pagesWith: (word: string) => number,
): Promise<string | undefined> {
  const corrections = await Promise.all(
    correctable(parsed)
      .filter(({ word }) => pagesWith(word) < RARE)
      .map(async ({ word, distance, start, end }) => {
        // A word that matches pages, even if only by its stem, is corrected by one edit at most.
        const known = pagesWith(word) > 0;
        const near = await lookUp(corpora, 'spelling', { near: word, distance: known ? 1 : distance });
        const better = chooseCorrection(word, near.find((entry) => entry.word === word)?.pages ?? Number(known), near);
        return better === undefined ? [] : [{ word: better, start, end }];
      }),
  );
  return corrections.flat().length === 0 ? undefined : applyCorrections(parsed.text, corrections.flat());
}
