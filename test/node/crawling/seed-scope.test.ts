import { expect, test } from 'vitest';
import { folderAround } from '../../../crawl/crawler/scope/scope.js';
import { startCrawler } from '../../crawl/crawler/harness.js';
import { html, redirect } from '../../support/site.js';
import { startTestNode } from '../../support/swarm.js';
import { crawl, serve } from './support.js';

test.each<[string, string[], string | undefined]>([
  ['/docs/intro', ['/docs/install', '/pricing'], '/docs/'],
  ['/en/guide/start', ['/en/guide/start/', '/en/guide/start/map.png', '/en/guide/tools/saw'], '/en/guide/'],
  ['/docs/intro', ['/docs/', '/pricing'], undefined],
  ['/docs/intro/', ['/docs/install'], undefined],
  ['/docs', ['/pricing'], undefined],
  ['/ada/engine', ['/ada', '/ada/loom', '/ada/engine/issues'], undefined],
])('the seed %s with links to %j brings in %s', (seed, links, folder) => {
  const at = (path: string) => `http://site.test${path}`;
  expect(folderAround(at(seed), false, links.map(at))).toBe(folder && at(folder));
});

const chapters = (slash = '') => ({
  [`/docs/intro${slash}`]: html('intro', '/docs/install', '/docs/usage', '/pricing'),
  '/docs/install': html('install', '/docs/more/deep'),
  '/docs/usage': html('usage'),
  '/docs/more/deep': html('deep'),
  '/pricing': html('pricing'),
});

test.each([
  ['is a page', chapters()],
  ['redirects to a page with a slash', { ...chapters('/'), '/docs/intro': redirect('/docs/intro/') }],
])('a seed that %s is crawled with the pages beside it', async (_, routes) => {
  const [site, node] = await Promise.all([serve(routes), startTestNode()]);
  const job = await crawl(node, { seeds: [site.url('/docs/intro')] });
  expect([job.pages, site.hits('/pricing'), site.hits('/docs/usage')]).toEqual([4, 0, 1]);
  expect(job.covers).toContain(`pages under ${site.host}/docs/`);

  const { withdrawn } = await node.crawling.crawl({ seeds: [site.url('/docs/intro')], private: true });
  expect(withdrawn?.pages).toBe(4);
});

test('a job of format 1 keeps its scope', async () => {
  const [site, { crawl: run }] = await Promise.all([serve(chapters()), startCrawler()]);
  expect(await run([site.url('/docs/intro')], { scope: 'path' })).toMatchObject({ pages: 1, landings: [] });
});
