import {
  type Edge,
  gatherStatistics,
  type HubsAndAuthorities,
  hubsAndAuthorities,
  idf,
  type LinkQuestion,
  type PageId,
  type PlanName,
  type Query,
  runPlan,
  type Scatter,
  weigh,
  WINDOW,
  wordOf,
} from '../../../index/mod.js';
import { type Linkage, type LinkageRequest, RecordKind } from '../../../protocol/mod.js';
import { MAX_IN_LINKS } from '../../links/profile.js';
import { endOfAliases, MAX_ALIAS_HOPS } from '../../links/resolve.js';
import { askHomes, type Home, resolve } from './homes.js';
import type { Corpus } from './scatter-gather.js';

/** How many of a page's links, in and out, make its neighbourhood. In-links are those of lowest id. */
const NEIGHBOURS = 50;
const RELATED_WORDS = 10;
const IN_LINKS_SHOWN = 5;

/** A page's place in the link graph. It is sent as JSON. */
export interface PageLinkInfo {
  /** PageRank, from 0.15 for a page that nothing links to. */
  rank: number;
  inLinks: number;
  /** The linking pages of highest rank. */
  best: { url: string; rank: number }[];
}

async function linkage(homes: Scatter<Home>, ids: PageId[], limits: Partial<LinkageRequest> = {}): Promise<Linkage[]> {
  const pages = await askHomes(homes, [...new Set(ids)], (home, mine) => home.linkage(mine, limits));
  return pages.sort((a, b) => a.id - b.id);
}

/** The pages that these ids stand for, by the id asked. Each step along an alias costs a round. */
async function pagesAt(homes: Scatter<Home>, ids: PageId[]): Promise<Map<PageId, Linkage>> {
  const met = new Map<PageId, Linkage>();
  for (let hop = 0, wanted = ids; hop <= MAX_ALIAS_HOPS && wanted.length > 0; hop++) {
    const found = await linkage(homes, wanted);
    for (const page of found) met.set(page.id, page);
    wanted = found.flatMap(({ target }) => (target === undefined || met.has(target) ? [] : target));
  }
  const standsFor = new Map([...met.values()].map(({ id, target = id }) => [id, target]));
  return new Map(
    ids.flatMap((id) => {
      const end = endOfAliases(standsFor, id);
      const page = end === undefined ? undefined : met.get(end);
      return page === undefined ? [] : [[id, page] as const];
    }),
  );
}

/** HITS over the roots, the pages that they link to, and those that link to them. */
export async function neighbourhood(corpus: Corpus, roots: PageId[]): Promise<HubsAndAuthorities> {
  const homes = corpus.homes('links');
  const rooted = await linkage(homes, roots, { inLinks: NEIGHBOURS, outLinks: NEIGHBOURS });
  const pages = await pagesAt(
    homes,
    rooted.flatMap(({ id, inLinks, outLinks }) => [id, ...inLinks, ...outLinks]),
  );
  const hosts = new Map([...pages.values()].map(({ id, host }) => [id, host]));
  const among = [...hosts.keys()];
  const linked = await linkage(homes, among, { inLinks: NEIGHBOURS, among });
  const edges = [
    ...rooted.flatMap(({ id, outLinks }) => outLinks.map((to): Edge => [id, pages.get(to)?.id ?? to])),
    ...linked.flatMap(({ id, inLinks }) => inLinks.map((from): Edge => [from, id])),
  ];
  return hubsAndAuthorities(edges, hosts);
}

/** The pages that `link:` or `related:` stands for. For `related:`, each has how alike it is, from 0 to 1. */
export async function linkedPages(
  corpus: Corpus,
  plan: PlanName,
  { kind, url }: LinkQuestion,
): Promise<Map<PageId, number>> {
  const homes = corpus.homes('links');
  const id = await resolve(homes, url);
  if (id === undefined) return new Map();
  const inLinks = kind === 'link' ? MAX_IN_LINKS : NEIGHBOURS;
  const citing = (await linkage(homes, [id], { inLinks })).at(0)?.inLinks ?? [];
  if (kind === 'link') return new Map(citing.map((from) => [from, 0]));

  const likeness = new Map<PageId, number>();
  for (const part of await Promise.all([coCited(homes, citing), sharingWords(corpus, plan, id)])) {
    for (const [other, share] of part) likeness.set(other, (likeness.get(other) ?? 0) + share / 2);
  }
  likeness.delete(id);
  return new Map([...likeness].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, WINDOW));
}

/** The cosine of each page's in-links with the given ones, so a page that everything links to is like none. */
async function coCited(homes: Scatter<Home>, citing: PageId[]): Promise<Map<PageId, number>> {
  const sources = await linkage(homes, citing, { outLinks: 2 * NEIGHBOURS });
  const pages = await pagesAt(
    homes,
    sources.flatMap(({ outLinks }) => outLinks),
  );
  const shared = new Map<Linkage, number>();
  for (const { outLinks } of sources) {
    for (const page of new Set(outLinks.flatMap((to) => pages.get(to) ?? [])))
      shared.set(page, (shared.get(page) ?? 0) + 1);
  }
  return new Map(
    [...shared].map(([{ id, inCount }, count]) => [id, count / Math.sqrt(citing.length * Math.max(count, inCount))]),
  );
}

/** The best pages for the most telling words of this one, each with its score as a share of the best. */
async function sharingWords(corpus: Corpus, plan: PlanName, id: PageId): Promise<Map<PageId, number>> {
  const shards = corpus.shards('related pages');
  const keywords = await askHomes(corpus.homes('related pages'), [id], (home) => home.keywords(id));
  if (keywords.length === 0) return new Map();
  const words = keywords.map(({ word }) => wordOf(word));
  const statistics = await gatherStatistics(plan, words, shards);
  const telling = keywords
    .map(({ count }, i) => ({ word: words[i], pages: statistics.frequencies[i], count }))
    .filter(({ pages }) => pages > 1)
    .map(({ word, pages, count }) => ({ word, worth: Math.log(1 + count) * idf(pages, statistics.totals.pages) }))
    .sort((a, b) => b.worth - a.worth)
    .slice(0, RELATED_WORDS);
  const query: Query = {
    words: telling.map(({ word }) => word),
    clause: { kind: 'or', clauses: telling.map((_, word) => ({ kind: 'word', word })) },
    order: 'score',
  };
  const { hits } = (await runPlan(plan, weigh(query, statistics), statistics, WINDOW + 1, shards)).ranking;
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
  const shown = await askHomes(
    homes,
    best.map((from) => from.id),
    (home, ids) => home.show(ids, []),
  );
  const named = best.flatMap((from) => {
    const header = shown.find(({ record }) => record.id === from.id)?.record.header;
    return header?.kind === RecordKind.page && !hides(header.url) ? { url: header.url, rank: from.rank } : [];
  });
  return { rank: page.rank, inLinks: page.inCount, best: named.slice(0, IN_LINKS_SHOWN) };
}
