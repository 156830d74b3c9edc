// One daemon, with its reading threads, crawls a site of bad inputs and odd texts, and is asked as a user would ask.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Client, findNode } from '../../node/mod.js';
import { rookery, type RunningDaemon, startDaemon } from '../support/cli.js';
import { html, plain, type Route, type Site, startSite } from '../support/site.js';

const MIB = 2 ** 20;
const times = (count: number, item: (i: number) => string) => Array.from({ length: count }, (_, i) => item(i)).join('');
/** This belongs to a site outside the job's scope, so it is never fetched. */
const outside = (i: number) => `http://127.0.0.1:1/${i}`;
/** Gzip members may be joined, which makes a gigabyte cheaply. */
const bomb = Buffer.concat(Array<Buffer>(1024).fill(gzipSync(Buffer.alloc(MIB, ' '))));

const BAD: [path: string, route: Route, indexed: boolean, reason: RegExp][] = [
  ['/bomb', { headers: { 'content-encoding': 'gzip' }, body: bomb }, false, /larger than the limit of 10 MiB/],
  ['/sitemap-bomb.xml.gz', plain(bomb, 'application/gzip'), false, /larger than the limit of 50 MiB/],
  [
    '/endless',
    (_, response) => {
      const pour = () => response.write(Buffer.alloc(MIB, 'x'), (error) => error ?? pour());
      response.writeHead(200, { 'content-type': 'text/html' });
      pour();
    },
    false,
    /larger than the limit of 10 MiB/,
  ],
  ['/deep', `<title>deep</title>${'<div>'.repeat(100_000)}`, true, /nested/],
  ['/links', () => `<base href="${outside(0)}">many${times(1e6, (i) => `<a href=${i}>`)}`, false, /10 MiB/],
  ['/fewer-links', () => `<base href="${outside(0)}">many${times(1e5, (i) => `<a href=${i}>`)}`, true, /links/],
  ['/broken.pdf', plain('%PDF-1.4\n1 0 obj <</Type/Cat', 'application/pdf'), false, /PDF is broken/],
  [
    '/giant.xml',
    () => plain(`<urlset>${times(60_000, (i) => `<url><loc>${outside(i)}</loc></url>`)}</urlset>`, 'text/xml'),
    false,
    /sitemap or feed of 50000 URLs; .*first/,
  ],
  ['/app', '<div id=app></div><script src=app.js></script>', false, /needs scripts/],
];

const TEXTS: Record<string, Route> = {
  '/bom': plain('\ufeff<p>ёлка', 'text/html; charset=windows-1251'),
  '/late': `<!--${'x'.repeat(3000)}--><meta charset=utf-8><title>كتاب</title>`,
  '/bare': '<p>żółw',
  '/korean': { body: Buffer.from('<meta charset=EUC-KR><p>\xc7\xd1\xb1\xdb', 'latin1') },
  '/wiki/%C4%8Ca%C4%8Dak': html('morava'),
  '/list': '<dl><dt>pear</dt><dd>plum<br>fig</dd></dl><p><b>M</b>ango',
  '/script': '<p>cedar<script>if (a<b) show("</p>birch")</script>',
  '/nut': '<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript><p>walnut',
};

let site: Site;
let node: RunningDaemon;
let client: Client;
beforeAll(async () => {
  const routes = { ...Object.fromEntries(BAD.map(([path, route]) => [path, route])), ...TEXTS };
  site = await startSite({ ...routes, '/': html('home', ...Object.keys(routes).map(decodeURI)) });
  const data = await mkdtemp(join(tmpdir(), 'rookery-'));
  node = await startDaemon(data, ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0', '--contact', 'me@site.test']);
  expect(await rookery(['crawl', '--data', data, site.url('/')])).toMatchObject({ code: 0 });
  client = (await findNode(data))!.client;
}, 240_000);
afterAll(async () => {
  await Promise.all([node.stop(), site.close()]);
  await rm(node.data, { recursive: true });
});

test.each(BAD)('why names the limit that %s met', async (path, _, indexed, reason) => {
  expect(await client.why(site.url(path))).toMatchObject({ indexed, reason: expect.stringMatching(reason) });
  expect(site.hits(path)).toBe(1);
});

test.each([
  ...Object.entries({ ёлка: '/bom', كتاب: '/late', żółw: '/bare', 한글: '/korean', cedar: '/script', walnut: '/nut' }),
  ...['pear', 'plum', 'fig', 'mango'].map((word) => [word, '/list']),
  ['morava', '/wiki/%C4%8Ca%C4%8Dak'],
])('%s finds %s, and the link opens', async (query, path) => {
  const { results } = await client.search({ query });
  expect(results.map(({ url }) => url)).toEqual([site.url(path)]);
  expect((await fetch(results[0].url)).status).toBe(200);
});

// Without the quotes, a word that no page has is also tried as two.
test.each(['pearplum', 'ango', 'birch'])('%s finds nothing', async (query) => {
  expect((await client.search({ query })).results).toEqual([]);
});

test('the operator is named to the site, and can list what was fetched and is held', async () => {
  expect(site.log[0].headers['user-agent']).toMatch(/^rookery\/.* \(\+me@site\.test\)$/);
  const { stdout } = await rookery(['jobs', 'work', '--data', node.data]);
  expect(stdout).toMatch(new RegExp(`^${site.host} +this node +\\w+ +20 +[\\d,]+ +11 +0$`, 'm'));
  expect(stdout).toMatch(new RegExp(`^${site.host} +this node +11$`, 'm'));
});
