import type { Page } from '../../../crawl/mod.js';
import {
  type AnalysedPage,
  analysePage,
  detectLanguage,
  openPageIndex,
  openTermIndex,
  pageId,
  parseQuery,
  PartitionSet,
  type PlanName,
  packPage,
  slicePage,
} from '../../../index/mod.js';
import { Pace } from '../../../node/search/coordinator/pace.js';
import { type MatchMode, Retrieval } from '../../../node/search/coordinator/retrieval.js';
import type { Corpus } from '../../../node/search/coordinator/scatter-gather.js';
import { memoryStore, Swarm } from '../../index/plans/swarm.js';
import { placementOf } from '../../support/placement.js';
import { narrowed, termsAsked } from './narrow.js';
import { K, type TopCost } from './top-k.js';

/**
 * The real plans, indexes and messages between 256 peers, without the nodes around them. The peers read one pair of
 * indexes, each through its own partitions, so their answers are those of a swarm that held these pages.
 */
export async function termSwarm(pages: readonly AnalysedPage[]) {
  const [byPage, byTerm] = await Promise.all([openPageIndex(memoryStore()), openTermIndex(memoryStore())]);
  for (const page of pages) {
    const id = pageId(page.summary.url);
    byPage.put(id, packPage(page));
    byTerm.put(id, slicePage(page, PartitionSet.ALL));
  }
  const placement = placementOf(
    Array.from({ length: 256 }, (_, i) => `peer ${i}`),
    3,
  );
  const swarm = new Swarm(placement, () => ({ pages: () => byPage, terms: () => byTerm, routes: notAsked }));
  const corpus: Corpus = {
    private: false,
    pace: new Pace(),
    shards: () => swarm.shards,
    homes: notAsked,
    held: notAsked,
  };

  return async (plan: PlanName, query: string, match: MatchMode): Promise<TopCost> => {
    const retrieval = await Retrieval.prepare(corpus, plan, { parsed: parseQuery(query), pictures: false });
    Object.assign(swarm.cost, { rounds: 0, bytes: 0, peers: new Set() });
    const result = await retrieval.top(match, K);
    const { rounds, bytes, peers } = swarm.cost;
    return { rounds, bytes, peers: peers.size, handedOver: result.plan !== plan, hits: result.ranking.hits };
  };
}

function notAsked(): never {
  throw new Error('the top-k phase under IFG does not ask this');
}

/** Analyses pages, and keeps of each only the terms that the queries can ask for. */
export async function analysed(
  pages: AsyncIterable<Page> | Iterable<Page>,
  queries: string[],
): Promise<AnalysedPage[]> {
  const wanted = termsAsked(queries);
  const all: AnalysedPage[] = [];
  for await (const page of pages) {
    all.push(narrowed(analysePage({ ...page, language: await detectLanguage(page.text, page.language) }), wanted));
  }
  return all;
}
