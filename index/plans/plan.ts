import type { CollectionTotals, PageShard, PartitionSet, Ranking, Scatter, WeightedQuery } from '../model/mod.js';
import type { RouteShard, TermHomes } from './route-shard.js';
import type { TermShard } from './term-shard.js';

export interface TermStatistics {
  frequency: number;
  /** This counts the pages that have the term only in their rest. */
  restOnly: number;
  /** Under `routed`, this has the term's route, the averages behind its ceilings, and the homes yet to report. */
  routing?: { route: TermHomes; averages: number[]; unreported: PartitionSet };
}

/** These statistics cover some words over the whole swarm. They serve any query made of those words, in any order. */
export interface SwarmStatistics {
  totals: CollectionTotals;
  /** For each word asked about, this counts the pages that have it. */
  frequencies: number[];
  /** The map's keys come from `termKey`. */
  terms: ReadonlyMap<string, TermStatistics>;
}

export const PLAN_NAMES = ['broadcast', 'fagin', 'threshold', 'routed'] as const;
export type PlanName = (typeof PLAN_NAMES)[number];

/** A plan returns at most this many hits, and a peer may ask for no more. */
export const MAX_HITS = 1000;

/** A plan can ask these kinds of shard. Scatters that are started together count as one round. */
export interface Shards {
  pages: Scatter<PageShard>;
  /** Term shards exist only in the IFG layout. */
  terms?: Scatter<TermShard>;
  /** Route shards exist only in a swarm with routing. */
  routes?: Scatter<RouteShard>;
}

/** A task asks a plan to find the best `k` pages for the query. */
export interface TopKTask {
  query: WeightedQuery;
  statistics: SwarmStatistics;
  k: number;
}

export interface PlanResult {
  ranking: Ranking;
  /** This is the plan that gave the ranking. It is `broadcast` if the chosen plan handed the query over. */
  plan: PlanName;
  /** This has one line of explanation for each round. */
  steps: string[];
}

/** A plan either gives a ranking, or hands the query over to `broadcast` and says why. */
export type PlanOutcome =
  { kind: 'ranked'; ranking: Ranking; steps: string[] } | { kind: 'handover'; reason: string; steps: string[] };

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
