import { expect, test } from 'vitest';
import { canonical, forge, FORGES, link, page, PROSE, range, routesOf, word } from '../../crawl/crawler/trap-sites.js';
import { urls } from '../../support/corpus.js';
import type { Route } from '../../support/site.js';
import { startTestNode } from '../../support/swarm.js';
import { crawl, serve } from './support.js';

async function crawled(routes: Record<string, Route>) {
  const [site, node] = await Promise.all([serve(routes), startTestNode()]);
  await crawl(node, { seeds: [site.url('/')] });
  return async (query: string) =>
    (await urls(node, query, { match: 'all' })).map((url) => url.slice(url.indexOf('/', 8)));
}

test.each(Object.entries(FORGES))('a crawled forge with %s shows the main branch first', async (_, address) => {
  const search = await crawled(routesOf(forge(address)));
  expect((await search(word(2001)))[0]).toBe(address('source', 'main.c'));
});

test('a crawled manual shows its newest version first', async () => {
  const paths = range(3).map((n) => `/docs/${n}.0/tides`);
  const text = (age: number) => [PROSE, ...range(age).map((n) => `The ${word(n)} came later.`)].join(' ');
  const versions = paths.map((path, age) => [path, page('Tides', `<p>${text(age)}`)] as const);
  const search = await crawled({
    '/': page('Home', link(paths[0]) + paths.map((path) => link(path)).join('')),
    ...Object.fromEntries(versions),
  });
  expect((await search('waders'))[0]).toBe('/docs/3.0/tides');
});

test('three pages that name one canonical are each found at their own address', async () => {
  const paths = ['/en/', '/en/dunlin', '/en/knot', '/en/ruff'];
  const pages = paths.map((path, n) => [path, page('Birds', `<p>${PROSE} ${word(n)}`, canonical('/en/'))] as const);
  const search = await crawled({
    '/': page('Home', paths.map((path) => link(path)).join('')),
    ...Object.fromEntries(pages),
  });
  for (const [n, path] of paths.entries()) expect(await search(word(n))).toEqual([path]);
});
