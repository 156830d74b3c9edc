import { PARTITIONS, PartitionSet } from '../partition.js';
import type { PageShard, Scatter } from '../shard.js';
import { Merge } from './merge.js';
import { counted, type PlanResult, type Task } from './plan.js';

/** Asks every home partition. A second round goes to the peers that hold more than their share of the top k. */
export async function broadcast(scatter: Scatter<PageShard>, { query, k }: Task): Promise<PlanResult> {
  const merge = new Merge(scatter, query, k);
  const steps = [`asked ${PARTITIONS} partitions: ${counted(await merge.open(PartitionSet.ALL), 'hit')}`];
  if (merge.unfinished) steps.push(`read on where the best hits lie: ${counted(await merge.deepen(), 'hit')}`);
  return { ranking: merge.ranking(true), plan: 'broadcast', steps };
}
