import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../../crawl/crawler/state/records.js';
import { createFetcher, seedEntry } from '../../../crawl/mod.js';
import { html, leastGap, redirect, repeats, type Route } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';
import { loneWorld } from './lone.js';
import { jobFor } from './lone.js';

const range = (length: number) => Array.from({ length }, (_, i) => i);

test('whatever the order and the overlap of jobs, the same URLs stand for the copies, and none is fetched twice', async () => {
  const site = await serve({});
  const path = (i: number) => `/${'abcdefghijkl'[i].repeat(1 + (i % 3))}`;
  const index = fc.nat(11);
  const bodies = fc.array(fc.uniqueArray(index, { maxLength: 5 }), { minLength: 6, maxLength: 6 });
  const kinds = fc.array(fc.oneof({ weight: 5, arbitrary: fc.nat(5) }, index.map(path)), {
    minLength: 12,
    maxLength: 12,
  });
  const property = fc.asyncProperty(
    bodies,
    kinds,
    fc.uniqueArray(index, { minLength: 2, maxLength: 3 }),
    async (links, kind, starts) => {
      kind.forEach((each, i) => {
        site.routes[path(i)] =
          typeof each === 'string' ? redirect(each) : html(`body ${each}`, ...links[each].map(path));
      });
      const seeds = starts.map((i) => site.url(path(i)));
      const whole = await startCrawler();
      await whole.crawl(seeds);
      site.log.length = 0;
      const split = await startCrawler();
      const jobs = [];
      for (const [i, seed] of seeds.toReversed().entries()) jobs.push(await split.begin([seed], { id: `job${i}` }));
      for (const job of jobs) await split.finish(job);
      // A URL that redirects to itself is tried again on purpose.
      const repeated = repeats(site).filter((each) => !kind.some((to, i) => to === each && path(i) === each));
      expect([split.pages(), split.aliases(), repeated]).toEqual([whole.pages(), whole.aliases(), []]);
      expect(new Set(whole.pages().map((each) => whole.page(site.url(each))?.title)).size).toBe(whole.pages().length);
    },
  );
  await fc.assert(property, { numRuns: 25 });
});

test('the most linked copy is kept, is read under its own URL, and a copy takes over when it goes', async () => {
  const copy = html('copy', 'next');
  const site = await serve({
    '/': html('home', '/a/', '/other'),
    '/other': html('other', '/long/', '/more'),
    '/more': html('more', '/long/'),
    '/a/': copy,
    '/long/': copy,
  });
  const { crawl, pages, aliases, page } = await startCrawler();
  await crawl([site.url('/')]);
  expect([aliases(), repeats(site)]).toEqual([{ '/a/': '/long/' }, []]);
  expect(page(site.url('/long/'))?.links[0].url).toBe(site.url('/long/next'));
  expect(site.hits('/a/next')).toBe(1);
  site.routes['/long/'] = { status: 410 };
  await crawl([site.url('/')], { round: 2, pass: 2 });
  expect(pages()).toEqual(['/', '/a/', '/more', '/other']);
});

test('depth is the shortest known path, even if that is found late', async () => {
  const site = await serve({
    '/a': html('a', '/b'),
    '/b': html('b', '/c'),
    '/c': html('c', '/d'),
    '/d': html('d', '/e'),
  });
  const { crawler, begin, finish, pages, why } = await startCrawler();
  const job = await begin([site.url('/a')], { depth: 2 });
  await until(() => pages().length === 3);
  await crawler.submit(job.id, [seedEntry(site.url('/b'))]);
  await finish(job);
  expect([pages(), repeats(site)]).toEqual([['/a', '/b', '/c', '/d'], []]);
  expect(why(site.url('/e'))?.reason).toMatch(/depth of 2/);
});

test.each([
  [{ scope: 'path' as const }, ['/docs', '/docs/a.html', '/docs/old/b.html']],
  [{ exclude: ['/old/', '.org$'] }, ['/', '/docs', '/docs/a.html', '/docs2']],
  [{ include: ['/docs/*.html$'] }, ['/docs', '/docs/a.html', '/docs/old/b.html']],
  [{ maxPages: 2 }, ['/', '/docs']],
])('%j limits the crawl', async (options, expected) => {
  const others = ['/', '/docs/a.html', '/docs/old/b.html', '/docs2'];
  const site = await serve({
    '/docs': html('docs', ...others),
    ...Object.fromEntries(others.map((p) => [p, html(p)])),
  });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/docs')], options);
  expect(pages()).toEqual(expected);
});

test('a domain takes in its subdomains and no other', async () => {
  const site = await serve({});
  const at = (name: string) => `http://${name}:${site.host.split(':')[1]}/`;
  site.routes['/'] = ({ headers }) => html(headers.host!, at('blog.example.org'), at('notexample.org'));
  const lookup = () => Promise.resolve(['127.0.0.1']);
  const fetcher = createFetcher({ version: '0', allowNet: ['127.0.0.0/8'], lookup });
  const { crawl, results } = await startCrawler({}, { fetcher });
  await crawl([at('www.example.org')], { scope: 'domain' });
  expect(results.map(({ url }) => url)).toEqual([at('www.example.org'), at('blog.example.org')]);
});

test('the most linked URL goes first, also from a queue that is longer than its head in memory', async () => {
  const many = range(600).map((i) => `/p${i}`);
  const site = await serve({
    '/': html('home', ...many),
    '*': ({ url = '' }) => (url.startsWith('/p') ? html(url, '/p599') : { status: 404 }),
  });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')]);
  expect([pages().length, repeats(site)]).toEqual([601, []]);
  expect(site.log.filter(({ path }) => path.startsWith('/p'))[1].path).toBe('/p599');
});

test('a host has a budget', async () => {
  const site = await serve({
    '*': ({ url = '' }) => (url.includes('ro') ? { status: 404 } : html(url, `${url}a`, `${url}b`)),
  });
  const { crawl } = await startCrawler({ hostBudget: 20 });
  expect(await crawl([site.url('/')])).toMatchObject({ pages: 20, queued: 0 });
});

test('the gap after a slow answer is ten times its duration', async () => {
  const site = await serve({ '/': html('home') }, { latencyMs: 40 });
  await (await startCrawler({ delayMs: 1 })).crawl([site.url('/')]);
  expect(leastGap(site)).toBeGreaterThanOrEqual(380);
});

test('hosts on one address share a cap', async () => {
  const sites = await Promise.all(range(10).map(() => serve({ '/': html('home') }, { latencyMs: 30 })));
  await (await startCrawler()).crawl(sites.map((site) => site.url('/')));
  const log = sites.flatMap((site) => site.log);
  const atOnce = log.map(({ start }) => log.filter((other) => other.start <= start && start < other.end!).length);
  expect(Math.max(...atOnce)).toBeLessThanOrEqual(4);
  expect(log).toHaveLength(20);
});

test('bandwidth is limited', async () => {
  const site = await serve({ '/': html('x '.repeat(2500), '/b'), '/b': html('b') });
  await (await startCrawler({ bytesPerSecond: 20_000 })).crawl([site.url('/')]);
  expect(site.log[2].start - site.log[1].start).toBeGreaterThan(300);
});

test('more hosts than are visited at once all get their turn', async () => {
  const site = await serve({ '/': ({ headers }) => html(headers.host!) });
  const lookup = () => Promise.resolve(['127.0.0.1']);
  const fetcher = createFetcher({ version: '0', allowNet: ['127.0.0.0/8'], lookup });
  const seeds = range(300).map((i) => `http://h${i}.test:${site.host.split(':')[1]}/`);
  expect((await (await startCrawler({}, { fetcher })).crawl(seeds, { depth: 0 })).pages).toBe(300);
});

test('a long sitemap is queued in batches of bounded size, and again from the store for another job', async () => {
  const entries = 15_000;
  const site = await serve({
    '/robots.txt': { status: 404 },
    '*': { status: 429, headers: { 'retry-after': '86400' } },
  });
  const lines = Array.from({ length: entries }, (_, i) => `<url><loc>${site.url(`/p${i}`)}</loc></url>`);
  site.routes['/map.xml'] = { headers: { 'content-type': 'text/xml' }, body: `<urlset>${lines.join('')}</urlset>` };
  const { store } = loneWorld({ emit: async () => {}, onError: () => {} });
  let largest = 0;
  store.on('write', (operations: unknown[]) => (largest = Math.max(largest, operations.length)));
  const { begin, finish } = await startCrawler({}, { store });
  const first = await begin([site.url('/map.xml')]);
  const second = await begin([site.url('/map.xml')], { id: 'b' });
  expect([await finish(first), await finish(second)]).toMatchObject([{ queued: entries }, { queued: entries }]);
  expect([site.hits('/map.xml'), largest < entries]).toEqual([1, true]);
});

test('a cancelled job leaves nothing queued', async () => {
  const site = await serve({});
  const { crawler } = await startCrawler();
  const job = jobFor([site.url('/')], { state: 'paused' });
  crawler.setJob(job);
  await crawler.submit(
    job.id,
    range(500).map((i) => seedEntry(site.url(`/${i}`))),
  );
  expect((await crawler.progress(job.id)).queued).toBe(500);
  crawler.setJob({ ...job, state: 'cancelled' });
  await until(() => !crawler.isBusy());
  expect([(await crawler.progress(job.id)).queued, site.log]).toEqual([0, []]);
});

test('pages are rechecked by themselves: the front page soonest, conditionally, and a removed one never', async () => {
  const tagged = (body: string): Route => {
    return ({ headers }) => (headers['if-none-match'] === '"1"' ? { status: 304 } : { headers: { etag: '"1"' }, body });
  };
  const site = await serve({
    '/': tagged(html('home', '/same', '/edited', '/deleted', '/hidden', '/removed')),
    '/same': tagged(html('same')),
    ...Object.fromEntries(['/edited', '/deleted', '/hidden', '/removed'].map((path) => [path, html(path)])),
  });
  const { crawler, crawl, clock, pages, page, results } = await startCrawler();
  await crawl([site.url('/')]);
  await crawler.withdraw({ urls: [site.url('/removed')] }, new Set(['a']), () => {});
  clock.skip(DAY_MS);
  await until(() => site.hits('/') === 2 && !crawler.isBusy());
  expect(site.hits('/same')).toBe(1);

  site.routes['/edited'] = html('new words', '/fresh');
  site.routes['/fresh'] = html('fresh');
  site.routes['/deleted'] = { status: 404 };
  site.routes['/hidden'] = `<meta name=robots content=noindex>${html('hidden')}`;
  clock.skip(61 * DAY_MS);
  await until(() => site.hits('/fresh') === 1 && site.hits('/same') === 2 && !crawler.isBusy());
  expect(pages()).toEqual(['/', '/edited', '/fresh', '/same']);
  expect(page(site.url('/edited'))?.title).toBe('new words');
  expect([results.filter(({ url }) => url === site.url('/same')).length, site.hits('/removed')]).toEqual([1, 1]);
});

test('a crawl that is killed again and again ends as an unbroken one does', async () => {
  let onRequest = () => {};
  const site = await serve({
    '*': async ({ url = '' }) => {
      onRequest();
      const n = Number(/^\/(?:copy\/)?(\d+)$/.exec(url)?.[1]);
      if (!(n < 150)) return { status: 404 };
      await delay(3);
      return html(`page ${n}`, `/${2 * n + 1}`, `/${2 * n + 2}`, `/copy/${n % 20}`);
    },
  });
  const outcome = async (kills: number[]) => {
    const folder = await mkdtemp(`${tmpdir()}/rookery-`);
    onTestFinished(() => rm(folder, { recursive: true }));
    for (let left of [...kills, Infinity]) {
      const script = new URL('doomed-crawl.ts', import.meta.url).pathname;
      const child = spawn(process.execPath, ['--import', 'tsx', script, folder, site.url('/0')], { stdio: 'inherit' });
      const dies = left < Infinity;
      onRequest = () => {
        if (--left === 0) child.kill('SIGKILL');
      };
      expect(await once(child, 'exit')).toEqual(dies ? [null, 'SIGKILL'] : [0, null]);
    }
    const lines = (await readFile(`${folder}/results`, 'utf8')).trim().split('\n');
    return Object.fromEntries(lines.map((line) => line.split(' ')));
  };
  const unbroken = await outcome([]);
  expect(Object.values(unbroken).filter((fate) => fate === 'page')).toHaveLength(150);
  expect(await outcome([200, 60])).toEqual(unbroken);
});
