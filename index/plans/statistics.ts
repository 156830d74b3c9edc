import { PartitionSet } from '../model/partition.js';
import { type Query, type Term, termKey, type WeightedQuery, type Word, wordsIn } from '../model/query.js';
import { averageLengths, type CollectionTotals, multiplier, sumTotals, weighingFrequency } from '../model/scoring.js';
import type { PageShard, Scatter } from '../model/shard.js';
import { scatterByTerm } from './by-term.js';
import type { PlanName, Shards, SwarmStatistics, TermStatistics } from './plan.js';
import type { RouteShard } from './route-shard.js';
import type { TermShard } from './term-shard.js';

/** A framing word that more pages have than this scores nothing, since its list is long and would change little. */
export const MAX_FRAMING_PAGES = 10_000;

interface GatheredStatistics {
  totals: CollectionTotals;
  terms: TermStatistics[];
}

export function termFrequency(statistics: Pick<SwarmStatistics, 'terms'>, term: Term): number {
  return statistics.terms.get(termKey(term))?.frequency ?? 0;
}

export function wordFrequency(statistics: Pick<SwarmStatistics, 'terms'>, word: Pick<Word, 'terms'>): number {
  return word.terms.reduce((sum, term) => sum + termFrequency(statistics, term), 0);
}

/** Returns the number of pages from which a word's IDF is taken. */
export function idfFrequency(statistics: Pick<SwarmStatistics, 'terms'>, word: Pick<Word, 'terms'>): number {
  const restOnly = word.terms.reduce((sum, term) => sum + (statistics.terms.get(termKey(term))?.restOnly ?? 0), 0);
  return weighingFrequency(wordFrequency(statistics, word), restOnly);
}

/**
 * Gathers the words' statistics in one round. If the swarm has term partitions, it asks only those of the terms. If one
 * of them does not answer, a second round asks the homes, which have the same figures.
 */
export async function gatherStatistics(plan: PlanName, words: Word[], shards: Shards): Promise<SwarmStatistics> {
  const distinct = new Map(words.flatMap((word) => word.terms).map((term) => [termKey(term), term]));
  const asked = [...distinct.values()];
  let gathered: GatheredStatistics | undefined;
  if (plan === 'routed' && shards.routes) gathered = await fromRoutes(shards.routes, asked);
  else if (shards.terms) gathered = await fromTerms(shards.terms, asked);
  const { totals, terms: answers } = gathered ?? (await fromHomes(shards.pages, asked));

  const terms = new Map([...distinct.keys()].map((key, i) => [key, answers[i]]));
  return { totals, terms, frequencies: words.map((word) => wordFrequency({ terms }, word)) };
}

/**
 * Binds a query to the statistics. Words keep their indexes, but terms that no page has are dropped, and so are those of
 * a common framing word that the clause does not need.
 */
export function weigh(query: Query, statistics: SwarmStatistics): WeightedQuery {
  const needed = new Set(wordsIn(query.clause));
  return {
    words: query.words.map((word, i) => {
      const frequency = idfFrequency(statistics, word);
      const isIdle = word.framing === true && wordFrequency(statistics, word) > MAX_FRAMING_PAGES;
      return {
        terms: isIdle && !needed.has(i) ? [] : word.terms.filter((term) => termFrequency(statistics, term) > 0),
        multiplier: frequency === 0 || isIdle ? 0 : multiplier(word.weight, frequency, statistics.totals.pages),
      };
    }),
    clause: query.clause,
    order: query.order,
    averages: averageLengths(statistics.totals),
  };
}

async function fromHomes(scatter: Scatter<PageShard>, terms: Term[]): Promise<GatheredStatistics> {
  const answers = await scatter(PartitionSet.ALL, (shard, share) => shard.statistics(share, terms));
  return {
    totals: sumTotals(answers.map((answer) => answer.totals)),
    terms: terms.map((_, i) => ({
      frequency: answers.reduce((sum, answer) => sum + answer.frequencies[i], 0),
      restOnly: answers.reduce((sum, answer) => sum + answer.restOnly[i], 0),
    })),
  };
}

function fromTerms(scatter: Scatter<TermShard>, terms: Term[]): Promise<GatheredStatistics | undefined> {
  return fromTermPartitions(scatter, terms, async (shard, mine) => {
    const { totals, frequencies, restOnly } = await shard.statistics(mine);
    return { totals, terms: frequencies.map((frequency, i) => ({ frequency, restOnly: restOnly[i] })) };
  });
}

function fromRoutes(scatter: Scatter<RouteShard>, terms: Term[]): Promise<GatheredStatistics | undefined> {
  return fromTermPartitions(scatter, terms, async (shard, mine) => {
    const { totals, routes, unreported } = await shard.routes(mine);
    const averages = averageLengths(totals);
    return {
      totals,
      terms: routes.map((route) => ({
        // While some homes have not reported, a count of 0 proves nothing, and the term must not be dropped.
        frequency: Math.max(route.frequency, unreported.size > 0 ? 1 : 0),
        restOnly: route.restOnly,
        routing: { route, averages, unreported },
      })),
    };
  });
}

async function fromTermPartitions<Shard>(
  scatter: Scatter<Shard>,
  terms: Term[],
  ask: (shard: Shard, terms: Term[]) => Promise<GatheredStatistics>,
): Promise<GatheredStatistics | undefined> {
  const items = terms.map((term) => ({ term }));
  const answers = await scatterByTerm(scatter, items, async (shard, mine) => {
    const asked = mine.map((item) => item.term);
    const answer = await ask(shard, asked);
    return answer.terms.map((term) => ({ term, totals: answer.totals }));
  });
  if (answers === undefined || answers.length === 0) return undefined;
  // Every holder has the whole swarm's totals. Taking the median guards against one that lags or lies.
  const totals = [...new Set(answers.map((answer) => answer.totals))].sort((a, b) => a.pages - b.pages);
  return { totals: totals[totals.length >> 1], terms: answers.map((answer) => answer.term) };
}
