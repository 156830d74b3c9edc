import { MAX_IMPACT, type PageShard, PARTITIONS, PartitionSet, type Scatter, termKey } from '../model/mod.js';
import { evaluate, MAYBE, NO } from './formula.js';
import { counted, type PlanOutcome, type TopKTask } from './plan.js';
import { RankingMerge } from './ranking-merge.js';
import { impactUnder, rescaleCeiling } from './route-shard.js';

/** The first rounds ask about this many partitions each. The last asks all whose bound can still reach the top k. */
const ROUND_SIZES = [8, 24];

interface HomeBound {
  home: number;
  /** No page of this home scores more. */
  bound: number;
}

/**
 * Asks the most promising homes first, then only those whose bound reaches the k-th score. A home that has sent no
 * slice is always asked. Pages that are newer than their home's slice can be missed until the next one arrives.
 */
export async function routed(scatter: Scatter<PageShard>, task: TopKTask): Promise<PlanOutcome> {
  const bounds = homeBounds(task);
  if (bounds === undefined) return { kind: 'handover', reason: "a term's routes are not known", steps: [] };

  const merge = new RankingMerge(scatter, task.query, task.k);
  const steps: string[] = [];
  let asked = 0;
  for (const size of [...ROUND_SIZES, PARTITIONS]) {
    // Bounds say nothing of dates. A tie may be won by id, so a bound that equals the k-th score is asked too.
    const byScore = task.query.order === 'score';
    const toBeat = byScore ? (merge.last?.score ?? 0) : 0;
    const remaining = bounds.slice(asked).filter(({ bound }) => bound >= toBeat);
    if (remaining.length === 0) break;
    const asking = byScore && remaining.length > 1.5 * size ? remaining.slice(0, size) : remaining;
    const [deeper, first] = await Promise.all([merge.deepen(), merge.open(PartitionSet.of(asking.map((p) => p.home)))]);
    asked += asking.length;
    const found = counted(first + deeper, 'candidate');
    steps.push(`asked ${asking.length} of ${counted(remaining.length, 'partition')} in the running: ${found}`);
  }
  if (merge.unfinished) steps.push(`asked for more where the best lie: ${counted(await merge.deepen(), 'candidate')}`);
  return { kind: 'ranked', ranking: merge.ranking(asked === bounds.length), steps };
}

/** Returns the homes in which a page can match, by falling score bound. */
function homeBounds(task: TopKTask): HomeBound[] | undefined {
  const { words, clause } = task.query;
  const impacts = highestImpacts(task);
  if (impacts === undefined) return undefined;
  return [...PartitionSet.ALL]
    .filter((home) => evaluate(clause, (word) => (impacts[word][home] > 0 ? MAYBE : NO)) !== NO)
    .map((home) => ({ home, bound: words.reduce((sum, word, i) => sum + word.multiplier * impacts[i][home], 0) }))
    .sort((a, b) => b.bound - a.bound || a.home - b.home);
}

/** Returns an upper bound on each word's impact in each home. It is 0 if no page there has the word. */
function highestImpacts({ query, statistics }: TopKTask): Uint16Array[] | undefined {
  const byWord = query.words.map(() => new Uint16Array(PARTITIONS));
  for (const [word, { terms }] of query.words.entries()) {
    const impacts = byWord[word];
    for (const term of terms) {
      const routing = statistics.terms.get(termKey(term))?.routing;
      if (routing === undefined) return undefined;
      [...routing.route.homes].forEach((home, i) => {
        const ceiling = rescaleCeiling(routing.route.ceilings[i], routing.averages, query.averages);
        impacts[home] = Math.max(impacts[home], impactUnder(ceiling));
      });
      for (const home of routing.unreported) impacts[home] = MAX_IMPACT;
    }
  }
  return byWord;
}
