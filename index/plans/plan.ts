import type { PartitionSet } from '../partition.js';
import type { WeightedQuery } from '../query/query.js';
import type { Totals } from '../scoring.js';
import type { PageShard, Ranking, Scatter } from '../shard.js';
import type { Route, RouteShard } from './route-shard.js';
import type { TermShard } from './term-shard.js';

export interface TermStatistics {
  frequency: number;
  /** Under `routed`: the term's route, the average lengths that it holds under, and the homes that it says nothing of. */
  routing?: { route: Route; averages: number[]; unreported: PartitionSet };
}

/** They serve any query over these words or some of them, in any order. */
export interface SwarmStatistics {
  totals: Totals;
  /** For each word asked about, the pages that have it. */
  frequencies: number[];
  /** By `termKey`. */
  terms: ReadonlyMap<string, TermStatistics>;
}

export const PLAN_NAMES = ['broadcast', 'fagin', 'threshold', 'routed'] as const;
export type PlanName = (typeof PLAN_NAMES)[number];

/** The deepest ranking that a plan gives, and that a peer may ask for. */
export const MAX_HITS = 1000;

/** Scatters that are started together are one round. */
export interface Shards {
  pages: Scatter<PageShard>;
  /** Under IFG. */
  terms?: Scatter<TermShard>;
  /** In a swarm with routing. */
  routes?: Scatter<RouteShard>;
}

/** What a plan is to find. */
export interface Task {
  query: WeightedQuery;
  statistics: SwarmStatistics;
  k: number;
}

export interface PlanResult {
  ranking: Ranking;
  /** The plan that gave the ranking: `broadcast` after a handover. */
  plan: PlanName;
  /** One line for each round. */
  steps: string[];
}

/** A plan either ranks, or says why `broadcast` must. */
export type Outcome =
  { kind: 'ranked'; ranking: Ranking; steps: string[] } | { kind: 'handover'; reason: string; steps: string[] };

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
