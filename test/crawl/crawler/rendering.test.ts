import { afterAll, expect, test } from 'vitest';
import type { CrawlerWorld, CrawlSettings } from '../../../crawl/crawler/model/ports.js';
import { createFetcher, createRenderer, type Renderer } from '../../../crawl/mod.js';
import { app, BROWSER, json, renderTest, script } from '../../support/apps.js';
import { html, leastGap, plain, redirect, repeats } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';

const browser = createRenderer({ version: '1', executable: BROWSER });
afterAll(() => browser.close());

const DAY_MS = 86_400_000;
const RENDER = { render: true };
const SHOW_DATA = app(`show(await fetch('/data').then((r) => r.json()).catch(() => 'Something went wrong, sorry'))`);

async function startRendering(settings: Partial<CrawlSettings> = {}, world: Partial<CrawlerWorld> = {}) {
  const rendered: string[] = [];
  const renderer: Renderer = {
    fault: () => browser.fault(),
    render: (request) => (rendered.push(new URL(request.url).pathname), browser.render(request)),
    close: async () => {},
  };
  const policy = { refusal: () => undefined, pauseReason: () => undefined, countRequest() {}, mayRender: () => true };
  return { ...(await startCrawler(settings, { renderer, policy, ...world })), rendered };
}

renderTest('an app with many scripts is crawled politely, and each script is fetched once', async () => {
  const chunks = Array.from({ length: 30 }, (_, i) => `/chunk-${i}.js`);
  const shell = app(`
    await Promise.all(${JSON.stringify(chunks)}.map((path) => import(path)));
    await fetch('/closed/data').catch(() => {});
    const views = { '/': 'Welcome <a href=/two>two</a> <a href=/old>old</a> <a href=/plain>plain</a>', '/two': 'Second view', '/new': 'Moved view' };
    if (location.pathname === '/old') location.href = '/new';
    else show(views[location.pathname] ?? 'No such view');`);
  const site = await serve({
    ...Object.fromEntries(chunks.map((path) => [path, script('')])),
    '/robots.txt': plain('User-agent: *\nDisallow: /closed/'),
    '/plain': `${html('Plain page', '/typo')}`,
    '*': shell,
  });
  const { crawl, pages, aliases, rendered, why } = await startRendering({ delayMs: 20 });
  await crawl([site.url('/')], RENDER);
  expect(pages()).toEqual(['/', '/new', '/plain', '/two']);
  expect(aliases()).toEqual({ '/old': '/new' });
  expect(JSON.stringify(why(site.url('/typo')))).toContain('soft 404');
  expect(rendered).not.toContain('/plain');
  expect(repeats(site)).toEqual([]);
  expect(site.hits('/closed/data')).toBe(0);
  expect(leastGap(site)).toBeGreaterThanOrEqual(19);
  expect(site.log.filter(({ headers }) => headers['user-agent'] !== 'rookery/0.0.0' || headers.referer)).toEqual([]);
});

renderTest('a refresh renders again, and keeps the page while its data fails or another job fetches it', async () => {
  const site = await serve({
    '/': ({ headers }) => (headers['if-none-match'] ? { status: 304 } : { headers: { etag: '"1"' }, body: SHOW_DATA }),
    '/data': json('First edition'),
  });
  const { crawl, page, clock, why } = await startRendering();
  const url = site.url('/');
  await crawl([url], RENDER);
  site.routes['/data'] = json('Second edition');
  clock.skip(2 * DAY_MS);
  await until(() => page(url)?.text === 'Second edition');
  site.routes['/data'] = { status: 500 };
  clock.skip(1000);
  await crawl([url], { id: 'b' });
  expect(page(url)?.text).toBe('Second edition');
  expect(JSON.stringify(why(url))).toContain('/data (status 500)');
});

renderTest("credentials and a script's headers go to the page's origin, and a public page gets neither", async () => {
  const open = { 'access-control-allow-origin': '*' };
  const other = await serve({ '/hop': redirect('/data', 302, open), '/data': json('Abroad', open) });
  const intranet = await serve({ '/data': json('Home', open) });
  const ask = (url: string) =>
    `await fetch('${url}', { headers: { 'x-key': 'k', accept: 'a/b' } }).then((r) => r.json(), () => 'Refused')`;
  intranet.routes['/'] = {
    headers: { 'set-cookie': 'id=7' },
    body: app(`show(${ask('/data')} + ${ask(other.url('/hop'))})`),
  };
  other.routes['/'] = app(`show(${ask(intranet.url('/data'))})`);
  const credentials = { [intranet.origin]: 'Bearer quokka' };
  const fetcher = createFetcher({ version: '0', allowNet: ['127.0.0.1/32'], credentials });
  const { crawl, page } = await startRendering({}, { fetcher });
  await crawl([intranet.url('/'), other.url('/')], { ...RENDER, private: true, typed: [intranet.origin] });
  expect([page(intranet.url('/'))?.text, page(other.url('/'))?.text]).toEqual(['HomeAbroad', 'Refused']);
  expect(intranet.log.filter(({ path }) => path === '/data').map(({ headers }) => headers)).toMatchObject([
    { authorization: 'Bearer quokka', 'x-key': 'k', cookie: 'id=7', accept: 'a/b' },
  ]);
  expect(other.log.filter(({ headers }) => headers.authorization ?? headers['x-key'])).toEqual([]);
});

renderTest('a page that stays empty says what it could not have', async () => {
  const site = await serve({
    '/robots.txt': plain('User-agent: *\nDisallow: /js/'),
    '/': app(`fetch('/graphql', { method: 'POST' }).catch(() => {}); await import('/js/main.js');`),
  });
  const { crawl, pages, why } = await startRendering();
  await crawl([site.url('/')], RENDER);
  expect(pages()).toEqual([]);
  expect(JSON.stringify(why(site.url('/')))).toMatch(/main\.js \(robots\.txt forbids it.*POST http.*graphql/);
  expect(site.log.map(({ path }) => path)).toEqual(['/robots.txt', '/']);
});

test('nothing is rendered without the flag, without leave, for a page marked noindex, or for a challenge', async () => {
  const site = await serve({ '/': SHOW_DATA, '/hidden': { headers: { 'x-robots-tag': 'noindex' }, body: SHOW_DATA } });
  site.routes['/tagged'] = `<meta name="robots" content="noindex">${SHOW_DATA}`;
  site.routes['/challenge'] =
    '<title>Just a moment...</title><script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script>';
  const willing = await startRendering();
  await willing.crawl([site.url('/')]);
  await willing.crawl(
    ['/hidden', '/tagged', '/challenge'].map((path) => site.url(path)),
    { id: 'b', ...RENDER },
  );
  expect(JSON.stringify(willing.why(site.url('/')))).toContain('needs scripts');
  expect(JSON.stringify(willing.why(site.url('/tagged')))).toContain('marked noindex');
  expect(JSON.stringify(willing.why(site.url('/challenge')))).toContain('a wall');
  const policy = { refusal: () => undefined, pauseReason: () => undefined, countRequest() {}, mayRender: () => false };
  const unwilling = await startRendering({}, { policy });
  await unwilling.crawl([site.url('/')], RENDER);
  expect(JSON.stringify(unwilling.why(site.url('/')))).toContain('renders only for itself');
  expect([...willing.rendered, ...unwilling.rendered]).toEqual([]);
});
