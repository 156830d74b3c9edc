import {
  candidateSynonyms,
  formsOfRun,
  gatherStatistics,
  idfFrequency,
  type ParsedQuery,
  type PlanName,
  type SynonymList,
  type SynonymSet,
  usefulSynonyms,
  wordOf,
} from '../../../index/mod.js';
import type { AddedSynonyms } from './answer.js';
import type { Corpus } from './scatter-gather.js';

const STEMS_PER_STEP = 4;

/** Chooses and weighs a query's synonyms by the statistics of the whole corpus. It takes a round only if there are any. */
export async function chooseSynonyms(
  corpus: Corpus,
  plan: PlanName,
  parsed: ParsedQuery,
  list: SynonymList | undefined,
): Promise<SynonymSet[]> {
  const candidates = candidateSynonyms(parsed, list);
  if (candidates.length === 0) return [];
  const forms = candidates.flatMap(({ typed, synonyms }) => [
    ...formsOfRun(typed),
    ...synonyms.flatMap((one) => one.forms),
  ]);
  const words = await corpus.pace.inSteps([...new Set(forms)], STEMS_PER_STEP, (some) => some.map(wordOf));
  const statistics = await gatherStatistics(plan, words, corpus.shards('synonyms'));
  return usefulSynonyms(candidates, statistics.totals.pages, (form) => idfFrequency(statistics, wordOf(form)));
}

/** Describes what was added to a query, in any of the corpora that it searched. */
export function addedSynonyms(query: string, sets: SynonymSet[]): { synonyms?: AddedSynonyms[] } {
  const byWord = new Map<string, AddedSynonyms>();
  for (const { typed, from, synonyms } of sets) {
    const word = query.slice(typed[0].start, typed[typed.length - 1].end);
    const key = `${from} ${word.toLowerCase()}`;
    const added = [...(byWord.get(key)?.added ?? []), ...synonyms.map(({ text }) => text)];
    byWord.set(key, { word, from, added: [...new Set(added)] });
  }
  return byWord.size === 0 ? {} : { synonyms: [...byWord.values()] };
}
