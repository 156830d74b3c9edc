import { expect, onTestFinished, test } from 'vitest';
import type { CrawlClock } from '../../../crawl/crawler/model/ports.js';
import { DAY_MS } from '../../../crawl/crawler/state/records.js';
import {
  Crawler,
  type CrawlResult,
  EXTRACTOR_VERSION,
  type Fetcher,
  readResource,
  type ResourceReader,
  seedEntry,
} from '../../../crawl/mod.js';
import { SimClock } from '../../sim/clock.js';
import { seededRandom } from '../../sim/random.js';
import { jobFor, loneWorld, SETTINGS } from './lone.js';

const SITE = 'http://pond.test';

/** Crawls a site whose pages have ETags, in virtual time. While `state.isOld`, pages name no extractor, as in 0.1.0. */
async function crawled(bodies: Record<string, (now: number) => string>, isOld: boolean, refreshesPerDay = 5000) {
  const time = new SimClock();
  // Long timers are stretched, so that months pass quickly.
  const clock: CrawlClock = {
    now: () => time.now(),
    after: (ms, task) => time.after(ms < 60_000 ? ms : DAY_MS / 4, task),
  };
  const state = { isOld, fetches: [] as { path: string; conditional: boolean }[], results: [] as CrawlResult[] };
  const fetcher: Fetcher = {
    resolve: async () => ({ kind: 'address', address: 'pond.test', shareable: true }),
    close: async () => {},
    async fetch({ url, headers = {} }) {
      const path = url.slice(SITE.length);
      const answer = { kind: 'response', headers: {}, private: false, body: new Uint8Array() } as const;
      if (!(path in bodies)) return { ...answer, status: 404 };
      const body = Buffer.from(bodies[path](time.now()));
      const etag = `"${body.toString('hex')}"`;
      state.fetches.push({ path, conditional: 'if-none-match' in headers });
      if (headers['if-none-match'] === etag) return { ...answer, status: 304 };
      return { ...answer, status: 200, headers: { 'content-type': 'text/plain', etag }, body };
    },
  };
  const read: ResourceReader = async (resource) => {
    const result = await readResource(resource);
    if (result.kind !== 'page') return result;
    // What follows a bar is the rest, so that these tests do not depend on how furniture is told from content.
    const [text, rest] = result.page.text.split(' | ');
    return {
      ...result,
      page: { ...result.page, title: '', ...(state.isOld ? { extractor: undefined } : { text, rest }) },
    };
  };
  const errors: unknown[] = [];
  const emit = async (result: CrawlResult) => void state.results.push(result);
  const world = loneWorld({
    clock,
    random: seededRandom(1),
    fetcher,
    read,
    emit,
    onError: (error) => errors.push(error),
  });
  const crawler = await Crawler.open(world, { ...SETTINGS, refreshesPerDay });
  onTestFinished(async () => {
    await time.run(crawler.close());
    expect(errors).toEqual([]);
  });
  const seeds = Object.keys(bodies).map((path) => SITE + path);
  const job = jobFor(seeds);
  crawler.start();
  crawler.setJob(job);
  await crawler.submit(job.id, seeds.map(seedEntry));
  const pass = (days: number) => time.advance(days * DAY_MS);
  await pass(0.5);
  Object.assign(state, { isOld: false, fetches: [], results: [] });
  return { state, pass };
}

test('a page of an older extractor is fetched whole and emitted again once, though its bytes are the same', async () => {
  const { state, pass } = await crawled(
    { '/newt': () => 'Newts | Menu', '/a': () => 'Toads | Menu', '/copy': () => 'Toads | Menu' },
    true,
  );
  await pass(130);
  for (const path of ['/newt', '/a', '/copy']) {
    const [first, ...later] = state.fetches
      .filter((fetch) => fetch.path === path)
      .map(({ conditional }) => conditional);
    expect([first, new Set(later)]).toEqual([false, new Set([true])]);
  }
  const fresh = { rest: 'Menu', extractor: EXTRACTOR_VERSION };
  expect(state.results.toSorted((a, b) => (a.url < b.url ? -1 : 1))).toMatchObject([
    { kind: 'page', url: `${SITE}/a`, page: { text: 'Toads', ...fresh } },
    { kind: 'page', url: `${SITE}/newt`, page: { text: 'Newts', ...fresh } },
  ]);
});

test('old pages are read again within the quota', async () => {
  const bodies = Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`/pool-${i}`, () => `Pool ${i} | Menu`]));
  const { state, pass } = await crawled(bodies, true, 3);
  await pass(10);
  expect(state.fetches.length).toBeLessThan(60);
  await pass(50);
  expect(state.fetches.length).toBeLessThan(1.25 * 3 * 60);
  expect(state.results.filter(({ kind }) => kind === 'page')).toHaveLength(60);
});

test('a page whose rest alone changes is stored anew, and is checked as seldom as one that never changes', async () => {
  const { state, pass } = await crawled(
    { '/still': () => 'Reeds | Menu', '/teasers': (now) => `Rushes | ${now}`, '/news': (now) => `Level ${now} | Menu` },
    false,
  );
  await pass(120);
  const checks = (path: string) => state.fetches.filter((fetch) => fetch.path === path).length;
  expect(Math.abs(checks('/teasers') - checks('/still'))).toBeLessThanOrEqual(2);
  expect(checks('/news')).toBeGreaterThan(checks('/teasers') + 5);
  expect(state.results.filter(({ url }) => url.endsWith('/teasers'))).toHaveLength(checks('/teasers'));
});
