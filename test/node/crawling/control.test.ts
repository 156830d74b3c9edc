import { expect, test } from 'vitest';
import type { CrawlRequest } from '../../../node/crawling/contract.js';
import { FORWARD_URLS, JobRecord, JobState, Signed } from '../../../protocol/mod.js';
import { skippingClock } from '../../crawl/crawler/harness.js';
import { page, urls } from '../../support/corpus.js';
import { html, plain, redirect, repeats } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { contents, crawl, finished, serve, shared, tree, until } from './support.js';

test('a typed seed on a non-public address is crawled privately, on that origin alone', async () => {
  const [site, neighbour] = await Promise.all([serve(tree('intranet', 3)), serve(tree('neighbour', 2))]);
  site.routes['/p2'] = html('links out', neighbour.url('/'), '/away');
  site.routes['/away'] = redirect(neighbour.url('/p1'));
  site.routes['/start'] = redirect(neighbour.url('/'));
  const node = await startTestNode({ fetcher: { allowNet: [] } });
  const job = await crawl(node, { seeds: [site.url('/'), site.url('/start')], scope: 'web' });
  expect(job).toMatchObject({ sharing: 'private', pages: 3 });
  expect(job.seeds[1]).toMatchObject({ state: 'failed', reason: expect.stringMatching(/redirects to .*refused/) });
  expect([neighbour.log, await shared(node), node.crawling.status().hostCount]).toEqual([[], {}, 0]);
  expect((await contents(node.own))[site.url('/p1')]).toBe('intranet 1');
});

test('each seed that failed gives its reason', async () => {
  const site = await serve({
    '/robots.txt': plain('User-agent: *\nDisallow: /no'),
    '/good': html('good'),
    '/loop': redirect('/pool'),
    '/pool': redirect('/loop'),
    '/app': '<div id=app></div><script src=app.js></script>',
  });
  const down = await serve({ '*': (request) => void request.destroy() });
  const seeds = [...['/good', '/missing', '/no', '/loop', '/app'].map((path) => site.url(path)), down.url('/')];
  const job = await crawl(await startTestNode(), { seeds, depth: 0 });
  const reasons = [/404/, /robots.txt forbids/, /never end/, /needs scripts/, /robots.txt could not be fetched/];
  expect(job.seeds).toMatchObject([
    { state: 'fetched' },
    ...reasons.map((reason) => ({ state: 'failed', reason: expect.stringMatching(reason) })),
  ]);
});

test('a paused job survives a restart, the same command resumes it, and once more rechecks it', async () => {
  const site = await serve(tree('site', 15));
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const body = site.routes['/p1'] as string;
  site.routes['/p1'] = () => held.then(() => ({ headers: { etag: '"x"' }, body }));
  const request = { seeds: [site.url('/')] };
  let node = await startTestNode();
  const { id } = await node.crawling.crawl(request);
  await until(() => site.hits('/p1') === 1);
  expect((await node.crawling.control(id, 'pause')).state).toBe('paused');
  release();
  await settle(node);
  node = await node.restart();
  await settle(node);
  expect([site.log.at(-1)?.path, node.crawling.status().waiting]).toEqual(['/p1', expect.stringMatching(/paused/)]);

  expect(await crawl(node, request)).toMatchObject({ id, pages: 15 });
  expect(repeats(site)).toEqual([]);
  site.routes['/p14'] = html('edited');
  expect(await crawl(node, request)).toMatchObject({ id, pages: 15 });
  expect(site.log.findLast(({ path }) => path === '/p1')?.headers['if-none-match']).toBe('"x"');
  expect((await shared(node))[site.url('/p14')]).toBe('edited');

  expect(await node.crawling.remove({ job: id })).toMatchObject({ deleted: 15 });
  expect(node.blocklist.hides(site.url('/p3'))).toBe(true);
  await settle(node);
  expect(await shared(node)).toEqual({});
  await crawl(node, request);
  expect([Object.keys(await shared(node)).length, node.blocklist.hides(site.url('/p3'))]).toEqual([15, false]);
});

test('removing a site takes back the aliases that were imported with it', async () => {
  const node = await startTestNode();
  const [url, target] = ['http://site.test/old', 'http://site.test/new'];
  const outcomes = await node.publisher.publish(
    [
      { kind: 'page', page: page(target, 'moved'), imported: true },
      { kind: 'alias', url, target, imported: true },
    ],
    'shared',
  );
  await Promise.all(outcomes);
  await settle(node);
  expect(Object.keys(await shared(node))).toHaveLength(2);
  expect(await node.crawling.remove({ site: 'site.test' })).toMatchObject({ deleted: 1, hidden: 0 });
  await settle(node);
  expect(await shared(node)).toEqual({});
});

test('a full disk pauses the crawl and is named, and the crawl resumes by itself', async () => {
  const site = await serve(tree('site', 3));
  let used = 100;
  const disk = async () => ({ used, free: Infinity });
  const node = await startTestNode({ maxDiskBytes: 100, world: (world) => ({ ...world, disk }) });
  const { id } = await node.crawling.crawl({ seeds: [site.url('/')] });
  await until(async () => (await node.crawling.job(id)).waiting !== undefined);
  expect([node.crawling.status().waiting, site.log]).toEqual([expect.stringMatching(/disk quota/), []]);
  expect((await node.crawling.why(site.url('/'))).reason).toMatch(/disk quota/);
  used = 0;
  expect((await finished(node, id)).pages).toBe(3);
});

test('status and why name the limit that has left URLs queued', async () => {
  const site = await serve(tree('site', 3));
  const node = await startTestNode();
  expect(await crawl(node, { seeds: [site.url('/')], maxPages: 1 })).toMatchObject({ pages: 1, queued: 2 });
  expect(node.crawling.status().waiting).toMatch(/--max-pages/);
  expect((await node.crawling.why(site.url('/p1'))).reason).toMatch(/limit of 1 page/);
});

test('a running node refreshes its pages by itself', async () => {
  const site = await serve({ '/': html('home', '/edited', '/deleted', '/down'), '/edited': html('old') });
  site.routes['/deleted'] = html('deleted');
  site.routes['/down'] = html('down');
  const clock = skippingClock();
  const node = await startTestNode({ world: (world) => ({ ...world, clock }) });
  await crawl(node, { seeds: [site.url('/')] });
  Object.assign(site.routes, { '/edited': html('new'), '/deleted': { status: 410 }, '/down': { status: 403 } });
  clock.skip(61 * 86_400_000);
  await until(() => ['/edited', '/deleted', '/down'].every((path) => site.hits(path) === 2));
  await settle(node);
  const found = await Promise.all(['old', 'new', 'deleted', 'down'].map((word) => urls(node, `intitle:${word}`)));
  expect(found).toEqual([[], [site.url('/edited')], [], [site.url('/down')]]);
  expect((await node.crawling.why(site.url('/down'))).reason).toMatch(/last check failed: status 403; next check at/);
});

test('status names a long Crawl-delay', async () => {
  const site = await serve({ '/robots.txt': plain('User-agent: *\nCrawl-delay: 900') });
  const node = await startTestNode();
  const job = await crawl(node, { seeds: [site.url('/')] });
  for (const waiting of [job.waiting, node.crawling.status().waiting]) expect(waiting).toMatch(/Crawl-delay: 900/);
});

test('a bad request is refused with its cause', async () => {
  const { crawling } = await startTestNode();
  const seeds = ['http://127.0.0.1:1/'];
  const cases: [CrawlRequest, RegExp][] = [
    [{ seeds: [] }, /from 1 to/],
    [{ seeds: ['ftp://127.0.0.1/'] }, /not an http/],
    [{ seeds, depth: -1 }, /depth/],
    [{ seeds, maxPages: 0.5 }, /most pages/],
    [{ seeds, keep: ['p >>> ['] }, /not a CSS selector/],
    [{ seeds: Array.from({ length: 2001 }, (_, i) => `${seeds[0]}${i}/`) }, /depth of 0/],
  ];
  for (const [request, message] of cases) {
    await expect(crawling.crawl(request)).rejects.toMatchObject({
      code: 'bad-request',
      message: expect.stringMatching(message),
    });
  }
  expect(await crawling.jobs()).toEqual([]);
});

test('a job with a wrong signature is not crawled', async () => {
  const site = await serve(tree('site', 1));
  const [a, b] = await startSwarm(2);
  const payload = JobRecord.encode({ key: 'k', version: 1, round: 1, pass: 1, state: JobState.running, scope: 'web' });
  const job = Signed.encode({ ...a.swarm.recordSigner.sign('job', payload), signer: b.swarm.self });
  const entries = [{ url: site.url('/'), depth: 0, drift: 0, hops: 0, passed: 0 }];
  await expect(a.swarm.rpc.call(b.swarm.self, FORWARD_URLS, { job, entries })).rejects.toMatchObject({
    code: 'forbidden',
  });
  expect([await b.crawling.jobs(), site.log]).toEqual([[], []]);
});

test.each(['private', 'shared'] as const)(
  'a lone node deletes a %s page that its crawler has no history of',
  async (scope) => {
    const node = await startTestNode();
    const writes = ['a', 'b', 'c/d'].map((path) => ({
      kind: 'page' as const,
      page: page(`http://site.test/${path}`, path),
    }));
    await Promise.all(await node.publisher.publish(writes, scope));
    expect(await node.crawling.remove({ urls: ['http://site.test/a'] })).toMatchObject({ deleted: 1, hidden: 0 });
    expect(await node.crawling.remove({ site: 'site.test/c/' })).toMatchObject({ deleted: 1, hidden: 0 });
    await settle(node);
    expect(Object.keys(await contents(node.shared, node.own))).toEqual(['http://site.test/b']);
  },
);
