import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import type { Client } from '../../../node/mod.js';
import { site } from '../../e2e/harness.js';
import { jsonLines, serveApi } from '../../support/api.js';
import { copyOf, MANUAL } from '../../support/copies.js';
import { html, plain, redirect } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { hashBody } from '../../../protocol/mod.js';
import { bookmarkFile, response } from '../import/support.js';

const exported = (client: Client, swarm = false) => text(Readable.from(client.download('/export', { swarm })));
const linesOf = (file: string) =>
  file
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const urlsOf = (file: string): string[] =>
  linesOf(file)
    .map(({ url }) => url)
    .sort((a, b) => (a < b ? -1 : 1));

test('a fresh node that imports an export gives the same answers, and the same export', async () => {
  const web = await site({
    '/': '<title>Home</title><h2>walnut</h2><a href=/old>juglans</a> <a href=/copy>walnut</a> <a href=/notes.txt rel=nofollow>notes</a> <a href=/quiet>more</a> <a href=/de>Baum</a><img src=/w.png alt="a walnut">',
    '/old': redirect('/tree'),
    '/tree': html('a walnut tree', '/'),
    '/copy': html('a walnut tree', '/'),
    '/notes.txt': {
      body: 'walnut notes',
      headers: { 'content-type': 'text/plain', 'last-modified': 'Fri, 01 Mar 2024 12:00:00 GMT' },
    },
    '/quiet':
      '<meta name=robots content="nosnippet,noarchive"><meta name=description content=hushed><title>Quiet</title><p>walnut',
    '/de': '<html lang=de><title>Bäume</title><p>Die Bäume und der walnut\u009b',
    '/robots.txt': plain(''),
  });
  const first = await startTestNode();
  const source = await serveApi(first);
  await source.client.crawl({ seeds: [web.url('/')] });
  await source.load(jsonLines([{ url: 'https://example.org/diary', text: 'walnut diary', private: true }]));
  const file = await exported(source.client);
  expect(file).not.toContain('\u009b');
  expect(linesOf(file)).toContainEqual({ url: web.url('/old'), aliasOf: web.url('/tree') });

  const copy = await serveApi(await startTestNode());
  expect(await copy.load(file)).toMatchObject({ shared: 5, private: 1, aliases: 2, refused: 0 });
  expect(await exported(copy.client)).toBe(file);
  const queries = ['walnut', 'juglans', 'filetype:txt walnut', 'after:2023 walnut', 'lang:de Baum', 'quiet', 'diary'];
  for (const request of [...queries.map((query) => ({ query })), { query: 'walnut', view: 'images' as const }]) {
    const { results } = await source.client.search(request);
    expect(results, request.query).not.toEqual([]);
    expect((await copy.client.search(request)).results).toEqual(results);
  }
  expect((await copy.client.withoutToken().search({ query: 'diary' })).results).toEqual([]);
  await expect(copy.client.get('/page', { url: web.url('/quiet') })).rejects.toMatchObject({ code: 'not-found' });
});

test("a page's structure, rest, dates and snippet rules come out as they went in", async () => {
  const { sections: _, ...manual } = copyOf(MANUAL);
  const line = {
    ...manual,
    unquotable: [{ start: 7, end: 11 }],
    rest: 'Home\nNice 🔥',
    date: '2022-01-02T03:04:05.006Z',
    published: '2021-04-05T00:00:00.000Z',
    modified: '2022-01-02T03:04:05.006Z',
    maxSnippet: 0,
    extractor: 1,
  };
  const { client, load } = await serveApi(await startTestNode());
  expect(await load(jsonLines([line]))).toMatchObject({ shared: 1, refused: 0 });
  expect(linesOf(await exported(client))).toMatchObject([line]);
});

test('an export of the swarm holds each page once, and says so if it is partial', async () => {
  const nodes = await startSwarm(3, { shape: { replicas: 2 } });
  const [here, there] = await Promise.all(nodes.slice(0, 2).map(serveApi));
  const urls = Array.from({ length: 60 }, (_, i) => `https://host${i + 10}.example/`);
  await there.load(
    jsonLines([
      ...urls.map((url) => ({ url, text: 'walnut' })),
      { url: 'https://example.org/', text: 'theirs', private: true },
    ]),
  );
  await here.client.block([new URL(urls.pop()!).host]);
  // The block hands a partition to the others, and another of these pages is in it.
  await settle(nodes[0]);
  const own = urlsOf(await exported(here.client));
  expect(own.length).toBeLessThan(urls.length);
  expect(urlsOf(await exported(here.client, true))).toEqual(urls);
  await nodes[2].stop();
  expect(urlsOf(await exported(here.client, true))).toEqual(urls);

  await nodes[1].stop();
  let partial = '';
  const reading = async () => {
    for await (const chunk of here.client.download('/export', { swarm: true })) partial += chunk.toString();
  };
  await expect(reading()).rejects.toMatchObject({ code: 'no-replica', message: expect.stringMatching(/partial/) });
  expect(urlsOf(partial)).toEqual(own);
  // A client that reads no trailers must not take the part for the whole.
  const answer = fetch(`${here.url}/api/v1/export?swarm=true`, { headers: { authorization: 'Bearer secret' } });
  await expect(answer.then((sent) => sent.text())).rejects.toThrow(/terminated|fetch failed/);
});

test('archives and bookmarks are shared only when published, and passwords never', async () => {
  const node = await startTestNode();
  const { client, load } = await serveApi(node);
  const web = await site({ '/a': html('alder', '/unmarked'), '/b': html('birch') });
  const shared = async () => linesOf(await exported(client)).filter((line) => !line.private);
  const archive = Buffer.concat([
    response('https://example.org/', html('walnut')),
    response('https://me:hunter2@example.org/wiki', html('wiki')),
  ]);
  expect(await load(archive)).toMatchObject({ shared: 0, private: 2 });
  expect(await load(bookmarkFile(web.url('/a')))).toMatchObject({ jobs: [expect.any(String)] });
  expect((await client.search({ query: 'alder' })).results).toMatchObject([{ private: true }]);
  expect(web.hits('/unmarked')).toBe(0);
  expect(await shared()).toEqual([]);

  await load(archive, { publish: true });
  await load(bookmarkFile(web.url('/b')), { publish: true });
  const secret = 'https://me:hunter2@example.org/x';
  await load(
    jsonLines([
      { url: 'https://example.org/links', text: 'pear', links: [secret], images: [{ url: secret }] },
      { url: 'https://example.org/alias', aliasOf: secret },
    ]),
  );
  await settle(node);
  expect(urlsOf(jsonLines(await shared()))).toEqual([
    web.url('/b'),
    'https://example.org/',
    'https://example.org/links',
  ]);
  expect(JSON.stringify(await shared())).not.toContain('hunter2');
});

test('a page that cannot be read is not left out in silence', async () => {
  const garbage = { content: Uint8Array.of(255, 255), links: Uint8Array.of(255) };
  const node = await startTestNode();
  const { client } = await serveApi(node);
  const unreadable = { ...garbage, url: 'https://example.org/', title: '', hash: hashBody(garbage) };
  await Promise.all(await node.publisher.publish([{ kind: 'page', page: unreadable }], 'shared'));
  await expect(exported(client)).rejects.toMatchObject({ code: 'damaged-store' });
});
