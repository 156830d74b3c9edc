import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { PROBE_NAME } from '../../../crawl/crawler/duplicates/soft-404.js';
import { createFetcher } from '../../../crawl/mod.js';
import { html, leastGap, plain, redirect, repeats, type Route, type Site } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';

async function crawl(routes: Record<string, Route>, seed = '/') {
  const [site, node] = await Promise.all([serve(routes), startCrawler()]);
  const progress = await node.crawl([site.url(seed)]);
  return { site, progress, ...node };
}

const asked = (site: Site) =>
  site.log.map(({ path }) => path).filter((path) => path !== '/robots.txt' && !path.endsWith(PROBE_NAME));

describe('links', () => {
  test.each([
    ['<base href="/forum/"><a href="t/1">x</a>', '/forum/t/1'],
    ['<a href="t/1">x</a><BASE HREF=../../forum/><base href="/other/">', '/forum/t/1'],
    ['<base target=_blank><a href="t/1">x</a>', '/a/b/t/1'],
    ['<a href="http://[x">a</a> <a href="/b">b</a>', '/b'],
    ['<a href="javascript:go()">a</a> <a href="mailto:a@b.test">b</a> <a href=" /b\n">c</a>', '/b'],
    ['<frameset><frame src="/menu"></frameset>', '/menu'],
    ['<iframe src="/menu"></iframe>', '/menu'],
    ['<img srcset="data:image/gif;base64,R0lG 1x, /big.png 2x"><a href="/b">b</a>', '/b'],
  ])('%s leads to %s alone', async (markup, target) => {
    const { site, pages } = await crawl({ '/a/b/c': `<title>start</title>${markup}`, [target]: html('end') }, '/a/b/c');
    expect(asked(site)).toEqual(['/a/b/c', target]);
    expect(pages()).toContain(target);
    if (markup.includes('<a')) expect(pages()).toContain('/a/b/c');
  });

  test('session ids, tracking parameters and fragments give one page', async () => {
    const links = ['/p;jsessionid=AB12.n_2?x=1', '/p;jsessionid=CD34.n_1?x=1', '/p?x=1&utm_source=y#z'];
    const { site } = await crawl({ '/': html('home', ...links, '/p?PHPSESSID=a1&x=1'), '/p?x=1': html('p') });
    expect(asked(site)).toEqual(['/', '/p?x=1']);
  });

  test('the server is asked for the resource that was linked', async () => {
    const paths = ['/a%2Fb', '/a%20b?q=%26&r=a+b', '/100%', '/%C4%8Ca%C4%8Dak', '/a//b', '/x?b=2&a=1', '/%2541'];
    const routes = Object.fromEntries(paths.map((path, i) => [path, html(`page ${i}`, ...paths)]));
    const { site, pages } = await crawl({ '/': html('home', ...paths, '/Čačak', '/a%2fb'), ...routes });
    expect(pages()).toEqual(['/', ...paths].sort());
    expect(repeats(site)).toEqual([]);
  });

  test('nofollow and noindex hold, in meta tags and in headers', async () => {
    const { site, pages, why } = await crawl({
      '/': html('home', '/meta', '/header', '/closed'),
      '/meta': `<meta name=robots content=noindex>${html('meta', '/behind')}`,
      '/header': { headers: { 'x-robots-tag': 'noindex, nofollow' }, body: html('header', '/never') },
      '/closed': `<meta name=robots content=nofollow>${html('closed', '/never')}`,
      '/behind': html('behind'),
    });
    expect(pages()).toEqual(['/', '/behind', '/closed']);
    expect(site.hits('/never')).toBe(0);
    expect(why(site.url('/meta'))?.reason).toMatch(/noindex/);
  });
});

describe('redirects', () => {
  test.each([
    '<meta http-equiv="refresh" content="0; url=/to">',
    '<META CONTENT="0;URL=\'/to\'" HTTP-EQUIV=Refresh>',
    '<title>Moved</title><meta http-equiv=REFRESH content="1, /to">',
  ])('%s is a redirect', async (stub) => {
    const { pages, aliases } = await crawl({ '/': stub, '/to': html('target') });
    expect([pages(), aliases()]).toEqual([['/to'], { '/': '/to' }]);
  });

  test('a refresh for browsers without scripts is not', async () => {
    const { site, page } = await crawl({
      '/': '<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript><p>walnut',
    });
    expect(page(site.url('/'))?.text).toBe('walnut');
  });

  test.each([[['/docs/']], [['/docs', '/docs/']], [['/docs']]])('links to %j index the folder once', async (links) => {
    const { site, pages } = await crawl({
      '/': html('home', ...links),
      '/docs': redirect('/docs/'),
      '/docs/': html('docs'),
    });
    expect(pages()).toEqual(['/', '/docs/']);
    expect(asked(site).sort()).toEqual([...new Set(['/', ...links, '/docs/'])]);
  });

  const gate = (open: string, shut: Route): Route => {
    return (request) => (request.headers.cookie === 'pass=1' ? html(open) : (shut as string));
  };
  const setting = (to: string) => redirect(to, 302, { 'set-cookie': ['pass=1; Path=/; HttpOnly'] });
  test.each<[string, Record<string, Route>]>([
    ['its target', { '/a': setting('/in'), '/in': gate('inside', { status: 403 }) }],
    ['a later hop', { '/a': setting('/b'), '/b': redirect('/in'), '/in': gate('inside', { status: 403 }) }],
    ['the same URL', { '/a': redirect('/in'), '/in': gate('inside', setting('/in')) }],
    ['an earlier URL', { '/a': redirect('/in'), '/in': gate('inside', redirect('/set')), '/set': setting('/in') }],
  ])('a cookie that %s asks for lasts for the chain', async (_, routes) => {
    const { site, pages } = await crawl({ ...routes, '/': html('home', '/a', '/z'), '/z': html('other') });
    expect(pages()).toEqual(['/', '/in', '/z']);
    expect(site.log.find(({ path }) => path === '/z')?.headers.cookie).toBeUndefined();
  });

  test('a page behind a cookie is fetched with it again in the next round', async () => {
    const { site, page, crawl: again } = await crawl({ '/': setting('/in'), '/in': gate('old', { status: 403 }) });
    site.routes['/in'] = gate('new', { status: 403 });
    await again([site.url('/')], { round: 2, pass: 2 });
    expect([page(site.url('/in'))?.title, site.hits('/in')]).toEqual(['new', 2]);
  });

  test('loops and endless chains end', async () => {
    let serial = 0;
    const { site, pages, why } = await crawl({
      '/': html('home', '/a', '/self', '/r/x', '/cookie'),
      '/a': redirect('/b'),
      '/b': redirect('/a'),
      '/self': redirect('/self'),
      '/cookie': () => redirect('/cookie', 302, { 'set-cookie': `n=${serial++}` }),
      '*': ({ url = '' }) => (url.startsWith('/r/') ? redirect(`${url}x`) : { status: 404 }),
    });
    expect(pages()).toEqual(['/']);
    expect(asked(site).length).toBeLessThan(30);
    expect(why(site.url(`/r/${'x'.repeat(12)}`))?.reason).toMatch(/10 redirects/);
  });

  test('a hop obeys robots.txt', async () => {
    const { site } = await crawl({ '/robots.txt': plain('User-agent: *\nDisallow: /no'), '/': redirect('/no') });
    expect(site.hits('/no')).toBe(0);
  });
});

describe('canonicals', () => {
  const naming = (to: string, words: string) => `<link rel=canonical href="${to}">${html(words)}`;
  test.each<[string, Record<string, Route>, string[], Record<string, string>]>([
    ['that redirects back', { '/a': naming('/b', 'a'), '/b': redirect('/a') }, ['/a'], { '/b': '/a' }],
    ['that is a page', { '/a': naming('/b', 'a'), '/b': html('b') }, ['/b'], { '/a': '/b' }],
    ['that names it in turn', { '/a': naming('/bb', 'a'), '/bb': naming('/a', 'b') }, ['/a'], { '/bb': '/a' }],
    ['that is missing', { '/a': naming('/b', 'a') }, ['/a'], {}],
    ['that is the front page', { '/a': naming('/', 'a'), '/': html('home') }, ['/', '/a'], {}],
    [
      'that has moved',
      { '/a': naming('/b', 'a'), '/b': redirect('/c'), '/c': html('c') },
      ['/c'],
      { '/a': '/c', '/b': '/c' },
    ],
  ])('a canonical %s', async (_, routes, kept, others) => {
    const { site, pages, aliases } = await crawl(routes, '/a');
    expect([pages(), aliases(), repeats(site)]).toEqual([kept, others, []]);
  });
});

describe('traps', () => {
  test('a shop that answers every path has one result', async () => {
    const { site, pages } = await crawl({ '*': '<p>shop <a href="more/">more</a>' });
    expect(pages()).toEqual(['/']);
    expect(site.log.length).toBeLessThan(10);
  });

  test.each<[string, (url: string, n: number) => string, number]>([
    ['a calendar in the path', (_, n) => `/cal/${2024 + Math.floor(n / 12)}/${(n % 12) + 1}/`, 110],
    ['a calendar in the query', (_, n) => `/events?month=${n}`, 110],
    ['a counter', (_, n) => `/list?from=${n}`, 260],
    ['a growing query', (url) => `${url}${url.includes('?') ? '&' : '?'}a=b`, 10],
    ['a repeating pair of folders', (url) => `${url}x/y/`, 10],
  ])('%s is bounded', async (_, next, most) => {
    let n = 0;
    const { site } = await crawl({
      '*': ({ url = '' }) => (/robots|404/.test(url) ? { status: 404 } : html(`entry ${++n}`, next(url, n))),
    });
    expect(site.log.length).toBeGreaterThan(3);
    expect(site.log.length).toBeLessThan(most);
  });

  test('a long chain of numbered pages is no trap', async () => {
    const chain = Array.from({ length: 300 }, (_, i) => [`/ch${i}.html`, html(`chapter ${i}`, `ch${i + 1}.html`)]);
    expect((await crawl(Object.fromEntries(chain), '/ch0.html')).pages()).toHaveLength(300);
  });

  test.each<[string, Route]>([
    ['is always the same', html('Nothing here')],
    ['names the path', ({ url }) => html(`Sorry, "${url}" was not found.`)],
    ['is redirected to', redirect('/error')],
  ])('an error page that %s is left out', async (_, missing) => {
    const { pages } = await crawl({
      '/robots.txt': { status: 404 },
      '/': html('home', '/real', '/lost', '/deep/lost.html'),
      '/real': html('Nothing here is false'),
      '/error': html('Nothing here'),
      '*': missing,
    });
    expect(pages()).toEqual(['/', '/real']);
  });
});

describe('robots.txt', () => {
  const rules = 'User-agent: *\nDisallow: /no\n';
  const pagesBehind = { '/': html('home', '/no', '/yes'), '/no': html('no'), '/yes': html('yes') };
  test.each<[string, Record<string, Route>]>([
    ['with a BOM', { '/robots.txt': plain(`\ufeff${rules}`) }],
    ['with Latin-1 in a comment', { '/robots.txt': plain(Buffer.from(`# caf\xe9\n${rules}`, 'latin1')) }],
    ['with CR line ends', { '/robots.txt': plain(rules.replaceAll('\n', '\r')) }],
    ['of any type', { '/robots.txt': plain(rules, 'application/octet-stream') }],
    ['behind redirects', { '/robots.txt': redirect('/r1'), '/r1': redirect('/r2'), '/r2': plain(rules) }],
    ['of more than 500 KiB', { '/robots.txt': plain(rules + '# padding\n'.repeat(100_000)) }],
  ])('%s holds', async (_, routes) => {
    const { site, pages, why } = await crawl({ ...pagesBehind, ...routes });
    expect([pages(), site.hits('/no'), site.hits('/robots.txt')]).toEqual([['/', '/yes'], 0, 1]);
    expect(why(site.url('/no'))?.reason).toMatch(/Disallow: \/no/);
  });

  test.each([401, 403, 404])('status %i allows everything', async (status) => {
    expect((await crawl({ ...pagesBehind, '/robots.txt': { status } })).pages()).toHaveLength(3);
  });

  test.each([500, 503])('status %i forbids everything until it passes', async (status) => {
    const { site, pages, why, clock } = await crawl({ ...pagesBehind, '/robots.txt': { status } });
    expect(asked(site)).toEqual([]);
    expect(why(site.url('/'))).toMatchObject({ state: 'failed', reason: expect.stringMatching(/robots.txt.*50/) });
    site.routes['/robots.txt'] = plain('');
    clock.skip(301_000);
    await until(() => pages().length === 3);
  });

  test('a long Crawl-delay is obeyed, and named', async () => {
    const { site, crawler, clock, pages } = await crawl({
      ...pagesBehind,
      '/robots.txt': plain('User-agent: *\nCrawl-delay: 900'),
    });
    expect(crawler.waits()).toMatchObject([{ host: site.host, reason: 'Crawl-delay: 900', failing: false }]);
    clock.skip(800_000);
    await until(() => !crawler.isBusy());
    expect(site.log).toHaveLength(1);
    clock.skip(101_000);
    await until(() => pages().length === 1 && !crawler.isBusy());
    expect(site.log).toHaveLength(2);
  });

  test('a short Crawl-delay spaces the requests', async () => {
    const { site } = await crawl({ ...pagesBehind, '/robots.txt': plain('User-agent: *\nCrawl-delay: 0.1') });
    expect(leastGap(site)).toBeGreaterThanOrEqual(98);
  });
});

describe('sitemaps and feeds', () => {
  const urlset = (origin: string, wrap = (url: string) => url.replace('&', '&amp;')) =>
    `<urlset>${['/one', '/two?a=1&b=2'].map((path) => `<url><loc>${wrap(origin + path)}</loc></url>`).join('')}</urlset>`;
  test.each<[string, string, (origin: string) => string | Uint8Array]>([
    ['with CDATA', '/map.xml', (origin) => urlset(origin, (url) => `<![CDATA[${url}]]>`)],
    ['named .gz but plain', '/map.xml.gz', urlset],
    ['gzipped but not so named', '/map.xml', (origin) => gzipSync(urlset(origin))],
    ['with a bare &', '/map.xml', (origin) => urlset(origin, (url) => url)],
    ['of text', '/map.txt', (origin) => `${origin}/one\r\n${origin}/two?a=1&b=2\r\n`],
    ['behind an index', '/index.xml', (o) => `<sitemapindex><sitemap><loc>${o}/inner</loc></sitemap></sitemapindex>`],
  ])('a sitemap %s gives all its URLs', async (_, path, body) => {
    const origin = (request: { headers: { host?: string } }) => `http://${request.headers.host}`;
    const { pages } = await crawl({
      '/robots.txt': (request) => plain(`Sitemap: ${origin(request)}${path}`),
      [path]: (request) => plain(body(origin(request)), 'application/octet-stream'),
      '/inner': (request) => plain(urlset(origin(request)), 'text/xml'),
      '/': html('home'),
      '/one': html('one'),
      '/two?a=1&b=2': html('two'),
    });
    expect(pages()).toEqual(['/', '/one', '/two?a=1&b=2']);
  });

  test('a feed that a page announces adds its entries', async () => {
    const { pages } = await crawl({
      '/': `<link rel=alternate type="application/atom+xml" href="/feed">${html('home')}`,
      '/feed': plain(
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/post"/></entry></feed>',
        'application/atom+xml',
      ),
      '/post': html('post'),
    });
    expect(pages()).toEqual(['/', '/post']);
  });
});

describe('failing servers', () => {
  test.each<[number, () => string]>([
    [429, () => '2'],
    [503, () => new Date(Date.now() + 3000).toUTCString()],
  ])('after %i with Retry-After, the host gets nothing until then', async (status, value) => {
    let first = true;
    const { site, pages } = await crawl({
      '/': html('home', '/a', '/b'),
      '/a': () => (first && !(first = false) ? { status, headers: { 'retry-after': value() } } : html('a')),
      '/b': html('b'),
    });
    const at = site.log.findIndex((entry) => entry.status === status);
    expect(site.log[at + 1].start - site.log[at].end!).toBeGreaterThanOrEqual(1990);
    expect(pages()).toEqual(['/', '/a', '/b']);
  });

  test('a dripping host times out, and holds no other back', async () => {
    const dripping = await serve({
      '/': (_, response) => {
        response.writeHead(200, { 'content-type': 'text/html' });
        const timer = setInterval(() => response.write('x'), 100);
        response.on('close', () => clearInterval(timer));
      },
    });
    const paths = Array.from({ length: 20 }, (_, i) => `/p${i}`);
    const quick = await serve({ '/': html('home', ...paths), ...Object.fromEntries(paths.map((p) => [p, html(p)])) });
    const fetcher = createFetcher({ version: '0', allowNet: ['127.0.0.0/8'], timeoutMs: 1500 });
    const { begin, finish, pages, why } = await startCrawler({}, { fetcher });
    const job = await begin([dripping.url('/'), quick.url('/')]);
    await until(() => pages().length === 21);
    expect(why(dripping.url('/'))?.state).toBe('queued');
    await finish(job);
    expect(why(dripping.url('/'))).toMatchObject({
      state: 'failed',
      reason: expect.stringMatching(/time|within|second/),
    });
  });

  const whole = gzipSync(html(Array.from({ length: 2000 }, (_, i) => `word${i}`).join(' ')));
  test.each<[string, Route]>([
    ['half a gzip stream', { headers: { 'content-encoding': 'gzip' }, body: whole.subarray(0, whole.length / 2) }],
    [
      'a body shorter than its length',
      (_, response) => {
        response.writeHead(200, { 'content-type': 'text/html', 'content-length': 500 });
        response.write('<p>cut', () => response.destroy());
      },
    ],
    ['status 500', { status: 500 }],
  ])('%s is tried again, and the stored version stays', async (_, broken) => {
    const { site, crawl: again, results } = await crawl({ '/': html('good') });
    site.routes['/'] = broken;
    expect(await again([site.url('/')], { round: 2, pass: 2 })).toMatchObject({ failed: 1 });
    expect(site.hits('/')).toBe(4);
    expect(results).toMatchObject([{ kind: 'page', page: { title: 'good' } }]);
  });
});
