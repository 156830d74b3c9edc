import { expect, test } from 'vitest';
import { URLS_PER_PAGE } from '../../../crawl/mod.js';
import type { JobStatus } from '../../../node/crawling/contract.js';
import type { World } from '../../../node/runtime/world.js';
import { jobAccountView } from '../../../node/web/job-account-view.js';
import { html, plain, type Route } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { contents, crawl, ownerOf, serve, shared, tapped, tree } from './support.js';

function counts({ account }: JobStatus) {
  return Object.fromEntries(account.map(({ reason, count }) => [reason, count]));
}

test("a job's account is summed over the swarm, is the same on every member, and survives a restart", async () => {
  const nodes = await startSwarm(2);
  const sites: Awaited<ReturnType<typeof serve>>[] = [];
  for (const node of nodes) {
    const routes = (): Record<string, Route> => ({
      '/robots.txt': plain('User-agent: *\nDisallow: /docs/staff'),
      '/docs/': html(`front ${sites.length}`, 'staff', 'gone', 'lost', '/blog/'),
    });
    let site = await serve(routes());
    while (ownerOf(nodes, site.host) !== node) site = await serve(routes());
    sites.push(site);
  }
  const job = await crawl(nodes[0], { seeds: sites.map((site) => site.url('/docs/')) });
  expect(job).toMatchObject({ pages: 2, failure: undefined, limit: undefined });
  expect(counts(job)).toEqual({ 'not-found': 4, scope: 2, robots: 2 });
  expect(job.account[1]).toMatchObject({ flag: '--scope host', example: expect.stringMatching(/\/blog\/$/) });
  expect((await nodes[1].crawling.job(job.id)).account).toEqual(job.account);
  for (const node of nodes) expect((await (await node.restart()).crawling.job(job.id)).account).toEqual(job.account);
});

test('a password in the address opens the whole site privately, and is shown and sent nowhere', async () => {
  const [open, wiki] = await Promise.all([serve({ '/': html('open', '/lost') }), serve({})]);
  const pages: Record<string, string> = {
    '/': html('wiki', '/near', wiki.url('/absolute'), '/quince-gone', open.url('/')),
    '/near': html('near'),
    '/absolute': html('absolute'),
  };
  const authorization = `Basic ${btoa('ann:plum/stone')}`;
  wiki.routes['*'] = ({ headers, url = '' }) =>
    headers.authorization === authorization ? (pages[url] ?? { status: 404 }) : { status: 401 };
  const sent: string[] = [];
  const mine = await startTestNode({ world: tapped(sent) });
  const theirs = await startTestNode({ bootstrap: [mine.address] });
  await settle(mine);

  const seed = `http://ann:plum%2Fstone@${wiki.host}/`;
  const wrong = await crawl(mine, { seeds: [`http://ann:plumb@${wiki.host}/`] });
  expect(wrong.failure).toMatchObject({ reason: 'unauthorized', url: wiki.url('/') });
  const job = await crawl(mine, { seeds: [seed, open.url('/')] });
  expect(job).toMatchObject({ sharing: 'mixed', pages: 4 });
  expect(counts(job)['not-found']).toBe(2);
  expect(counts(await theirs.crawling.job(job.id))).toEqual({ 'not-found': 1 });
  expect(Object.keys(await contents(mine.own)).sort()).toEqual(
    ['/', '/absolute', '/near'].map((path) => wiki.url(path)),
  );
  expect(await shared(mine, theirs)).toEqual({ [open.url('/')]: 'open' });
  expect(open.log.filter(({ headers }) => headers.authorization)).toEqual([]);

  const why = await mine.crawling.why(`${seed}near`);
  expect(why).toMatchObject({ indexed: true, private: true });
  const unknown = await mine.crawling.why(`${seed}quince-unknown`);
  expect(await mine.crawling.remove({ urls: [`${seed}near`] })).toMatchObject({ deleted: 1 });
  expect(JSON.stringify([await mine.crawling.jobs(), why, unknown, mine.crawling.status()])).not.toMatch(/plum|Basic/);
  const secrets = new RegExp(`plum|quince|${authorization}|${wiki.host}`);
  expect(sent.filter((message) => secrets.test(message))).toEqual([]);

  pages['/near'] = html('changed');
  const restarted = await mine.restart();
  expect(await crawl(restarted, { seeds: [seed, open.url('/')] })).toMatchObject({ id: job.id, pages: 4 });
});

test('an address without a scheme is crawled, looked up and removed', async () => {
  const site = await serve(tree('hazel', 3));
  const node = await startTestNode();
  expect(await crawl(node, { seeds: [`${site.host}/`] })).toMatchObject({ pages: 3 });
  expect(await node.crawling.why(`${site.host}/p1`)).toMatchObject({ url: site.url('/p1'), indexed: true });
  expect(await node.crawling.remove({ urls: [`${site.host}/p1`] })).toMatchObject({ deleted: 1 });
});

test('an address without a scheme finds the page that is stored by the less likely one', async () => {
  const site = await serve({ '/': html('hazel') });
  const proxy = (world: World): World => {
    const { fetcher } = world;
    const local = (url: string) => url.replace('http://plain.example', site.origin);
    return {
      ...world,
      fetcher: {
        fetch: (request) => fetcher.fetch({ ...request, url: local(request.url) }),
        resolve: () => fetcher.resolve(site.url('/')),
        close: () => fetcher.close(),
      },
    };
  };
  const node = await startTestNode({ world: proxy });
  await crawl(node, { seeds: ['http://plain.example/'] });
  expect(await node.crawling.why('plain.example')).toMatchObject({ url: 'http://plain.example/', indexed: true });
  expect(await node.crawling.remove({ urls: ['plain.example'] })).toMatchObject({ deleted: 1 });
});

test('a job that reaches its limit of pages names it', async () => {
  const site = await serve(tree('hazel', 40));
  const node = await startTestNode();
  const job = await crawl(node, { seeds: [site.url('/')], maxPages: 5 });
  expect(job).toMatchObject({ pages: 5, limit: 'the job stopped at its limit of 5 pages (--max-pages)' });
  expect(job.account).toMatchObject([
    { reason: 'max-pages', count: job.queued, flag: '--max-pages', example: expect.stringContaining(site.host) },
  ]);
  const whole = await crawl(node, { seeds: [site.url('/')], maxPages: 40 });
  expect(whole).toMatchObject({ pages: 40, limit: undefined, account: [] });
});

test('a swarm stops within a multiple of the limit when no URL gives a page', async () => {
  const site = await serve({ '*': { status: 410 } });
  site.routes['/map.txt'] = plain(Array.from({ length: 2000 }, (_, i) => site.url(`/entry-${i}`)).join('\n'));
  site.routes['/robots.txt'] = plain(`Sitemap: ${site.url('/map.txt')}`);
  site.routes['/'] = html('front');
  const [node] = await startSwarm(2);
  const job = await crawl(node, { seeds: [site.url('/')], maxPages: 5 });
  expect(job).toMatchObject({ state: 'finished', pages: 1, limit: expect.stringContaining('few URLs gave a page') });
  expect(site.log.length).toBeLessThanOrEqual(5 * URLS_PER_PAGE + 2);
});

test("a site's words in an account stay text on the operator's page", async () => {
  const site = await serve({
    '/': html('front', '/odd?a=1&lt=2'),
  });
  const node = await startTestNode();
  const job = await crawl(node, { seeds: [site.url('/')] });
  job.account.push({ reason: 'other', count: 1, label: 'other', example: 'http://a/<img>', detail: '"><img>' });
  const markup = String(await jobAccountView(job));
  expect(markup).toContain('/odd?a=1&amp;lt=2');
  expect(markup).not.toContain('<img');
});
