import { type Candidate, parseQuery, rerank, type RerankQuery, RERANK_WINDOW } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { Retrieval } from '../../../node/search/coordinator/retrieval.js';
import { ScatterGather } from '../../../node/search/coordinator/scatter-gather.js';
import { mean, printTable, target } from '../figures.js';
import { withNode } from './node.js';

const PASSES = 5;

/** What the first stage hands to the second. */
export async function windowOf(node: Node, text: string, match: 'all' | 'any'): Promise<[Candidate[], RerankQuery]> {
  const retrieval = await Retrieval.prepare(new ScatterGather(node, 'swarm'), 'broadcast', {
    parsed: parseQuery(text),
    pictures: false,
  });
  const { hits } = (await retrieval.top(match, RERANK_WINDOW)).ranking;
  const found = await retrieval.evidence(hits.map(({ id }) => id));
  const window = hits.map((hit) => {
    const evidence = found.get(hit.id)!;
    return { ...hit, tier: 0, host: new URL(evidence.summary.url).host, evidence, adjustments: [] };
  });
  const weighted = retrieval.weighted(match).words;
  return [window, { words: retrieval.query(match).words.map((word, i) => ({ ...word, ...weighted[i] })) }];
}

/** Traffic is counted at a client that joins the node, since a lone node sends nothing. */
export async function benchCost(node: Node, queries: string[], clientFolder: string): Promise<void> {
  const windows: [Candidate[], RerankQuery][] = [];
  for (const query of queries) windows.push(await windowOf(node, query, 'any'));
  const full = windows.filter(([window]) => window.length === RERANK_WINDOW);
  const passes = Array.from({ length: PASSES }, () => {
    const before = process.cpuUsage();
    for (const [window, query] of full) rerank(window, query);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000 / full.length;
  });

  const costs = await withNode(
    clientFolder,
    async (client) => {
      const all = [];
      for (const query of queries) {
        const { cost, explain } = await client.searcher.search({ query, explain: true });
        const { rounds = 0, bytes = 0 } = explain!.phases.find(({ name }) => name === 'window') ?? {};
        const crowded = explain!.phases.find(({ name }) => name === 'other hosts');
        all.push({ rounds, bytes, total: cost.bytes, crowded });
      }
      return all;
    },
    { role: 'client', bootstrap: node.world.transport.addresses() },
  );
  const rounds = costs.map((cost) => cost.rounds);
  const crowded = costs.flatMap((cost) => cost.crowded ?? []);
  console.log(`The second stage's cost: means over ${queries.length} speed queries`);
  printTable(
    Object.entries({
      [`CPU ms to rerank ${RERANK_WINDOW} pages, best of ${PASSES} passes`]: Math.min(...passes),
      "KB for the window's evidence": mean(costs.map(({ bytes }) => bytes / 1000)),
      'KB for the whole search': mean(costs.map(({ total }) => total / 1000)),
      "round trips for the window's evidence": mean(rounds),
      'queries whose window is crowded, so that the first stage runs again': crowded.length,
      'round trips that this costs them': mean(crowded.map((phase) => phase.rounds)),
    }).map(([what, figure]) => ({ what, figure })),
  );
  const slow = rounds.filter((count) => count > 1).length;
  target(`the window's evidence takes one round trip (more for ${slow} queries)`, slow === 0);
}
