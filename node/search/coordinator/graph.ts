import {
  type Edge,
  gatherStatistics,
  type Hit,
  type HubsAndAuthorities,
  hubsAndAuthorities,
  idf,
  idfFrequency,
  type LinkOperator,
  MAX_IN_LINKS,
  type Neighbour,
  type PageId,
  type PlanName,
  type Query,
  RERANK_WINDOW,
  runPlan,
  type Scatter,
  topicWeights,
  weigh,
  wordOf,
} from '../../../index/mod.js';
import { type Linkage, RecordKind } from '../../../protocol/mod.js';
import { followAliases, MAX_ALIAS_HOPS } from '../../links/resolve.js';
import { askHomes, type HomeShard, type LinkLimits, resolve } from './homes.js';
import type { Corpus } from './scatter-gather.js';

/** A page's neighbourhood has at most this many links each way. The in-links of lowest id are taken. */
const NEIGHBOURS = 50;
const RELATED_WORDS = 10;
const IN_LINKS_SHOWN = 5;

/** Describes a page's place in the link graph. It is sent as JSON. */
export interface PageLinkInfo {
  /** This is the PageRank, which is 0.15 for a page that nothing links to. */
  rank: number;
  inLinks: number;
  /** These are the linking pages of highest rank. */
  best: { url: string; rank: number }[];
}

async function linkage(homes: Scatter<HomeShard>, ids: PageId[], limits: LinkLimits = {}): Promise<Linkage[]> {
  const pages = await askHomes(homes, [...new Set(ids)], (home, mine) => home.linkage(mine, limits));
  return pages.sort((a, b) => a.id - b.id);
}

/** Maps each id to the page that it leads to through aliases. Each hop costs a round trip. */
async function pagesAt(homes: Scatter<HomeShard>, ids: PageId[]): Promise<Map<PageId, Linkage>> {
  const seen = new Map<PageId, Linkage>();
  for (let hop = 0, wanted = ids; hop <= MAX_ALIAS_HOPS && wanted.length > 0; hop++) {
    const found = await linkage(homes, wanted);
    for (const page of found) seen.set(page.id, page);
    wanted = found.flatMap(({ target }) => (target === undefined || seen.has(target) ? [] : target));
  }
  const standsFor = new Map([...seen.values()].map(({ id, target = id }) => [id, target]));
  return new Map(
    ids.flatMap((id) => {
      const end = followAliases(standsFor, id);
      const page = end === undefined ? undefined : seen.get(end);
      return page === undefined ? [] : [[id, page] as const];
    }),
  );
}

/** Returns the host of each of these pages. */
export async function hostsOf(corpus: Corpus, ids: PageId[]): Promise<Map<PageId, string>> {
  return new Map((await linkage(corpus.homes('further hits'), ids)).map(({ id, host }) => [id, host]));
}

/**
 * Runs HITS over the root set, the pages that it links to, and the pages that link to it, as far as they are on the
 * topic. `probe` scores pages for the query, and leaves out those that its filters do.
 */
export async function neighbourhood(
  corpus: Corpus,
  roots: PageId[],
  probe: (ids: PageId[]) => Promise<Hit[]>,
): Promise<HubsAndAuthorities> {
  const homes = corpus.homes('links');
  const rooted = await linkage(homes, roots, { inLinks: NEIGHBOURS, outLinks: NEIGHBOURS });
  const baseSet = rooted.flatMap(({ id, inLinks, outLinks }) => [id, ...inLinks, ...outLinks]);
  const pages = await pagesAt(homes, baseSet);
  const byId = new Map([...pages.values()].map((page) => [page.id, page]));
  const hits = await probe([...byId.keys()].sort((a, b) => a - b));
  const best = hits.reduce((most, { score }) => Math.max(most, score), 0);
  const fromRoots = rooted.flatMap(({ id, outLinks }) => outLinks.map((to): Edge => [id, pages.get(to)?.id ?? to]));
  const citations = new Map<PageId, number>();
  for (const [, to] of fromRoots) citations.set(to, (citations.get(to) ?? 0) + 1);

  const neighbours = hits.map(({ id, score }): [PageId, Neighbour] => [
    id,
    {
      relevance: best === 0 ? 1 : score / best,
      linksFromRoots: citations.get(id) ?? 0,
      inLinks: byId.get(id)?.inCount ?? 0,
    },
  ]);
  const weights = topicWeights(new Map(neighbours));
  const hosts = new Map([...byId.values()].filter(({ id }) => weights.has(id)).map(({ id, host }) => [id, host]));
  const among = [...hosts.keys()];
  const linked = await linkage(homes, among, { inLinks: NEIGHBOURS, among });
  const edges = [...fromRoots, ...linked.flatMap(({ id, inLinks }) => inLinks.map((from): Edge => [from, id]))];
  return hubsAndAuthorities(edges, hosts, weights);
}

/** Returns the pages that `link:` or `related:` selects, with a similarity from 0 to 1 (always 0 for `link:`). */
export async function linkedPages(
  corpus: Corpus,
  plan: PlanName,
  { kind, url }: LinkOperator,
): Promise<Map<PageId, number>> {
  const homes = corpus.homes('links');
  const id = await resolve(homes, url);
  if (id === undefined) return new Map();
  const inLinks = kind === 'link' ? MAX_IN_LINKS : NEIGHBOURS;
  const citing = (await linkage(homes, [id], { inLinks })).at(0)?.inLinks ?? [];
  if (kind === 'link') return new Map(citing.map((from) => [from, 0]));

  const similarity = new Map<PageId, number>();
  for (const part of await Promise.all([coCited(homes, citing), sharingWords(corpus, plan, id)])) {
    for (const [other, share] of part) similarity.set(other, (similarity.get(other) ?? 0) + share / 2);
  }
  similarity.delete(id);
  return new Map([...similarity].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, RERANK_WINDOW));
}

/** Scores pages by the cosine of their in-links with `citing`, so a page that everything links to scores low. */
async function coCited(homes: Scatter<HomeShard>, citing: PageId[]): Promise<Map<PageId, number>> {
  const sources = await linkage(homes, citing, { outLinks: 2 * NEIGHBOURS });
  const cited = sources.flatMap(({ outLinks }) => outLinks);
  const pages = await pagesAt(homes, cited);
  const shared = new Map<Linkage, number>();
  for (const { outLinks } of sources) {
    for (const page of new Set(outLinks.flatMap((to) => pages.get(to) ?? [])))
      shared.set(page, (shared.get(page) ?? 0) + 1);
  }
  return new Map(
    [...shared].map(([{ id, inCount }, count]) => [id, count / Math.sqrt(citing.length * Math.max(count, inCount))]),
  );
}

/** Searches for a page's most distinctive words, and gives each hit its score as a fraction of the best. */
async function sharingWords(corpus: Corpus, plan: PlanName, id: PageId): Promise<Map<PageId, number>> {
  const shards = corpus.shards('related pages');
  const keywords = await askHomes(corpus.homes('related pages'), [id], (home) => home.keywords(id));
  if (keywords.length === 0) return new Map();
  const words = keywords.map(({ word }) => wordOf(word));
  const statistics = await gatherStatistics(plan, words, shards);
  const distinctive = keywords
    .map(({ count }, i) => ({ word: words[i], pages: idfFrequency(statistics, words[i]), count }))
    .filter(({ pages }) => pages > 1)
    .map(({ word, pages, count }) => ({ word, tfIdf: Math.log(1 + count) * idf(pages, statistics.totals.pages) }))
    .sort((a, b) => b.tfIdf - a.tfIdf)
    .slice(0, RELATED_WORDS);
  const query: Query = {
    words: distinctive.map(({ word }) => word),
    clause: { kind: 'or', clauses: distinctive.map((_, word) => ({ kind: 'word', word })) },
    order: 'score',
  };
  const { hits } = (await runPlan(plan, weigh(query, statistics), statistics, RERANK_WINDOW + 1, shards)).ranking;
  return new Map(hits.map((hit) => [hit.id, hit.score / Math.max(1, hits[0].score)]));
}

export async function linkInfo(
  corpus: Corpus,
  url: string,
  hides: (url: string) => boolean,
): Promise<PageLinkInfo | undefined> {
  const homes = corpus.homes('links');
  const id = await resolve(homes, url);
  const page = id === undefined ? undefined : (await linkage(homes, [id], { inLinks: MAX_IN_LINKS })).at(0);
  if (page === undefined) return undefined;
  const best = (await linkage(homes, page.inLinks)).sort((a, b) => b.rank - a.rank).slice(0, 2 * IN_LINKS_SHOWN);
  const bestIds = best.map((from) => from.id);
  const shown = await askHomes(homes, bestIds, (home, ids) => home.show(ids, []));
  const named = best.flatMap((from) => {
    const header = shown.find(({ record }) => record.id === from.id)?.record.header;
    return header?.kind === RecordKind.page && !hides(header.url) ? { url: header.url, rank: from.rank } : [];
  });
  return { rank: page.rank, inLinks: page.inCount, best: named.slice(0, IN_LINKS_SHOWN) };
}
