import { type PageShard, PARTITIONS, PartitionSet, type Scatter } from '../model/mod.js';
import { counted, type PlanResult, type TopKTask } from './plan.js';
import { RankingMerge } from './ranking-merge.js';

/** Asks every home partition. A second round goes to the peers that hold more than their share of the top k. */
export async function broadcast(scatter: Scatter<PageShard>, { query, k }: TopKTask): Promise<PlanResult> {
  const merge = new RankingMerge(scatter, query, k);
  const steps = [`asked ${PARTITIONS} partitions: ${counted(await merge.open(PartitionSet.ALL), 'candidate')}`];
  if (merge.unfinished) steps.push(`asked for more where the best lie: ${counted(await merge.deepen(), 'candidate')}`);
  return { ranking: merge.ranking(true), plan: 'broadcast', steps };
}
