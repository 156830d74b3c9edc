import { gzipSync } from 'node:zlib';
import { Client, request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '../../../node/api/routes/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { parseSite } from '../../../node/http/site-access.js';
import type { SiteAnswer } from '../../../node/search/site-search.js';
import { jsonLines, serveApiAt } from '../../support/api.js';
import { startSwarm, startTestNode } from '../../support/swarm.js';
import { tinyRunner } from '../../support/tiny-model.js';
import { following, PATIENCE } from '../folders/support.js';

const SITE = 'https://docs.example.org';
const FROM_SITE = { origin: SITE };
const BOX = '/site-search/results';
const SEARCHES = [BOX, '/api/v1/search'];

function withSections(url: string, title: string, sections: string[][], more: object = {}) {
  let text = '';
  const blocks = sections.flatMap(([anchor, ...lines]) =>
    lines.map((line, i) => {
      const span = { start: text.length, end: (text += `${line}\n`).length - 1 };
      return i === 0 ? { kind: 'heading', level: 2, anchor, ...span } : { kind: 'paragraph', ...span };
    }),
  );
  return { url, title, text: text.trimEnd(), blocks, language: 'en', ...more };
}

const SECTIONS = [
  ['top', 'Pottery', 'This guide is for beginners.'],
  ['load', 'Loading', 'Stack the shelves of the kiln evenly.'],
  ['clay', 'Clay', 'Wedge it well, and be confident.'],
  ['fire', 'Firing the kiln', 'A kiln must warm slowly.'],
  ['cool', 'Cooling', 'Leave the kiln shut overnight.'],
  ['sell', 'Selling', 'Nobody asks which kiln it was, or how long the firing took, or what the weather was like.'],
];
const OWN = [
  withSections(`${SITE}/guide/pots`, 'Pottery', SECTIONS),
  { url: `${SITE}/glazes`, title: 'Glazes', text: 'Glazes melt in a kiln. Prune nothing.', language: 'en' },
];
/** None of these is a shared page of the site. Each has words that the site lacks, and links to it. */
const FOREIGN = [
  ...[
    'https://other.example/',
    'https://example.org/',
    'https://staff.docs.example.org/',
    `${SITE}:8443/`,
    'http://docs.example.org/plain',
  ].map((url) => ({ url })),
  { url: `${SITE}/diary`, private: true },
].map((page, i) => ({
  ...page,
  title: 'Secret',
  text: `kiln kilnsecret confidential secret ${'abcdef'[i].repeat(9)} ${i}`,
  language: 'en',
  links: [{ url: `${SITE}/glazes`, text: 'link' }],
}));

async function serve(node: Node, sites = [SITE], pages: object[] = [...OWN, ...FOREIGN]) {
  const api = await serveApiAt(node, '127.0.0.1:0', { sites: sites.map((site) => parseSite(site)!) });
  expect(await api.load(jsonLines(pages))).toMatchObject({ refused: 0 });
  const call = async (
    path: string,
    query: Record<string, string>,
    headers: Record<string, string> = FROM_SITE,
    method = 'GET',
  ) => {
    const response = await request(`${api.url}${path}`, { query, headers, method });
    const text = await response.body.text();
    const json = (text.startsWith('{') ? JSON.parse(text) : {}) as SiteAnswer & { suggestions: string[] };
    return { status: response.statusCode, allowed: response.headers['access-control-allow-origin'], text, json };
  };
  const urls = async (q: string, more = {}) => (await call(BOX, { q, ...more })).json.results.map(({ url }) => url);
  return { ...api, call, urls };
}

test.each([
  ['a lone node', async () => startTestNode()],
  ['a swarm that is split by term', async () => (await startSwarm(2, { shape: { layout: 'ifg', replicas: 1 } }))[0]],
])('on %s, no query shows or counts anything but the shared pages of the site', async (_, start) => {
  const { call, urls, client } = await serve(await start());
  expect((await client.search({ query: 'kiln' })).total).toBe(OWN.length + FOREIGN.length);
  const headers = { ...FROM_SITE, authorization: 'Bearer secret' };
  const options = {
    sources: 'true',
    explain: 'true',
    verify: 'true',
    private: 'true',
    site: 'https://other.example',
    from: 'https://other.example/',
  };
  const totals: Record<string, number> = {
    kiln: 2,
    'kil*': 2,
    'kiln OR site:other.example': 2,
    'kiln) OR (secret': 2,
    'kiln sort:date': 2,
    'site:example.org': 2,
    'site:other.example OR -site:docs.example.org OR glazes': 1,
    'kiln -site:docs.example.org': 0,
    'kiln site:staff.docs.example.org': 0,
    'site:docs.example.org:8443': 0,
    'link:https://docs.example.org/glazes': 0,
    'related:https://other.example/': 0,
    'https://other.example/': 0,
    'other.example': 0,
    [`${SITE}/diary`]: 0,
    secret: 0,
    secrt: 0,
    'kilnsec*': 0,
    kilnsecre: 0,
    '': 0,
  };
  for (const path of SEARCHES) {
    for (const [q, total] of Object.entries(totals)) {
      const { status, allowed, json } = await call(path, { q, ...options }, headers);
      const { query: _query, excluded: _excluded, ...told } = json;
      expect({ q, status, allowed, total: json.total }).toEqual({ q, status: 200, allowed: SITE, total });
      expect(JSON.stringify(told), q).not.toMatch(/secret|diary|other\.|staff|8443|explain|sources|cost|notice/i);
    }
  }
  for (const view of ['hubs', 'authorities', 'topics', 'images']) {
    expect(await call('/api/v1/search', { q: 'kiln', view })).toMatchObject({ status: 400, allowed: SITE });
  }

  // `confidential` has the stem of the site's `confident`, and is on more pages.
  for (const [q, suggestions] of Object.entries({ 'be confid': ['be confident'], kil: ['kiln'], sec: [] })) {
    expect((await call('/api/v1/suggest', { q }, headers)).json).toEqual({ suggestions });
  }
  expect((await call(BOX, { q: 'shelfes overnihgt' })).json.suggestion).toBe('shelves overnight');
  expect((await call(BOX, { q: 'confidentail ' })).text).not.toContain('confidential');

  const [pots] = (await call(BOX, { q: 'kiln ' })).json.results.filter(({ further }) => further);
  expect([pots, ...pots.further!].map(({ section }) => section?.url.split('#')[1])).toEqual(['fire', 'cool', 'load']);
  expect(await urls('overni')).toEqual([OWN[0].url]);
  expect(await urls('overni ')).toEqual([]);
});

test("a search by meaning, beside the operator's files, finds only the site's shared pages", async () => {
  const { models } = await tinyRunner(['embedder', 'cross-encoder']);
  const { node, folder } = await following(
    { 'secret.md': `# Secret\n\nrepair car doctor carsecret [secret](${SITE}/garage)` },
    { world: (world) => ({ ...world, models }) },
  );
  const own = { url: `${SITE}/garage`, text: 'repair car storm' };
  const others = FOREIGN.map((page, i) => ({ ...page, text: `${i % 2 ? 'doctor' : 'repair car'} ${i}`, title: '' }));
  const { call } = await serve(node, [SITE], [own, ...others]);
  const embedded = async () => (await node.searcher.search({ query: 'physician', private: true })).meaning?.embedded;
  await expect.poll(embedded, PATIENCE).toEqual({ done: others.length + 2, total: others.length + 2 });
  expect((await node.searcher.search({ query: 'physician', private: true })).total).toBeGreaterThan(1);

  const file = `${folder}/secret.md`;
  const nothing = [
    'physician',
    'secret',
    'carsec*',
    file,
    `file://${file}`,
    `related:file://${file}`,
    `doctor site:${folder}`,
  ];
  for (const path of SEARCHES) {
    for (const q of ['mend automobile', ...nothing]) {
      const { query: _, ...told } = (await call(path, { q }, { ...FROM_SITE, authorization: 'Bearer secret' })).json;
      const urls = nothing.includes(q) ? [] : [own.url];
      expect([q, told.total, told.results.map(({ url }) => url)]).toEqual([q, urls.length, urls]);
      expect(JSON.stringify(told), q).not.toMatch(/secret|embedded|shelf/i);
    }
  }
  expect((await call('/api/v1/suggest', { q: 'cars' })).json).toEqual({ suggestions: [] });
});

test('all else stays shut to the site, and all to other origins, behind a proxy too', async () => {
  const { call } = await serve(await startTestNode());
  const paths = [
    ...ROUTES.map(({ method, path }) => [method, `/api/v1${path}`]),
    ...['/', '/copy', '/operator', '/metrics', '/yacysearch.json', '/suggest.json', BOX].map((path) => ['GET', path]),
    ['POST', '/api/v1/search'],
    ['OPTIONS', '/api/v1/search'],
  ];
  const answering = async (headers: Record<string, string>, from = `${SITE}/guide/`) => {
    const open = [];
    for (const [method, path] of paths) {
      const { status, allowed } = await call(
        path,
        { q: 'kiln', from },
        { ...headers, authorization: 'Bearer secret' },
        method,
      );
      if (status !== 403 || allowed !== undefined) open.push(path);
    }
    return open;
  };
  const allowed = ['/api/v1/search', '/api/v1/suggest', BOX];
  expect(await answering(FROM_SITE)).toEqual(allowed);
  expect(await answering({ ...FROM_SITE, host: 'search.example.org' })).toEqual(allowed);
  // A proxy serves the node under the site's own name.
  expect(await answering({ host: 'docs.example.org' })).toEqual([BOX]);
  expect(await answering({ host: 'docs.example.org' }, 'https://other.example/')).toEqual([]);
  expect(await answering({ host: 'rebound.example' })).toEqual([]);
  for (const origin of [
    'https://other.example',
    'null',
    'http://docs.example.org',
    `${SITE}:8443`,
    'https://staff.docs.example.org',
    `${SITE}.evil.example`,
  ]) {
    expect(await answering({ origin }), origin).toEqual([]);
  }
  // A proxy that rewrites Host and drops Origin gets no more than the site would.
  expect((await call(BOX, { q: 'kiln', from: SITE }, { authorization: 'Bearer secret' })).json.total).toBe(2);

  const script = await call('/site-search/search.js', {}, { host: 'search.example.org' });
  expect(script).toMatchObject({ status: 200, text: expect.stringContaining('dialog::backdrop') });
  expect(gzipSync(script.text).length).toBeLessThan(20_000);
});

test('no path that a proxy may take for one under /site-search/ leads out of it', async () => {
  const { url } = await serveApiAt(await startTestNode(), '127.0.0.1:0', { sites: [new URL(SITE)] });
  const client = new Client(url);
  onTestFinished(() => client.destroy());
  const statuses = {
    // nginx decodes the slashes before it matches a path, and passes it on as it was written.
    '/x%2f..%2fsite-search%2fa/../api/v1/status': 400,
    '/site-search/../api/v1/status': 400,
    '/site-search/%2E%2e/api/v1/status': 400,
    '/site-search/..\\api/v1/status': 400,
    '/api/v1/status#%2f..%2f..%2f..%2fsite-search%2f': 400,
    '/site-search/..%2fapi/v1/status': 404,
    '/site-search/': 404,
  };
  for (const [path, status] of Object.entries(statuses)) {
    const { statusCode, body } = await client.request({ method: 'GET', path });
    // The HTTP library refuses a backslash by itself, with no body.
    expect([statusCode, await body.text()], path).toEqual([status, expect.stringMatching(/^(\{"error":.*)?$/)]);
  }
});

test("an unfinished word finds the site's page, however many commoner words other sites have", async () => {
  const letters = 'bcdfghjklm'.split('');
  const text = letters.flatMap((a) => letters.map((b) => `pra${a}o${b}`)).join(' ');
  // The pages of one host lie in the same partitions, and so in the same vocabulary.
  const others = Array.from({ length: 4 }, (_, i) => ({ url: `http://docs.example.org/${i}`, text }));
  const { urls, call } = await serve(await startTestNode(), [SITE], [...OWN, ...others]);
  expect([await urls('pr'), await urls('pr*')]).toEqual([[OWN[1].url], [OWN[1].url]]);
  expect((await call('/api/v1/suggest', { q: 'pr' })).json.suggestions).toEqual(['prune']);
});

test('an unfinished word is taken for its likeliest completion, and not for a list of rare ones', async () => {
  const mentions = ['alder', 'birch', 'cedar'].map((tree) => ({
    url: `${SITE}/${tree}`,
    text: `A blueprint of the ${tree}.`,
  }));
  const { urls } = await serve(
    await startTestNode(),
    [SITE],
    [
      ...mentions,
      { url: `${SITE}/about`, title: 'Blueprints', text: 'A blueprint is a plan. Draw each blueprint once.' },
      { url: `${SITE}/list`, title: 'List', text: 'blueprintstate blueprintname blueprinterror bluepencil' },
    ],
  );
  const found = await urls('bluep');
  expect([found[0], found.length]).toEqual([`${SITE}/about`, 5]);
});

test('sites in folders of one origin are told apart, and an empty one says why it is', async () => {
  const sites = ['guide', 'diary', 'glazes'].map((folder) => `${SITE}/${folder}`);
  const { urls, call, client } = await serve(await startTestNode(), [...sites, 'www.other.example']);
  expect(await urls('kiln', { from: `${SITE}/glazes` })).toEqual([OWN[1].url]);
  expect(await urls('kiln', { from: `${SITE}/guide/a` })).toEqual([OWN[0].url]);
  expect((await call(BOX, { q: 'kiln', from: `${SITE}/diary` })).json.notice).toMatch(/no shared page.*privately/);
  expect((await client.get('/site-search')).sites.map(({ problem }) => problem)).toEqual([
    undefined,
    expect.stringMatching(/pages are private.*without --private.*--allow-net/),
    undefined,
    expect.stringMatching(/No page.*has https:\/\/other\.example\/,.*rookery crawl https:\/\/www\.other\.example\//),
  ]);
});

test('a site is read as people write it', () => {
  const written = ['docs.example.org', ' HTTPS://Docs.Example.org:443/ ', `${SITE}/index.html`];
  expect(new Set(written.map((text) => parseSite(text)?.href))).toEqual(new Set([`${SITE}/`]));
  const wrong = ['', '*', 'https://*.example.org', 'file:///srv/site', 'https://me:pw@example.org', `${SITE}/?a`];
  expect(wrong.filter(parseSite)).toEqual([]);
});
