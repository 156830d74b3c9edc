import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../../crawl/crawler/state/records.js';
import { html, redirect, type Reply, type Route } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';
import { loneWorld } from './lone.js';

const CHALLENGE = '<meta name=robots content=noindex><p>Checking that you are not a bot</p><script>go()</script>';
const MAINTENANCE = '<title>Sorry</title><p>Down for maintenance';
const LOGIN = '<title>Orchard</title><form><input name=user><input type=password></form>';
/** No phrase or marker gives this one away. */
const UNKNOWN = '<title>Lokað</title><p>Vefurinn liggur niðri um stund.';
const FRUITS = ['/apple', '/cherry', '/medlar', '/pear', '/plum', '/quince', '/sloe'];
const NO_WAIT = { 'retry-after': '0' };

/** A crawled site, whose routes a test then changes. Time runs fifty times as fast during a crawl. */
async function crawled(paths = ['/a'], extra: Record<string, Route> = {}) {
  const routes = Object.fromEntries(paths.map((path) => [path, html(`all about ${path.slice(1)}s`)]));
  const site = await serve({ '/robots.txt': { status: 404 }, '/': html('home', ...paths), ...routes, ...extra });
  const node = await startCrawler();
  let round = 0;
  const again = async () => {
    round++;
    node.clock.skip(1000);
    site.log.length = 0;
    const hurry = setInterval(() => node.clock.skip(250), 5);
    return node.crawl([site.url('/')], { round, pass: round }).finally(() => clearInterval(hurry));
  };
  await again();
  const before = [...node.results];
  const changes = () => node.results.slice(before.length);
  return { site, again, changes, ...node, reason: (path: string) => node.why(site.url(path))?.reason };
}

describe('a stored page stays', () => {
  const gzipped = { status: 403, headers: { 'content-encoding': 'gzip' }, body: gzipSync(CHALLENGE) };
  test.each<[string, Route, RegExp]>([
    ['a challenge with noindex', CHALLENGE, /a wall: a bot challenge/],
    ['a challenge with 202', { status: 202, headers: { 'x-amzn-waf-action': 'challenge' } }, /challenge \(status 202/],
    ['a compressed challenge with 403', gzipped, /challenge \(status 403/],
    ['a challenge with 429', { status: 429, headers: NO_WAIT, body: CHALLENGE }, /challenge \(status 429/],
    ['a login form with 401', { status: 401, body: LOGIN }, /login form \(status 401/],
    ['a notice with 503', { status: 503, body: MAINTENANCE }, /maintenance notice \(status 503/],
    ['a notice with 404', { status: 404, body: MAINTENANCE }, /maintenance notice \(status 404/],
    ['a 301 to a login form', redirect('/gate'), /login form; it redirects to .*gate/],
    ['a 302 to a login form', redirect('/gate', 302), /login form; it redirects temporarily/],
    ['two 301s to a notice', redirect('/hop'), /maintenance notice; it redirects to .*pause/],
    ['a meta refresh to a notice', '<meta http-equiv=refresh content="0;url=/pause">', /maintenance notice/],
    ['a 301 to a failing page', redirect('/broken'), /redirects temporarily/],
    ['a 301 to a login page elsewhere', redirect('http://127.0.0.1:1/signin?to=a'), /login form/],
    ['a 301 to itself', redirect('/a'), /redirects to itself/],
    ['a shell of scripts', '<div id=app></div><script src=/app.js></script>', /needs scripts/],
    ['an empty body', '', /no text/],
  ])('behind %s', async (_, route, reason) => {
    const walls = { '/gate': LOGIN, '/hop': redirect('/pause'), '/pause': MAINTENANCE, '/broken': { status: 500 } };
    const { site, again, pages, page, ...node } = await crawled(['/a'], walls);
    site.routes['/a'] = route;
    await again();
    expect([pages(), page(site.url('/a'))?.title]).toEqual([['/', '/a'], 'all about as']);
    expect(node.reason('/a')).toMatch(reason);

    site.routes['/a'] = html('A history of captchas, and of checking that you are not a bot');
    await again();
    expect([page(site.url('/a'))?.title, node.reason('/a')]).toEqual([expect.stringMatching(/history/), '']);
  });

  test.each<[string, Route]>([
    ['a known notice', MAINTENANCE],
    ['an unknown notice', UNKNOWN],
    ['an unknown notice with noindex', `<meta name=robots content=noindex>${UNKNOWN}`],
    ['an unknown notice that varies', ({ url }) => `${UNKNOWN} ${url} ${Math.random()}`],
    ['a 301 to an unknown notice', redirect('/lokad')],
  ])('when the whole site gives %s, and the crawler backs off', async (_, route) => {
    const { site, again, changes, crawler, reason } = await crawled(FRUITS, { '/lokad': UNKNOWN });
    for (const path of ['/', '*', ...FRUITS]) site.routes[path] = route;
    await again();
    expect(changes()).toEqual([]);
    expect(crawler.waits()).toMatchObject([{ failing: true, reason: expect.stringMatching(/^a wall.*backing off/) }]);
    expect(site.hits('/sloe')).toBe(0);
    for (const path of ['/', '/sloe']) expect(reason(path)).toMatch(/a wall/);
  });

  test.each([['/apple'], ['/cherry']])(
    'when a notice for the whole site has a word of the address %s',
    async (path) => {
      const { site, again, changes } = await crawled(FRUITS);
      for (const each of ['/', ...FRUITS]) site.routes[each] = `${UNKNOWN} ${path.slice(1)} ehf.`;
      await again();
      expect(changes()).toEqual([]);
    },
  );

  test.each([
    ['a script', '<script src=/c.js></script>'],
    ['a form', '<form><input type=email><button>Áfram</button></form>'],
    ['a refresh', '<meta http-equiv=refresh content=20>'],
  ])('for a week when it alone turns into a few unknown words and %s', async (_, control) => {
    const { site, again, page, clock, reason } = await crawled(['/a'], { '/a': html('all about apples '.repeat(9)) });
    site.routes['/a'] = UNKNOWN + control;
    await again();
    expect([page(site.url('/a'))?.text, reason('/a')]).toEqual([
      expect.stringMatching(/apples/),
      expect.stringMatching(/a wall/),
    ]);
    clock.skip(8 * DAY_MS);
    await again();
    expect(page(site.url('/a'))?.title).toBe('Lokað');
  });

  test('when a part of the site gives an unknown notice, until that has lasted for a month', async () => {
    const { site, again, changes, clock, pages } = await crawled(FRUITS);
    for (const path of FRUITS.slice(2, 6)) site.routes[path] = UNKNOWN;
    await again();
    expect(changes()).toEqual([]);
    for (let days = 0; days < 32; days += 16) {
      clock.skip(16 * DAY_MS);
      await again();
    }
    expect(pages()).toHaveLength(5);
  });

  test('behind a temporary redirect, though the crawler has no record of it', async () => {
    const site = await serve({ '/': html('home', '/a', '/b'), '/a': redirect('/', 302), '/b': redirect('/', 302) });
    const { peers } = loneWorld({ emit: async () => {}, onError: () => {} });
    const storedTitle = async (_: unknown, url: string) => (url === site.url('/a') ? 'apples' : undefined);
    const { crawl, aliases } = await startCrawler({}, { peers: { ...peers, storedTitle } });
    await crawl([site.url('/')]);
    expect(aliases()).toEqual({ '/b': '/' });
  });

  test.each([
    ['every address', ['*'], ['/a'], 0],
    ['every seed', ['/a', '/b'], ['/a', '/b'], 0],
    ['that page alone, which is then a change', ['/a'], ['/a'], 1],
  ])('without a record, when an unknown notice is served for %s', async (_, walled, seeds, emitted) => {
    const site = await serve(Object.fromEntries(walled.map((path) => [path, UNKNOWN])));
    const { peers } = loneWorld({ emit: async () => {}, onError: () => {} });
    const { crawl, results } = await startCrawler({}, { peers: { ...peers, storedTitle: async (_, url) => url } });
    await crawl(seeds.map((path) => site.url(path)));
    expect(results).toHaveLength(emitted);
  });

  test.each([
    ['a shell of scripts', '', /needs scripts/],
    ['a challenge in unknown words', UNKNOWN, /a wall: a bot challenge/],
  ])('for a week as %s with noindex', async (_, words, cause) => {
    const { site, again, pages, clock, reason } = await crawled();
    site.routes['/a'] = `<meta name=robots content=noindex>${words}<script src=/c.js></script>`;
    await again();
    expect([pages(), reason('/a')]).toEqual([['/', '/a'], expect.stringMatching(cause)]);
    clock.skip(8 * DAY_MS);
    await again();
    expect(pages()).toEqual(['/']);
  });
});

describe('real changes count', () => {
  test('pages that become short, move or are marked noindex change at once, with one request each', async () => {
    const { site, again, page, pages, aliases } = await crawled(FRUITS);
    Object.assign(site.routes, {
      '/apple': html('sold out'),
      '/cherry': redirect('/morello'),
      '/morello': html('morellos'),
      '/pear': `<meta name=robots content=noindex>${html('secret')}`,
      '/plum': `<meta name=robots content=noindex>${html('all about plums')}<script src=/menu.js></script>`,
    });
    await again();
    expect([page(site.url('/apple'))?.title, aliases()]).toEqual(['sold out', { '/cherry': '/morello' }]);
    for (const path of ['/pear', '/plum']) expect(pages()).not.toContain(path);
    expect(site.log.filter(({ path }) => site.hits(path) > 1)).toEqual([]);
  });

  test('neighbours that are deleted on a site with soft 404s go', async () => {
    const { site, again, pages } = await crawled(FRUITS, { '*': html('Nothing here') });
    for (const path of FRUITS.slice(0, 4)) delete site.routes[path];
    await again();
    expect(pages()).toEqual(['/', ...FRUITS.slice(4)]);
  });
});

describe('a first crawl', () => {
  test.each([
    ['login forms', LOGIN, 'skipped'],
    ['challenges', CHALLENGE, 'failed'],
  ])('stores no %s, and is not held up by them', async (_, wall, state) => {
    const closed = Array.from({ length: 9 }, (_, i) => `/a${i}`);
    const { site, pages, why } = await crawled(
      [...closed, ...FRUITS],
      Object.fromEntries(closed.map((p) => [p, wall])),
    );
    expect(pages()).toEqual(['/', ...FRUITS]);
    expect(why(site.url('/a3'))).toMatchObject({ state, reason: expect.stringMatching(/^a wall/) });
  });

  test('follows the links of a login form', async () => {
    expect((await crawled(['/a'], { '/': `${LOGIN}<a href=/a>About</a>` })).pages()).toEqual(['/a']);
  });

  test.each<[string, Reply]>([
    ['itself', redirect('/a', 302)],
    ['a page that leads back', redirect('/check', 302)],
  ])('gets a page that redirects once to %s, with no cookie', async (_, once) => {
    let asked = 0;
    const route = () => (asked++ === 0 ? once : html('inside'));
    const { pages, site } = await crawled(['/a'], { '/a': route, '/check': redirect('/a', 302) });
    expect([pages(), site.hits('/a')]).toEqual([['/', '/a'], 2]);
  });
});

describe('unavailable_after', () => {
  test.each<[string, Route | undefined]>([
    ['still says so', undefined],
    ['answers 304', { status: 304 }],
    ['is behind a wall', LOGIN],
  ])('removes a page when its date comes, if it %s', async (_, later) => {
    const dated = (ms: number) => {
      return {
        headers: { 'x-robots-tag': `unavailable_after: ${new Date(Date.now() + ms).toUTCString()}` },
        body: html(`${ms}`),
      };
    };
    const { site, pages, clock, reason } = await crawled(['/a', '/b'], { '/a': dated(3_600_000), '/b': dated(-5000) });
    expect(pages()).toEqual(['/', '/a']);
    if (later) site.routes['/a'] = later;
    clock.skip(3_700_000);
    await until(() => pages().length === 1);
    expect(reason('/a')).toMatch(/unavailable_after/);
  });
});
