import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import type { CrawlRequest } from '../../../node/crawling/contract.js';
import { noOpenssl, selfSigned } from '../../support/certificate.js';
import { html, plain, redirect, type Route } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { crawl, finished, serve, tree, until } from './support.js';

async function serveTls() {
  const { key, cert } = selfSigned();
  const server = createServer({ key, cert }, (_, response) => response.end(html('sealed'))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, cert };
}

test('each kind of seed that gives nothing fails its job, with a cause and advice', async () => {
  const cases: [Record<string, Route>, string, RegExp][] = [
    [{ '/robots.txt': plain('User-agent: *\nDisallow: /') }, 'robots', /robots\.txt forbids.*site's owner/],
    [{ '*': { status: 403 } }, 'forbidden', /refuses this crawler.*site's owner/],
    [{ '*': { status: 401 } }, 'unauthorized', /wants a password.*--credentials/],
    [{}, 'not-found', /no such page.*check the address/],
    [{ '/': redirect('/moved') }, 'not-found', /redirects to \S+\/moved: the site has no such page/],
    [{ '*': { status: 503 } }, 'server-error', /fault of its own.*later/],
    [{ '/': '<div id="app"></div><script src="a.js"></script>' }, 'needs-scripts', /scripts.*--render/],
  ];
  const node = await startTestNode();
  await Promise.all(
    cases.map(async ([routes, reason, words]) => {
      const site = await serve(routes);
      const job = await crawl(node, { seeds: [site.url('/')] });
      expect(job).toMatchObject({ state: 'finished', pages: 0, failure: { reason, url: site.url('/') } });
      expect(`${job.failure?.cause}; ${job.failure?.advice}`).toMatch(words);
    }),
  );
});

test('a closed port is one failure and no fetch, on every member, and fails no job that has other pages', async () => {
  const [closed, open] = await Promise.all([serve({}), serve({ '/': html('open') })]);
  // The nodes start first, or one of them might be given the port.
  const nodes = await startSwarm(2);
  await closed.close();
  closed.close = async () => {};
  const { id } = await crawl(nodes[0], { seeds: [closed.url('/')] });
  for (const node of nodes) {
    expect(await node.crawling.job(id)).toMatchObject({
      fetched: 0,
      failed: 1,
      queued: 0,
      failure: { reason: 'closed-port', cause: expect.stringContaining('nothing listens on that port') },
      account: [{ reason: 'closed-port', count: 1, example: closed.url('/') }],
    });
  }
  const mixed = await crawl(nodes[0], { seeds: [closed.url('/'), open.url('/')] });
  expect(mixed).toMatchObject({ pages: 1, failure: undefined });
  expect(mixed.seeds[0]).toMatchObject({ state: 'failed', advice: expect.stringContaining('check the port') });
});

test('a name that does not resolve fails its job', async () => {
  const lookup = () => Promise.reject(Object.assign(new Error('no such name'), { code: 'ENOTFOUND' }));
  const node = await startTestNode({ fetcher: { lookup } });
  const { failure } = await crawl(node, { seeds: ['nowhere.invalid/docs'] });
  expect(failure).toMatchObject({ reason: 'unknown-host', advice: expect.stringContaining('spelling') });
});

test.each([0, 50])('a server that never answers is blamed, with a delay of %i ms', async (crawlDelayMs) => {
  const site = await serve({ '*': () => {} });
  const node = await startTestNode({ crawlDelayMs, fetcher: { timeoutMs: 300 } });
  const job = await crawl(node, { seeds: [site.url('/')] });
  expect(job.failure).toMatchObject({ reason: 'no-answer', cause: expect.stringContaining('the site did not answer') });
  expect(job.waiting).not.toContain('delay between requests');
  expect(site.log).toHaveLength(1);
});

test('https on a plain port suggests http, which is then crawled at once', async () => {
  const site = await serve(tree('hazel', 7));
  const node = await startTestNode({ crawlDelayMs: 5 });
  const wrong = await crawl(node, { seeds: [`https://${site.host}/`] });
  expect(wrong.failure?.advice).toContain(`crawl ${site.url('/')}`);
  expect(await crawl(node, { seeds: [site.url('/')] })).toMatchObject({ pages: 7, queued: 0, waiting: undefined });
  expect((await node.crawling.job(wrong.id)).failure?.reason).toBe('handshake');
});

test.each([false, true])('a job with a limit does not inherit the wrong scheme (private: %s)', async (isPrivate) => {
  const site = await serve(tree('hazel', 7));
  const node = await startTestNode();
  expect((await crawl(node, { seeds: [`https://${site.host}/`] })).failure?.reason).toBe('handshake');
  const job = await crawl(node, { seeds: [site.url('/')], maxPages: 3, private: isPrivate });
  expect(job).toMatchObject({ pages: 3, failure: undefined });
});

test('a handshake that times out after the right scheme was given does not hold that up', async () => {
  const site = await serve(tree('hazel', 3));
  let fail: (() => void) | undefined;
  const node = await startTestNode({
    world: (world) => ({
      ...world,
      fetcher: {
        resolve: (url) => world.fetcher.resolve(url),
        close: () => world.fetcher.close(),
        fetch: async (request) => {
          const outcome = await world.fetcher.fetch(request);
          if (outcome.kind !== 'failed') return outcome;
          if (!fail) await new Promise<void>((resolve) => (fail = resolve));
          return { ...outcome, reason: 'connecting timed out' };
        },
      },
    }),
  });
  await node.crawling.crawl({ seeds: [`https://${site.host}/`] });
  await until(() => fail !== undefined);
  const { id } = await node.crawling.crawl({ seeds: [site.url('/')] });
  await until(async () => (await node.crawling.job(id)).queued > 0);
  fail?.();
  expect(await finished(node, id)).toMatchObject({ pages: 3, failure: undefined });
});

test('the right scheme is crawled while the job with the wrong one still runs', async () => {
  const site = await serve(tree('hazel', 7));
  const node = await startTestNode({ crawlDelayMs: 5 });
  const wrong = await node.crawling.crawl({ seeds: [`https://${site.host}/`] });
  expect(await crawl(node, { seeds: [site.url('/')] })).toMatchObject({ pages: 7, queued: 0 });
  expect((await finished(node, wrong.id)).failure?.reason).toBe('handshake');
});

test.skipIf(noOpenssl)('http on a TLS port suggests https, which is then crawled at once', async () => {
  const { host, cert } = await serveTls();
  const node = await startTestNode({ fetcher: { ca: cert } });
  expect((await crawl(node, { seeds: [`http://${host}/`] })).failure?.advice).toContain(`crawl https://${host}/`);
  expect(await crawl(node, { seeds: [`https://${host}/`] })).toMatchObject({ pages: 1, queued: 0 });
});

test.skipIf(noOpenssl)('a certificate that is not trusted names the flag', async () => {
  const { host } = await serveTls();
  const { failure } = await crawl(await startTestNode(), { seeds: [`https://${host}/`] });
  expect(failure).toMatchObject({ reason: 'certificate', advice: expect.stringContaining('--ca-file') });
});

test('a new job after a failure is crawled at once, and the failed one is no longer failed when run again', async () => {
  const site = await serve({ '*': { status: 503 } });
  const node = await startTestNode();
  expect((await crawl(node, { seeds: [site.url('/')] })).failure).toBeDefined();
  Object.assign(site.routes, tree('hazel', 3), { '*': { status: 404 } });
  expect(await crawl(node, { seeds: [site.url('/')], scope: 'host' })).toMatchObject({ pages: 3, queued: 0 });
  expect(await crawl(node, { seeds: [site.url('/')] })).toMatchObject({ pages: 3, failure: undefined });
});

test('the swarm settles while a failed job tries its host again', async () => {
  const site = await serve({ '*': () => {} });
  const first = await startTestNode({ fetcher: { timeoutMs: 200 } });
  expect((await crawl(first, { seeds: [site.url('/')] })).failure).toBeDefined();
  const later = 10 * 60_000;
  const node = await first.restart({
    fetcher: { timeoutMs: 600_000 },
    world: (world) => ({ ...world, clock: { ...world.clock, now: () => world.clock.now() + later } }),
  });
  await until(() => site.log.length === 2);
  await settle(node);
  expect(site.log[1].end).toBeUndefined();
});

test('a job does not inherit the failure of an earlier one because a third job overlaps both', async () => {
  const [slow, site] = await Promise.all([serve({ '*': () => {} }), serve({ '*': { status: 401 } })]);
  const node = await startTestNode();
  await node.crawling.crawl({ seeds: [slow.url('/')] });
  const ended = async (request: CrawlRequest) => {
    const { id } = await node.crawling.crawl({ ...request, private: true });
    await until(async () => (await node.crawling.job(id)).state === 'finished');
    return node.crawling.job(id);
  };
  expect((await ended({ seeds: [site.url('/')] })).failure?.reason).toBe('unauthorized');
  site.routes['/'] = ({ headers }) => (headers.authorization ? html('opened') : { status: 401 });
  expect(await ended({ seeds: [`ann:plum@${site.host}`] })).toMatchObject({ pages: 1 });
});
