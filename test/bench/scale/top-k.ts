import { type Hit, parseQuery, type PlanName } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { type MatchMode, Retrieval } from '../../../node/search/coordinator/retrieval.js';
import { ScatterGather, Traffic } from '../../../node/search/coordinator/scatter-gather.js';
import { mean } from '../figures.js';

export const K = 50;

/** The top-k phase of one query. After a handover it includes all that both plans did. */
export interface TopCost {
  rounds: number;
  bytes: number;
  peers: number;
  handedOver: boolean;
  hits: Hit[];
}

export async function topPhase(node: Node, plan: PlanName, query: string, match: MatchMode): Promise<TopCost> {
  const scatterGather = new ScatterGather(node, 'swarm');
  const retrieval = await Retrieval.prepare(scatterGather, plan, { parsed: parseQuery(query), pictures: false });
  const result = await retrieval.top(match, K);
  const { rounds, bytes, peers } = scatterGather.phases.get('top-k') ?? new Traffic();
  return { rounds, bytes, peers: peers.size, handedOver: result.plan !== plan, hits: result.ranking.hits };
}

export function summarise(costs: TopCost[]) {
  return {
    KB: mean(costs.map(({ bytes }) => bytes)) / 1000,
    rounds: mean(costs.map(({ rounds }) => rounds)),
    'most rounds': Math.max(...costs.map(({ rounds }) => rounds)),
    peers: mean(costs.map(({ peers }) => peers)),
    'handed over': `${costs.filter(({ handedOver }) => handedOver).length} of ${costs.length}`,
  };
}
