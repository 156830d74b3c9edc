import { expect, test } from 'vitest';
import type { Route } from '../../support/site.js';
import { serve, startCrawler } from './harness.js';
import { canonical, link, page, PROSE, range, word } from './trap-sites.js';

async function crawl(routes: Record<string, Route>, order = Object.keys(routes)) {
  const start = page('Start', order.map((path) => link(path)).join(''));
  const [site, node] = await Promise.all([serve({ ...routes, '/start': start }), startCrawler()]);
  await node.crawl([site.url('/start')]);
  return { site, ...node, pages: () => node.pages().filter((path) => path !== '/start') };
}

const essay = (n: number) =>
  range(30, 100 * n)
    .map(word)
    .join(' ');

test.each([
  ['/en/', (n: number) => `${PROSE} ${word(n)}`],
  ['/index.php', (n: number) => word(n)],
  ['/guide/overview', essay],
])('pages with different texts that all name %s as canonical keep their addresses', async (target, text) => {
  const paths = [target, '/en/a', '/en/b', '/z'];
  const routes = paths.map((path, n) => [path, page('Guide', `<p>${text(n + 1)}`, canonical(target))] as const);
  expect((await crawl(Object.fromEntries(routes))).pages()).toEqual(paths.toSorted());
});

test('a copy gives way to its canonical page until that page changes', async () => {
  const copy = page('Essay', `<p>${essay(1)}<p>Print this page`, canonical('/essay'));
  const { site, pages, crawl: again } = await crawl({ '/essay': page('Essay', `<p>${essay(1)}`), '/print': copy });
  expect(pages()).toEqual(['/essay']);
  site.routes['/essay'] = page('Essay', `<p>${essay(2)}`);
  await again([site.url('/start')], { round: 2, pass: 2 });
  expect(pages()).toEqual(['/essay', '/print']);
});

test.each([
  [['/docs/1.9/a', '/docs/1.10/a', '/docs/1.2/a'], '/docs/1.10/a'],
  [['/r/raw/0a1b2c3/a', '/r/raw/master/a'], '/r/raw/master/a'],
  [['/2018/a', '/2019/a'], '/2018/a'],
])('of the exact copies %j, %s is kept', async (paths, kept) => {
  const routes = Object.fromEntries(paths.map((path) => [path, page('Same', `<p>${PROSE}${link(paths[0])}`)]));
  expect((await crawl(routes)).pages()).toEqual([kept]);
});
