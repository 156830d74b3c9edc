import { expect, test } from 'vitest';
import { EXPIRED, MARKED_NOINDEX } from '../../../crawl/crawler/download/observation.js';
import { Crawler, SKIP_KINDS, SKIP_REASONS, seedEntry, skipKindOf, URLS_PER_PAGE } from '../../../crawl/mod.js';
import { WALL_KINDS, wallReason } from '../../../crawl/read/wall-kinds.js';
import { html, plain, redirect, type Route } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';
import { jobFor, loneWorld, SETTINGS } from './lone.js';

type Progress = Awaited<ReturnType<Crawler['progress']>>;

function counts({ reasons }: Progress) {
  return Object.fromEntries(reasons.map(({ reason, count }) => [reason, count]));
}

test('each URL that gives no page is counted once, by its reason', async () => {
  const away = ['/blog/', '/shop/', 'http://elsewhere.invalid/a', 'http://elsewhere.invalid/b'];
  const links = [
    'twin',
    'twin-too',
    'print',
    'hidden',
    'staff',
    'clip',
    'huge',
    'gone',
    'locked',
    'app',
    'old',
    'draft',
  ];
  const site = await serve({
    '/robots.txt': plain('User-agent: *\nDisallow: /docs/staff'),
    '/docs/': html('larch', ...links, 'a/a/a/a/', ...away),
    '/docs/twin': html('rowan', ...away),
    '/docs/twin-too': html('rowan', ...away),
    '/docs/print': `<link rel="canonical" href="/docs/twin">${html('rowan')}<!-- for printing -->`,
    '/docs/hidden': `<meta name="robots" content="noindex">${html('alder')}`,
    '/docs/clip': plain('frames', 'video/mp4'),
    '/docs/huge': (_, response) =>
      response.writeHead(200, { 'content-type': 'text/html', 'content-length': 2 ** 31 }).flushHeaders(),
    '/docs/locked': { status: 401 },
    '/docs/app': '<div id="root"></div><script src="app.js"></script>',
    '/docs/old': redirect('/docs/twin'),
  });
  const { crawl, pages } = await startCrawler();
  const progress = await crawl([site.url('/docs/')], { scope: 'path', exclude: ['draft'] });
  expect(counts(progress)).toEqual({
    scope: 2,
    'other-site': 2,
    excluded: 1,
    robots: 1,
    noindex: 1,
    copy: 2,
    redirect: 1,
    'needs-scripts': 1,
    type: 1,
    'too-large': 1,
    trap: 1,
    'not-found': 1,
    unauthorized: 1,
  });
  expect(pages()).toHaveLength(2);
  expect(progress.pages).toBe(2);
  expect(progress.reasons.find(({ reason }) => reason === 'robots')).toMatchObject({
    example: site.url('/docs/staff'),
    detail: expect.stringContaining('Disallow: /docs/staff'),
  });
});

test('a URL that a shorter path lets in leaves its row, which gets another example', async () => {
  const site = await serve({
    '/': html('ash', '/b'),
    '/b': html('beech', '/c', '/d'),
    '/c': html('cedar'),
    '/d': html('damson'),
    '/short': html('spruce', '/c'),
  });
  const { crawler, begin, finish } = await startCrawler();
  const job = await begin([site.url('/')], { depth: 1 });
  await until(async () => counts(await crawler.progress(job.id)).depth === 2);
  expect((await crawler.progress(job.id)).reasons).toMatchObject([{ example: site.url('/c') }]);
  await crawler.submit(job.id, [seedEntry(site.url('/short'))]);
  expect(await finish(job)).toMatchObject({
    pages: 4,
    reasons: [{ reason: 'depth', count: 1, example: site.url('/d') }],
  });
});

test('a greater depth is not suggested for a link that the scope would keep out anyway', async () => {
  const site = await serve({ '/in/': html('ash', 'b'), '/in/b': html('beech', 'c', '/out/', 'http://far.invalid/') });
  const { crawl } = await startCrawler();
  const progress = await crawl([site.url('/in/')], { scope: 'path', depth: 1 });
  expect(counts(progress)).toEqual({ depth: 1, scope: 1, 'other-site': 1 });
});

test('the account survives a restart, and a new round counts afresh', async () => {
  const site = await serve({ '/': html('ash', '/gone', '/lost', 'http://far.invalid/') });
  const world = loneWorld({ emit: async () => {}, onError: (error) => expect.fail(String(error)) });
  const round = async (crawler: Crawler, number: number) => {
    crawler.setJob(jobFor([site.url('/')], { round: number, pass: number }));
    await crawler.submit('a', [seedEntry(site.url('/'))]);
    await until(async () => (await crawler.progress('a')).busy === 0);
    return counts(await crawler.progress('a'));
  };
  const first = await Crawler.open(world, SETTINGS);
  first.start();
  expect(await round(first, 1)).toEqual({ 'other-site': 1, 'not-found': 2 });
  await first.close();

  const second = await Crawler.open(world, SETTINGS);
  second.start();
  expect(counts(await second.progress('a'))).toEqual({ 'other-site': 1, 'not-found': 2 });
  site.routes['/lost'] = html('found again');
  expect(await round(second, 2)).toEqual({ 'other-site': 1, 'not-found': 1 });
  await second.close();
  await world.fetcher.close();
});

test.each<[string, Route]>([
  ['noindex', ({ url }) => `<meta name="robots" content="noindex">${html(`entry ${url}`)}`],
  ['missing', { status: 404 }],
  ['of a type that is not read', plain('frames', 'video/mp4')],
  ['redirected', redirect('/')],
])('a limit of pages ends a sitemap whose pages are all %s', async (_, route) => {
  const site = await serve({ '/': html('front'), '/robots.txt': plain(''), '*': route });
  const entries = Array.from({ length: 3000 }, (__, i) => `<url><loc>${site.url(`/entry-${i}`)}</loc></url>`);
  site.routes['/map.xml'] = plain(`<urlset>${entries.join('')}</urlset>`, 'application/xml');
  const { crawl } = await startCrawler();
  await crawl([site.url('/map.xml')], { maxPages: 3 });
  // robots.txt and the probe for soft 404s come on top.
  expect(site.log.length).toBeLessThanOrEqual(3 * URLS_PER_PAGE + 2);
  expect(site.log.length).toBeGreaterThan(3);
});

test('URLs that robots.txt forbids cost no request, and use none of the limit', async () => {
  const forbidden = Array.from({ length: 90 }, (_, i) => `/admin/${i}`);
  const site = await serve({
    '/robots.txt': plain('User-agent: *\nDisallow: /admin/'),
    '/': html('front', ...forbidden, '/zebra'),
    '/zebra': html('zebra'),
  });
  const { crawl } = await startCrawler();
  expect(await crawl([site.url('/')], { maxPages: 2 })).toMatchObject({ pages: 2 });
});

test('an https link on a plain HTTP site fails alone, and holds up no other URL', async () => {
  const site = await serve({ '/a': html('ash', '/b'), '/b': html('beech') });
  site.routes['/'] = html('front', `https://${site.host}/secure`, '/a');
  const { crawl } = await startCrawler();
  const progress = await crawl([site.url('/')]);
  expect(progress).toMatchObject({ pages: 3, queued: 0, failed: 1 });
  expect(counts(progress)).toEqual({ handshake: 1 });
});

test('what a site says cannot choose the row', () => {
  for (const kind of SKIP_KINDS) {
    const branches = SKIP_REASONS[kind].pattern.source.replace(/\([^()]*\)/g, '').split('|');
    expect(branches.filter((branch) => !branch.startsWith('^'))).toEqual([]);
  }
  expect(skipKindOf('its type, status 401, is not read')).toBe('type');
  expect(skipKindOf('robots.txt could not be fetched (status 503); backing off')).toBe('server-error');
  expect(skipKindOf('something new')).toBe('other');
});

test('each kind of wall has a row with advice', () => {
  const rows = Object.fromEntries(WALL_KINDS.map((wall) => [wall, skipKindOf(wallReason(wall, 403))]));
  expect(rows).toMatchObject({
    challenge: 'challenge',
    captcha: 'challenge',
    login: 'login',
    maintenance: 'maintenance',
  });
  for (const kind of Object.values(rows)) expect(SKIP_REASONS[kind].advice).toBeDefined();
});

test('a page past its unavailable_after date is not counted as marked noindex', () => {
  expect([EXPIRED, MARKED_NOINDEX].map(({ reason }) => skipKindOf(reason))).toEqual(['expired', 'noindex']);
});
