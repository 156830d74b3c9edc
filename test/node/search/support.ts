import type { Page } from '../../../crawl/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { SimSwarm } from '../../sim/swarm.js';
import { publish, urls } from '../../support/corpus.js';

/** The last node asks. With one replica, it holds only its share of the pages. */
export async function swarmWith(pages: Page[], size = 1) {
  const swarm = await SimSwarm.of(size, { settings: { shape: { replicas: 1 } } });
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  const node = swarm.nodes.at(-1)!;
  const sent: Buffer[] = [];
  swarm.network.tap = ({ from, bytes }) => {
    if (from === node.swarm.self) sent.push(Buffer.from(bytes));
  };
  return {
    swarm,
    node,
    wasSent: (text: string) => sent.some((bytes) => bytes.includes(text)),
    find: (query: string, more?: Partial<SearchRequest>) => swarm.run(urls(node, query, more)),
    search: (query: string, more?: Partial<SearchRequest>) => swarm.run(node.searcher.search({ query, ...more })),
  };
}
