import { PartitionSet } from '../partition.js';
import type { WeightedQuery } from '../query/query.js';
import { broadcast } from './broadcast.js';
import type { PlanName, PlanOptions, PlanResult, Shards } from './plan.js';
import type { SwarmStatistics } from './statistics.js';

export function runPlan(
  _plan: PlanName,
  query: WeightedQuery,
  _statistics: SwarmStatistics,
  k: number,
  shards: Shards,
  { homes = PartitionSet.ALL }: PlanOptions = {},
): Promise<PlanResult> {
  return broadcast(shards.pages, query, k, homes);
}
