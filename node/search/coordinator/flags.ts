import {
  type Clause,
  commandWords,
  gatherStatistics,
  type Hit,
  type ParsedQuery,
  type PlanName,
  possibleFlags,
  type Query,
  RERANK_WINDOW,
  runPlan,
  weigh,
  type Word,
  wordFrequency,
} from '../../../index/mod.js';
import type { Corpus } from './scatter-gather.js';

export interface FlagFinding {
  /** These are the terms of the minus words that are flags. */
  flags: string[];
  /** This is false if the corpus has no page, so that nothing of it can be excluded. */
  hasPages: boolean;
}

/**
 * Finds the minus words of a query that are flags. One is a flag if, of the best pages that it would exclude, one writes
 * it as a flag and has the words of the command. The statistics and the ranking are the whole corpus's, so every node
 * decides alike. A word that no page writes as a flag costs one round.
 */
export async function findFlags(corpus: Corpus, plan: PlanName, parsed: ParsedQuery): Promise<FlagFinding> {
  const possible = possibleFlags(parsed);
  if (possible.length === 0) return { flags: [], hasPages: true };
  const shards = corpus.shards('flags');
  const typed = commandWords(parsed);
  const asked = [...typed, ...possible.flatMap(({ flag, plain, letters }) => [flag, ...plain, ...letters])];
  const statistics = await gatherStatistics(plan, asked, shards);
  const isKnown = (word: Word): boolean => wordFrequency(statistics, word) > 0;
  const command = typed.filter(isKnown);
  const best = async (query: Query, k: number): Promise<Hit[]> =>
    (await runPlan(plan, weigh(query, statistics), statistics, k, shards)).ranking.hits;

  const somePageHas = async (words: Word[]): Promise<boolean> => {
    const clauses = words.map((_, word): Clause => ({ kind: 'word', word }));
    return (await best({ words, clause: { kind: 'and', clauses }, order: 'score' }, 1)).length > 0;
  };

  const found = await Promise.all(
    possible.map(async ({ flag, plain, letters, hasVowel, isFraming }) => {
      const isRow = letters.length > 0 && letters.every(isKnown);
      const isNoWord = !plain.some(isKnown);
      // A row of known flags that is no word, such as `-xdf`, would exclude nothing.
      if (isRow && isNoWord && !hasVowel) return flag.text;
      // One that reads like a word, such as `-avz` or `-am`, needs a page that gives those flags to the command.
      const isPointless = isRow && (isNoWord || isFraming) && command.length > 0;
      if (isPointless && (await somePageHas([...command, ...letters]))) return flag.text;
      if (!isKnown(flag) || (command.length === 0 && typed.length > 0)) return [];
      const words = [{ ...flag, weight: 0 }, ...plain, ...command];
      const [isFlag, ...others] = words.map((_, word): Clause => ({ kind: 'word', word }));
      // No page has every word of a pasted message, so there one of them is enough.
      const clauses: Clause[] =
        parsed.pasted && command.length > 0
          ? [...others.slice(0, plain.length), { kind: 'or', clauses: others.slice(plain.length) }]
          : others;
      const [excluded, [flagged]] = await Promise.all([
        best({ words, clause: { kind: 'and', clauses }, order: 'score' }, RERANK_WINDOW),
        best({ words, clause: { kind: 'and', clauses: [isFlag, ...clauses] }, order: 'score' }, 1),
      ]);
      return excluded.some(({ id }) => id === flagged?.id) ? flag.text : [];
    }),
  );
  return { flags: found.flat(), hasPages: statistics.totals.pages > 0 };
}
