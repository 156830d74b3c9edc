import { isDeepStrictEqual } from 'node:util';
import type { Page } from '../../../crawl/mod.js';
import type { PlanName } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { SearchAnswer } from '../../../node/search/coordinator/answer.js';
import type { Work } from '../../../node/workers/work.js';
import type { SwarmShape } from '../../../protocol/mod.js';
import { SimSwarm } from '../../sim/swarm.js';
import { publish } from '../../support/corpus.js';
import { type Bytes, trafficOf } from './traffic.js';

/** Simulated messages never queue, so searches that run together cost what each would alone. */
const AT_ONCE = 50;

interface Stocked {
  swarm: SimSwarm;
  publishing: Bytes;
}

/** A settled swarm, in which the last node has then published all the pages. */
export async function stock(size: number, shape: Partial<SwarmShape>, pages: Page[], work: Work): Promise<Stocked> {
  const swarm = await SimSwarm.of(size, { settings: { shape }, world: (world) => ({ ...world, work }) });
  const publishing = await trafficOf(swarm, async () => {
    const refusals = await swarm.run(publish(swarm.nodes.at(-1)!, pages));
    if (refusals.length > 0) throw new Error(`a page was refused: ${refusals[0]}`);
    await swarm.settle();
  });
  return { swarm, publishing };
}

/** The nodes take turns to ask. */
export async function askInTurn<Answer>(
  swarm: SimSwarm,
  queries: string[],
  ask: (node: Node, query: string) => Promise<Answer>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  while (answers.length < queries.length) {
    const some = queries.slice(answers.length, answers.length + AT_ONCE);
    const asked = some.map((query, i) => ask(swarm.nodes[(answers.length + i) % swarm.nodes.length], query));
    answers.push(...(await swarm.run(Promise.all(asked))));
  }
  return answers;
}

export function searchAll(swarm: SimSwarm, plan: PlanName, queries: string[]): Promise<SearchAnswer[]> {
  return askInTurn(swarm, queries, (node, query) => node.searcher.search({ query, plan }));
}

/** In all that a user sees but the cost, and the count of matches, which may be a lower bound. */
export function agree(a: SearchAnswer, b: SearchAnswer): boolean {
  const seen = ({ results, coverage, relaxed, suggestion }: SearchAnswer) => [results, coverage, relaxed, suggestion];
  return isDeepStrictEqual(seen(a), seen(b));
}
