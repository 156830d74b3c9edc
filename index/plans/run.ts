import type { WeightedQuery } from '../model/mod.js';
import { broadcast } from './broadcast.js';
import { fagin } from './fagin.js';
import { ListScan } from './list-scan.js';
import type { PlanName, PlanOutcome, PlanResult, Shards, SwarmStatistics, TopKTask } from './plan.js';
import { MAX_HITS } from './plan.js';
import { routed } from './routed.js';
import { threshold } from './threshold.js';

/**
 * Finds the best `k` pages, which are the same under every plan. `query` must come from `weigh` with these statistics.
 * A query that the plan cannot serve goes to `broadcast`: the result then names that plan, and a step says why.
 *
 * Plans bound their rounds and memory against a lying peer, but do not detect invented scores.
 */
export async function runPlan(
  plan: PlanName,
  query: WeightedQuery,
  statistics: SwarmStatistics,
  k: number,
  shards: Shards,
): Promise<PlanResult> {
  if (!Number.isInteger(k) || k < 1 || k > MAX_HITS) throw new RangeError(`k must be 1 to ${MAX_HITS}, not ${k}`);
  const task = { query, statistics, k };
  if (plan === 'broadcast') return broadcast(shards.pages, task);

  const outcome = await attempt(plan, task, shards);
  if (outcome.kind === 'ranked') return { ranking: outcome.ranking, plan, steps: outcome.steps };
  const result = await broadcast(shards.pages, task);
  const [first, ...rest] = result.steps;
  return {
    ...result,
    steps: [...outcome.steps, `${plan} handed over to broadcast (${outcome.reason}), ${first}`, ...rest],
  };
}

async function attempt(plan: Exclude<PlanName, 'broadcast'>, task: TopKTask, shards: Shards): Promise<PlanOutcome> {
  if (plan === 'routed') return routed(shards.pages, task);
  if (!shards.terms) return { kind: 'handover', reason: 'the swarm keeps no term lists', steps: [] };
  const scan = new ListScan(shards.terms, shards.pages, task);
  const { unsupportedReason: obstacle } = scan;
  if (obstacle) return scan.handover(obstacle);
  return plan === 'fagin' ? fagin(scan) : threshold(scan);
}
