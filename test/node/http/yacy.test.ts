import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { load } from 'cheerio/slim';
import { expect, test } from 'vitest';
import { file } from '../../e2e/harness.js';
import { AS_OPERATOR, jsonLines, serveApi } from '../../support/api.js';
import { startTestNode } from '../../support/swarm.js';

/** Debian's python3-searx is installed for this interpreter, which need not be the first in PATH. */
const PYTHON = '/usr/bin/python3';
const run = promisify(execFile);
type Item = Record<'title' | 'link' | 'description' | 'pubDate' | 'guid', string> & { ranking: number };
type Answer = { channels: { items: Item[] }[] };

const MARKUP = '"]]><script>alert(1)</script> &amp; \x1b[2J\x00\uffff\r\nend';
const TREES = ['alder', 'birch', 'cedar', 'elm', 'fir', 'hazel', 'larch'];
const PAGES = [
  ...TREES.map((tree, i) => ({
    url: `https://${tree}.example/`,
    title: tree,
    text: `${'walnut '.repeat(i + 1)}${tree}`,
    language: 'en',
  })),
  {
    url: 'https://baum.example/',
    text: 'walnut Nussbaum',
    language: 'de',
    date: '2024-03-01',
    images: [{ url: '/nuss.png', alt: 'Nussbaum' }],
  },
  { url: 'https://odd.example/?a=1&b=<2>', title: MARKUP, text: `quince ${MARKUP}` },
  { url: 'https://example.org/diary', text: 'confidential', private: true },
];

async function serve(pages: object[] = PAGES) {
  const api = await serveApi(await startTestNode());
  await api.load(jsonLines(pages));
  const channel = async (query: string, init?: RequestInit) =>
    ((await (await fetch(`${api.url}/yacysearch.json?${query}`, init)).json()) as Answer).channels[0];
  const links = async (query: string, init?: RequestInit) => (await channel(query, init)).items.map(({ link }) => link);
  const ranked = (await api.client.search({ query: 'walnut' })).results.map(({ url }) => url);
  expect(ranked).toHaveLength(8);
  return { ...api, channel, links, ranked };
}

test("searx's own YaCy engine gets the node's results", async ({ skip }) => {
  const lookUp = 'import importlib.util, sys; sys.exit(importlib.util.find_spec("searx") is None)';
  await run(PYTHON, ['-c', lookUp]).catch(() => skip('python3-searx is not installed'));
  // Unlike SearXNG, which succeeded it, searx cannot read a result that has no date.
  const { url, ranked } = await serve(PAGES.map((page) => ({ date: '2020-01-01', ...page })));
  const searches = [
    { query: 'walnut' },
    { query: 'walnut', pageno: 2 },
    { query: 'walnut', language: 'de-AT' },
    // For a category that it does not know, searx sends contentdom=0.
    { query: 'walnut', category: 'science' },
    { query: 'nussbaum', category: 'images' },
    { query: 'walnut', category: 'videos' },
    { query: 'quince' },
  ];
  const script = fileURLToPath(new URL('searx-client.py', import.meta.url));
  // searx loads only with a settings file, of which an engine needs next to nothing.
  const settings = await file('{general: {}, server: {}, outgoing: {request_timeout: 3}, ui: {static_path: ""}}');
  const env = { ...process.env, SEARX_SETTINGS_PATH: settings };
  const { stdout } = await run(PYTHON, [script, url, JSON.stringify(searches)], { env });
  const [first, second, german, science, images, videos, odd] = JSON.parse(stdout);
  expect([...first, ...second].map((result) => result.url)).toEqual(ranked);
  expect(german).toMatchObject([{ content: 'walnut Nussbaum', publishedDate: '2024-03-01 00:00:00+00:00' }]);
  expect(science).toEqual(first);
  expect(images).toMatchObject([{ url: 'https://baum.example/', img_src: 'https://baum.example/nuss.png' }]);
  expect(videos).toEqual([]);
  expect(odd[0].content).toContain('<script>alert(1)</script> &amp;');
});

test('paging, limits and languages, and the order that Open WebUI sorts into', async () => {
  const { url, channel, links, ranked } = await serve();
  const page = await channel('query=walnut&contentdom=text&resource=global&maximumRecords=5000&nav=none');
  expect(page).toMatchObject({ totalResults: '8', startIndex: '0', itemsPerPage: '100' });
  expect(
    page.items
      .toReversed()
      .sort((a, b) => b.ranking - a.ranking)
      .map(({ link }) => link),
  ).toEqual(ranked);
  expect(await links('query=walnut&startRecord=6&resource=local&lr=')).toEqual(ranked.slice(6));
  for (const query of ['', 'query=', 'query=walnut&startRecord=99999', 'query=walnut&maximumRecords=0']) {
    expect(await links(query)).toEqual([]);
  }
  for (const query of ['walnut', 'OR walnut', 'walnut OR', 'alder OR walnut', '"walnut', 'walnut absent']) {
    expect(await links(`lr=lang_de&query=${query}`), query).toEqual(['https://baum.example/']);
  }
  expect(await links('lr=lang_en&query=walnut lang:de')).toEqual(['https://baum.example/']);
  const refused = await fetch(`${url}/yacysearch.json?query=walnut&startRecord=-1`);
  expect([refused.status, await refused.json()]).toMatchObject([400, { error: { code: 'bad-request' } }]);

  const suggest = async (query: string, init?: RequestInit) =>
    (await fetch(`${url}/suggest.json?${query}`, init)).json();
  expect([await suggest('query=waln'), await suggest('q=waln')]).toEqual([
    ['waln', ['walnut']],
    ['waln', ['walnut']],
  ]);
  expect([await links('query=confidential'), await suggest('q=confid')]).toEqual([[], ['confid', []]]);
  expect(await links('query=confidential', AS_OPERATOR)).toEqual(['https://example.org/diary']);
  expect(await suggest('q=confid', AS_OPERATOR)).toEqual(['confid', ['confidential']]);
});

test('a page of unknown language is shown in every language, and an undated one has no date', async () => {
  const { channel, links, load } = await serve();
  const unknown = 'https://numbers.example/';
  await load(
    jsonLines([
      { url: unknown, text: '4711 0815' },
      { url: 'https://en.example/', text: '4711', language: 'en' },
    ]),
  );
  expect(await links('lr=lang_de&query=4711')).toEqual([unknown]);
  expect((await links('lr=lang_en&query=4711')).sort()).toEqual(['https://en.example/', unknown]);
  expect(await links('query=4711 lang:und')).toEqual([unknown]);
  expect((await channel('query=0815')).items[0]).not.toHaveProperty('pubDate');
  expect((await channel('query=nussbaum')).items[0].pubDate).toBe('Fri, 01 Mar 2024 00:00:00 GMT');
});

test('markup and control characters stay text in RSS and JSON', async () => {
  const { url, channel } = await serve();
  const query = `query=${encodeURIComponent(`quince ${MARKUP}`)}`;
  const response = await fetch(`${url}/yacysearch.rss?${query}`);
  const rss = await response.text();
  expect(response.headers.get('content-type')).toBe('application/rss+xml; charset=utf-8');
  expect(rss.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\uffff]|\]\]>|&(?!amp;|lt;|gt;|quot;)/u);
  const $ = load(rss, { xml: true });
  const [item] = (await channel(query)).items;
  expect($('script')).toHaveLength(0);
  expect(
    $('item')
      .children()
      .toArray()
      .map((child) => $(child).text()),
  ).toEqual([item.title, item.link, item.description, item.guid]);
  expect(item.title).toContain('<script>alert(1)</script> &amp;');
  expect(item.description).toMatch(/^<b>quince<\/b>/);
  expect(item.description.replace(/<\/?b>/g, '')).not.toMatch(/[<>]/);
});

test('the descriptions name what was excluded, and the words that a page lacks', async () => {
  const { channel } = await serve();
  expect(await channel('query=elm+tree+-birch')).toMatchObject({
    description: expect.stringContaining('Excluded: birch. To search for one instead, leave out its minus sign.'),
    items: [{ description: expect.stringMatching(/<b>elm<\/b> \(Lacks: tree\)$/) }],
  });
});
