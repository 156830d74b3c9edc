import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fuseLists } from '../../../node/sources/fusion.js';
import { AS_OPERATOR, serveApi } from '../../support/api.js';
import { page, publish } from '../../support/corpus.js';
import { html, plain, redirect, type Route } from '../../support/site.js';
import { settle, startTestNode, type TestNodeOptions } from '../../support/swarm.js';
import { description, results, serve, serveEngine } from './support.js';

const OWN = 'http://own.test/elm';
const ELM = { url: 'http://far.test/elm', title: 'Elm', snippet: 'An elm' };

async function nodeWithSource(options: TestNodeOptions = {}) {
  const node = await startTestNode(options);
  await publish(node, [page(OWN, 'An elm', { title: 'Elm' })]);
  await settle(node);
  const [api, engine] = [await serveApi(node), await serveEngine(results(ELM))];
  await api.client.post('/sources', { url: engine.origin, name: 'far' });
  engine.log.length = 0;
  const ask = (query = 'elm', wait = 10_000) => api.client.search({ query, sources: true, wait });
  return { node, engine, ask, ...api };
}

test('a query goes out only when its user asks, and only to the sources that are offered to that user', async () => {
  const { node, engine, client, url, ask } = await nodeWithSource();
  const text = async (path: string, init?: RequestInit) => (await fetch(url + path, init)).text();
  await client.search({ query: 'elm' });
  await client.get('/suggest', { q: 'el' });
  expect(await text('/?q=elm', AS_OPERATOR)).toContain('role="switch"');
  expect(await text('/?q=elm&sources=on')).not.toContain('role="switch"');
  await expect(client.withoutToken().search({ query: 'elm', sources: true })).rejects.toThrow(/offers visitors no/);
  await expect(ask('a '.repeat(20_000))).rejects.toMatchObject({ code: 'query-limit' });
  expect(engine.log).toEqual([]);

  await client.post('/sources', { url: engine.origin, public: true });
  engine.log.length = 0;
  await text('/?q=elm&sources=on', { headers: { 'sec-fetch-site': 'cross-site' } });
  expect(engine.log).toEqual([]);
  const visitor = await client.withoutToken().search({ query: 'elm', sources: true, wait: 10_000 });
  expect(visitor.results.map((result) => result.url)).toEqual([OWN, ELM.url]);
  await client.search({ query: 'elm', sources: true, offset: 1, wait: 10_000 });
  await client.search({ query: 'elm', sources: true, offset: 2 });
  expect(engine.log.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);

  await client.block(['far.test']);
  expect((await ask()).results.map((result) => result.url)).toEqual([OWN]);
  expect((await node.restart()).metasearch.sources.all()).toMatchObject([{ name: 'far', public: true }]);
});

test('a source that hangs is named, holds up no result, and is heard when it does answer', async () => {
  const { engine, url, ask } = await nodeWithSource();
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  engine.routes['*'] = () => released.then(() => results(ELM));
  expect(await ask('elm', 0)).toMatchObject({ results: [{ url: OWN }], sources: [{ name: 'far', state: 'slow' }] });
  expect(await (await fetch(`${url}/?q=elm&sources=on`, AS_OPERATOR)).text()).toMatch(/Waiting for far[^]*own\.test/);
  const crowd = await Promise.all(Array.from({ length: 9 }, (_, i) => ask(`elm ${i}`, 0)));
  expect(crowd.filter(({ sources }) => sources?.[0].state === 'failed')).toHaveLength(2);
  release();
  expect((await ask()).results).toHaveLength(2);
  expect(engine.hits('/api/v1/search?q=elm&limit=50')).toBe(1);
});

test('a source that is broken or sends too much is named, and the own results stand', async () => {
  const { engine, ask } = await nodeWithSource();
  const bystander = await serve({});
  let sent = 0;
  function* gigabyte() {
    for (; sent < 1024; sent++) yield Buffer.alloc(1024 * 1024, ' ');
  }
  const faults: [Route, RegExp][] = [
    [(_, response) => void Readable.from(gigabyte(), { objectMode: false }).pipe(response), /2 M/],
    [{ headers: { 'content-encoding': 'gzip' }, body: gzipSync(Buffer.alloc(20_000_000)) }, /2 M/],
    [{ status: 500 }, /status 500/],
    ['<script>alert(1)</script>', /no list of results/],
    [plain('['.repeat(1_000_000)), /no list of results/],
    [(request) => void request.socket.destroy(), /closed|reset/],
    [redirect(bystander.url('/?q=elm')), /another host/],
    [redirect('/again'), /redirects more/],
  ];
  for (const [route, reason] of faults) {
    engine.routes['*'] = route;
    const sources = [{ name: 'far', state: 'failed', reason: expect.stringMatching(reason) }];
    expect(await ask()).toMatchObject({ results: [{ url: OWN }], sources });
  }
  expect(sent).toBeLessThan(100);
  expect(bystander.log).toEqual([]);
});

test('what a source sends stays text', async () => {
  const { engine, url, ask } = await nodeWithSource();
  const markup = '"><script>alert(1)</script>\x1b[2J\u202e';
  engine.routes['*'] = results(
    { url: 'javascript:alert(1)' },
    { url: 'http://user:password@far.test/' },
    { url: `http://far.test/${markup}`, title: markup, snippet: `elm ${markup.repeat(10_000)}` },
  );
  const [, foreign, ...others] = (await ask()).results;
  expect(others).toEqual([]);
  expect(foreign.title).toBe('"><script>alert(1)</script> [2J');
  expect(foreign.snippet.length).toBeLessThanOrEqual(300);
  const shown = await (await fetch(`${url}/?q=elm&sources=on&continued`, AS_OPERATOR)).text();
  expect(shown).toContain('&lt;script&gt;alert(1)');
  expect(shown).not.toMatch(/<script>|javascript:/);
});

test('a source cannot send the node to a private address, or its password elsewhere', async () => {
  const node = await startTestNode({ fetcher: { allowNet: [] } });
  const { sources } = node.metasearch;
  const inner = await serve({ '*': html('Router') });
  const template = `<Url type="application/rss+xml" template="${inner.origin}/?q={searchTerms}"/>`;
  const outer = await serve({ '/d.xml': description(template), '/moved': redirect(inner.origin) });
  for (const path of ['/d.xml', '/moved'])
    await expect(sources.add({ url: outer.url(path) })).rejects.toThrow(/not public/);

  const engine = await serveEngine();
  await sources.add({ url: `http://me:hunter2@${engine.host}/` });
  expect(engine.log.at(-1)?.headers.authorization).toMatch(/^Basic /);
  expect(JSON.stringify(sources.all())).not.toMatch(/hunter2|Basic/);
  await expect(node.crawling.crawl(node.metasearch.jobFor(inner.url('/')))).rejects.toMatchObject({
    code: 'not-public',
  });
  expect(inner.log).toEqual([]);
  expect(await node.crawling.crawl(node.metasearch.jobFor(engine.url('/')))).toMatchObject({ sharing: 'private' });
});

test('a list with nothing on the subject falls behind, and overlap alone lifts no page', () => {
  const list = (name: string, snippet: string, ...paths: string[]) => ({
    name,
    results: paths.map((path) => ({ url: `http://a.test/${path}`, title: '', snippet, highlights: [], score: 0 })),
  });
  const order = (...lists: ReturnType<typeof list>[]) => fuseLists(lists, 'elm tree').map(({ url }) => url.at(-1));
  expect(order(list('x', 'a tree', 'a', 'b'), list('y', 'elm trees', 'c', 'd'))).toEqual(['c', 'd', 'a', 'b']);
  expect(order(list('x', 'elm', 'a', 'b', 'e'), list('y', 'elm', 'c', 'd', 'e', 'c'))).toEqual([
    'a',
    'c',
    'b',
    'd',
    'e',
  ]);
});

test("a source's results do not make a preferred language hide the swarm's", async () => {
  const { engine, url, ask } = await nodeWithSource();
  await ask();
  const headers = { ...AS_OPERATOR.headers, cookie: 'rookery-language=ja' };
  const shown = await (await fetch(`${url}/?q=elm&sources=on&continued&live`, { headers })).text();
  expect(shown).toMatch(/Nothing matches in Japanese[^]*own\.test[^]*far\.test/);
  expect(engine.log.map(({ path }) => path)).toEqual(['/api/v1/search?q=elm&limit=50']);
});
