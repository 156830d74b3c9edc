import type { Page } from '../../../crawl/mod.js';
import { homeOf, pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { inLinksOf, rankOf } from '../../../node/links/profile.js';
import type { Write } from '../../../node/replication/publisher.js';
import type { Random } from '../../../protocol/mod.js';
import { type SimOptions, SimSwarm } from '../../sim/swarm.js';
import { page, randomPages, randomWords } from '../../support/corpus.js';

/** A page whose links are given as `url` or `url words`. */
export function linking(url: string, links: string[], text = 'plain'): Page {
  const parsed = links.map((link) => link.split(' '));
  return page(url, text, {
    links: parsed.map(([to, ...words]) => ({ url: to, text: words.join(' '), endorsed: true })),
  });
}

export const put = (one: Page): Write => ({ kind: 'page', page: one });
export const alias = (url: string, target: string): Write => ({ kind: 'alias', url, target });
export const urlOf = (write: Write) => (write.kind === 'page' ? write.page.url : write.url);

/** Linked pages on a few hosts, with redirects, chains and loops of them, and links that lead nowhere. */
export function randomWeb(random: Random, count: number, hosts = 6): Write[] {
  const pages = randomPages(random, count, hosts);
  const moved = Array.from({ length: count / 8 }, (_, i) => `http://host${i % hosts}.test/moved${i}`);
  const urls = [...pages.map(({ url }) => url), ...moved, 'http://nowhere.test/'];
  const pick = (from = urls) => from[Math.floor(random() ** 1.5 * from.length)];
  for (const one of pages) {
    one.links = Array.from({ length: Math.floor(random() * 8) }, () => ({
      url: pick(),
      text: randomWords(random, Math.floor(random() * 3)),
      endorsed: random() < 0.9,
    }));
  }
  return [...pages.map(put), ...moved.map((url) => alias(url, pick(random() < 0.4 ? moved : urls)))];
}

export async function write(swarm: SimSwarm, writes: Write[], scope: 'shared' | 'private' = 'shared') {
  const outcomes = await swarm.run(swarm.nodes[0].publisher.publish(writes, scope));
  const refusal = (await swarm.run(Promise.all(outcomes))).find((outcome) => outcome !== undefined);
  if (refusal !== undefined) throw new Error(refusal);
}

export async function ranked(size: number, writes: Write[], options?: SimOptions): Promise<SimSwarm> {
  const swarm = await SimSwarm.of(size, options);
  await write(swarm, writes);
  await swarm.settle();
  return swarm;
}

export function holderOf({ nodes }: SimSwarm, url: string): Node {
  return nodes.find((node) => node.holdings.ready.has(homeOf(pageId(url))))!;
}

export function profileOf(swarm: SimSwarm, url: string, repository: 'shared' | 'own' = 'shared') {
  const { pages } = (repository === 'own' ? swarm.nodes[0] : holderOf(swarm, url))[repository];
  const id = pageId(url);
  const anchors = Object.fromEntries((pages.profile(id)?.anchors ?? []).map(({ text, count }) => [text, count]));
  return { anchors, rank: rankOf(pages, id), inLinks: inLinksOf(pages, id) };
}

/** The documented ranks by plain power iteration in floating point. It shares no code with the product. */
export function centralRanks(writes: Write[]): Map<string, number> {
  const pages = writes.flatMap((one) => (one.kind === 'page' ? one.page : []));
  const aliases = new Map(writes.flatMap((one) => (one.kind === 'alias' ? [[one.url, one.target] as const] : [])));
  const numbers = new Map(pages.map(({ url }, i) => [url, i]));
  const hosts = pages.map(({ url }) => new URL(url).host);
  const resolve = (url: string, hops = 10): number | undefined =>
    aliases.has(url) && hops > 0 ? resolve(aliases.get(url)!, hops - 1) : numbers.get(url);
  const inLinks = pages.map(() => new Map<string, number[]>());
  const degrees = pages.map(({ links }, from) => {
    const targets = new Set(links.flatMap(({ url, endorsed }) => (endorsed ? (resolve(url) ?? []) : [])));
    targets.delete(from);
    for (const to of targets) {
      if (!inLinks[to].has(hosts[from])) inLinks[to].set(hosts[from], []);
      inLinks[to].get(hosts[from])!.push(from);
    }
    return targets.size;
  });
  let ranks = pages.map(() => 1);
  for (let round = 0; round < 200; round++) {
    const last = ranks;
    ranks = inLinks.map((byHost, to) => {
      let rank = 0.15;
      for (const [host, sources] of byHost) {
        const sum = sources.reduce((total, from) => total + (0.85 * last[from]) / degrees[from], 0);
        rank += (sum <= 1 ? sum : 2 - 1 / sum) * (host === hosts[to] ? 0.5 : 1);
      }
      return rank;
    });
  }
  return new Map(pages.map(({ url }, i) => [url, ranks[i]]));
}

/** The L1 distance between the swarm's ranks and those, each scaled to sum to 1. */
export function distance(swarm: SimSwarm, central: Map<string, number>): number {
  const found = [...central.keys()].map((url) => rankOf(holderOf(swarm, url).shared.pages, pageId(url)));
  const [ours, theirs] = [found, [...central.values()]].map((ranks) => {
    const total = ranks.reduce((sum, rank) => sum + rank, 0);
    return ranks.map((rank) => rank / total);
  });
  return ours.reduce((sum, rank, i) => sum + Math.abs(rank - theirs[i]), 0);
}
