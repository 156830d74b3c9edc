import type { Page } from '../../crawl/mod.js';
import type { Node } from '../../node/assembly/node.js';
import type { SearchRequest } from '../../node/search/coordinator/answer.js';
import type { Random } from '../../protocol/mod.js';

export const WORDS =
  `rook raven crow jay magpie nest twig branch elm oak beech meadow barley furrow worm dusk dawn flock
  feather wing beak storm frost harvest church tower hedge lane river mill orchard acorn`.split(/\s+/);

export function page(url: string, text: string, more: Partial<Page> = {}): Page {
  return {
    url,
    type: 'html',
    title: '',
    description: '',
    headings: [],
    text,
    language: 'en',
    links: [],
    images: [],
    noarchive: false,
    nosnippet: false,
    ...more,
  };
}

/** Some words are far more common than others, as in real text. */
export function randomWords(random: Random, count: number): string {
  return Array.from({ length: count }, () => WORDS[Math.floor(random() ** 2.5 * WORDS.length)]).join(' ');
}

/** Short pages over few words, so that scores often tie. */
export function randomPages(random: Random, count: number, hosts = 12): Page[] {
  return Array.from({ length: count }, (_, i) =>
    page(`http://host${i % hosts}.test/p${i}`, randomWords(random, 2 + Math.floor(random() * 12)), {
      title: randomWords(random, Math.floor(random() * 3)),
    }),
  );
}

export function randomQueries(random: Random, count: number): SearchRequest[] {
  return Array.from({ length: count }, (_, i) => ({
    query: randomWords(random, 1 + (i % 4)),
    match: (['all', 'any', 'auto'] as const)[i % 3],
  }));
}

/** Resolves when the replicas have answered, with the refusals. */
export async function publish(node: Node, pages: Page[], scope: 'shared' | 'private' = 'shared'): Promise<string[]> {
  const writes = pages.map((one) => ({ kind: 'page' as const, page: one }));
  const outcomes = await Promise.all(await node.publisher.publish(writes, scope));
  return outcomes.filter((outcome) => outcome !== undefined);
}

/** What must be the same from every node. */
export async function ranking(node: Node, request: SearchRequest) {
  const { results, coverage, relaxed } = await node.searcher.search(request);
  return { results: results.map(({ url, score, snippet }) => ({ url, score, snippet })), coverage, relaxed };
}

export async function urls(node: Node, query: string, more: Partial<SearchRequest> = {}): Promise<string[]> {
  return (await node.searcher.search({ query, ...more })).results.map(({ url }) => url);
}
