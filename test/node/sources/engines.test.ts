import { expect, test } from 'vitest';
import type { Node } from '../../../node/assembly/node.js';
import { jsonLines, serveApi } from '../../support/api.js';
import { json } from '../../support/apps.js';
import { plain, redirect } from '../../support/site.js';
import { startSwarm, startTestNode } from '../../support/swarm.js';
import { hasSearx, startSearx } from './searx.js';
import { description, serve } from './support.js';

const ask = (node: Node, query: string) =>
  node.metasearch.search({ query, sources: true, private: true, wait: 10_000 });

test('a real searx and a second swarm are fused with the own results', async ({ skip }) => {
  if (!(await hasSearx())) skip('python3-searx is not installed');
  const [own, other, upstream] = await Promise.all([
    startTestNode().then(serveApi),
    startSwarm(2, { shape: { layout: 'ifg' } }).then(([, second]) => serveApi(second)),
    startTestNode().then(serveApi),
  ]);
  const everywhere = { title: 'Walnut', text: 'The walnut tree.' };
  await own.load(jsonLines([{ url: 'https://trees.example/walnut/', ...everywhere }]));
  await other.load(
    jsonLines([
      { url: 'http://www.trees.example/walnut/index.html', ...everywhere },
      { url: 'https://oil.example/', text: 'Oil is pressed from the kernel of a ripe walnut.' },
      { url: 'https://diary.example/', text: 'My secret walnut.', private: true },
    ]),
  );
  await upstream.load(
    jsonLines([
      // searx reads these pages through YaCy's API, and unlike SearXNG it needs a date for each.
      { url: 'https://trees.example/walnut', ...everywhere, date: '2020-01-01' },
      { url: 'https://cake.example/', title: 'Cake', text: 'Bake a cake with coffee and walnut.', date: '2024-03-01' },
    ]),
  );
  const added = [
    await own.client.post('/sources', { url: await startSearx(upstream.url) }),
    await own.client.post('/sources', { url: other.url, name: 'friends' }),
  ];
  expect(added).toMatchObject([{ kind: 'searxng', name: 'village-search' }, { kind: 'rookery' }]);

  const { results, sources } = await own.client.search({ query: 'walnut', sources: true, wait: 10_000 });
  expect(sources).toMatchObject([{ state: 'answered' }, { state: 'answered' }]);
  expect(results[0].url).toBe('https://trees.example/walnut/');
  expect(Object.fromEntries(results.map(({ url, from }) => [url, from?.map(({ source }) => source)]))).toEqual({
    'https://trees.example/walnut/': ['swarm', 'friends', 'village-search'],
    'https://oil.example/': ['friends'],
    'https://cake.example/': ['village-search'],
  });
  expect(results.find(({ title }) => title === 'Cake')).toMatchObject({
    snippet: 'Bake a cake with coffee and walnut.',
    highlights: [[28, 34]],
    date: '2024-03-01T00:00:00.000Z',
  });
});

test('a MediaWiki is found from one of its articles, and its titles become its own URLs', async () => {
  const node = await startTestNode();
  const hit = { ns: 0, title: "Rook's nest/Q&A: 100%", snippet: 'a <span class="searchmatch">rook</span> &amp; crow' };
  const wiki = await serve({
    '/wiki/Main_Page': '<head><link rel="EditURI" href="/core/api.php?action=rsd"/></head>',
    '/core/api.php?action=query&meta=siteinfo&format=json': json({
      query: { general: { sitename: 'Bird Wiki', server: '//birds.example', articlepath: '/wiki/$1' } },
    }),
    '*': ({ url = '' }) => {
      if (!url.startsWith('/core/api.php')) return { status: 404 };
      return json(url.endsWith('=refused') ? { error: { code: 'x', info: 'No.' } } : { query: { search: [hit] } });
    },
  });
  const added = await node.metasearch.sources.add({ url: wiki.url('/wiki/Main_Page') });
  expect(added).toMatchObject({ kind: 'mediawiki', name: 'bird-wiki' });
  const { results, sources } = await ask(node, '~rook & lang:en intitle:nest site:birds.example');
  expect(wiki.log.at(-1)?.path).toMatch(/&srsearch=rook%20%26%20nest$/);
  expect(sources).toMatchObject([{ ignored: ['lang', 'intitle'] }]);
  expect(results).toMatchObject([
    { url: 'http://birds.example/wiki/Rook%27s_nest/Q%26A:_100%25', snippet: 'a rook & crow' },
  ]);
  expect((await ask(node, 'rook site:example.org')).results).toEqual([]);
  expect((await ask(node, 'rook -site:birds.example/wiki')).results).toEqual([]);
  expect((await ask(node, 'refused')).sources).toMatchObject([{ state: 'failed', reason: 'it says: No' }]);
  expect((await ask(node, 'related:https://a.example/')).sources).toMatchObject([{ state: 'skipped' }]);
});

test('a YaCy peer in a folder is read, and an item that is malformed loses no other', async () => {
  const node = await startTestNode();
  const item = {
    title: 'Elms',
    link: 'http://elm.example/',
    description: 'An <b>elm</b>',
    pubDate: 'Mon, 04 Mar 2024 10:00:00 +0000',
  };
  const peer = await serve({
    '*': ({ url = '' }) =>
      url.startsWith('/yacy/yacysearch.json?') ? json({ channels: [{ items: [null, item, {}] }] }) : { status: 404 },
  });
  expect(await node.metasearch.sources.add({ url: peer.url('/yacy') })).toMatchObject({ kind: 'yacy' });
  expect((await ask(node, 'elm')).results).toMatchObject([{ snippet: 'An elm', date: '2024-03-04T10:00:00.000Z' }]);
});

const RSS = `<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>All</title>
  <item><media:title>Other</media:title><title>Caf\xe9 &lt;T&gt;</title><link>/a</link>
    <description><![CDATA[<p>An&nbsp;elm</p><script>alert(1)</script><p>tree]]></description></item>
  <item><title>No link</title></item></channel></rss>`;
const ATOM = `\ufeff<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/b/">\r\n<entry>
  <link rel="edit" href="edit"/><link href="../a"/><title type="html">&lt;b>Café&lt;/b> &amp;lt;T&amp;gt;</title>
  <summary type="xhtml"><div><p>An elm</p><p>tree</p></div></summary></entry></feed>`;
const RDF = `<rdf:RDF><channel/><item><title>Café &lt;T></title><link>/a</link><description>An elm tree</description></item></rdf:RDF>`;

test.each([
  ['rss', Buffer.from(RSS, 'latin1')],
  ['rss', RDF],
  ['atom', ATOM],
])('an OpenSearch description that a page links to gives %s results', async (type, feed) => {
  const node = await startTestNode();
  const library = await serve({
    '/old': redirect('/'),
    '/': '<link rel="search" type="application/opensearchdescription+xml" href="d.xml">',
    '/d.xml': description(
      '<Url type="text/html" template="/html?q={searchTerms}"/>',
      `<Url type="application/${type}+xml" template="/keyed?q={searchTerms}&amp;k={x:key}"/>`,
      `<Url type="application/${type}+xml" indexOffset="0" template="/f/{searchTerms}?n={count}&amp;i={startIndex?}&amp;c={x:colour?}"/>`,
    ),
    '*': ({ url = '' }) => (url.startsWith('/f/') ? plain(feed, 'text/xml') : { status: 404 }),
  });
  const added = await node.metasearch.sources.add({ url: library.url('/old') });
  expect(added).toMatchObject({ kind: 'opensearch', name: 'parish-library' });
  const { results } = await ask(node, 'elm/$& é');
  expect(library.log.at(-1)?.path).toBe('/f/elm%2F%24%26%20%C3%A9?n=50&i=0&c=');
  expect(results).toMatchObject([{ url: library.url('/a'), title: 'Café <T>', snippet: 'An elm tree' }]);
});

test('an address that cannot be searched is refused with the cause', async () => {
  const { sources } = (await startTestNode()).metasearch;
  const plainSite = await serve({ '/': '<p>Hello' });
  await expect(sources.add({ url: plainSite.origin })).rejects.toThrow(/is no rookery node, SearXNG/);
  const closed = await serve({ '/config': json({ engines: [], instance_name: 'x' }), '*': { status: 403 } });
  await expect(sources.add({ url: closed.origin })).rejects.toThrow(/status 403; .* search\.formats/);
  await expect(sources.add({ url: closed.origin, name: 'swarm' })).rejects.toThrow(/name/);
  expect(sources.all()).toEqual([]);
});
