import {
  applyCorrections,
  chooseCorrection,
  correctable,
  type ParsedQuery,
  PartitionSet,
  type VocabularyEntry,
  type VocabularyQuestion,
} from '../../../index/mod.js';
import type { Corpus } from './scatter-gather.js';

/** A word that fewer pages have may be a compound, or a slip. */
export const RARE = 10;

/**
 * The most frequent words of a prefix are chosen among this many, the first in byte order. A rule that does not depend
 * on how the pages are split is what lets every node choose the same.
 */
const WORDS_CONSIDERED = 5000;

/** The words that answer a question, the most frequent first. */
export async function lookUp(
  corpora: Corpus[],
  phase: string,
  question: VocabularyQuestion,
): Promise<VocabularyEntry[]> {
  const answers = await Promise.all(
    corpora.map((corpus) =>
      corpus
        .shards(phase)
        .pages(PartitionSet.ALL, (shard, share) => shard.vocabulary(share, question, WORDS_CONSIDERED)),
    ),
  );
  const counts = new Map<string, number>();
  for (const { word, pages } of answers.flat(2)) counts.set(word, (counts.get(word) ?? 0) + pages);
  return [...counts]
    .map(([word, pages]) => ({ word, pages, bytes: Buffer.from(word) }))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes))
    .slice(0, WORDS_CONSIDERED)
    .sort((a, b) => b.pages - a.pages)
    .map(({ word, pages }) => ({ word, pages }));
}

/** The query with its misspelt words corrected, if it has any. Only rare words cost a look at the vocabulary. */
export async function didYouMean(
  corpora: Corpus[],
  parsed: ParsedQuery,
  pagesWith: (word: string) => number,
): Promise<string | undefined> {
  const corrections = await Promise.all(
    correctable(parsed)
      .filter(({ word }) => pagesWith(word) < RARE)
      .map(async ({ word, distance, start, end }) => {
        // A word that finds pages, if only by its stem, is known. Such a word is corrected by one edit at most.
        const known = pagesWith(word) > 0;
        const near = await lookUp(corpora, 'spelling', { near: word, distance: known ? 1 : distance });
        const better = chooseCorrection(word, near.find((entry) => entry.word === word)?.pages ?? Number(known), near);
        return better === undefined ? [] : [{ word: better, start, end }];
      }),
  );
  return corrections.flat().length === 0 ? undefined : applyCorrections(parsed.text, corrections.flat());
}
