import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_SHOWN_CHARACTERS } from '../../../node/web/copy-view.js';
import { MAX_SAMPLES, type PageCountSample, withSample } from '../../../node/web/history.js';
import { html } from '../../../node/web/markup.js';
import { pictureView, resultView } from '../../../node/web/result-view.js';
import { MAX_SESSIONS, SESSION_SECONDS, Sessions, type SessionSecrets } from '../../../node/web/sessions.js';
import { LINK_LIFETIME_MS, signInLink } from '../../../node/web/sign-in-link.js';
import { KEY_HEADER } from '../../../node/web/sign-in.js';
import { servePages, TOKEN } from '../../support/pages.js';
import { html as sitePage, startSite } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';

const RECORDS = [
  { url: 'https://example.org/open', title: 'Open', text: 'walnut trees grow slowly in the valley' },
  { url: 'https://example.org/diary', title: 'Diary', text: 'walnut confidential', private: true },
  { url: 'https://other.example/a_(b', title: 'Other', text: 'almond trees flower early in the valley' },
];

type Served = Awaited<ReturnType<typeof servePages>>;

async function start() {
  const node = await startTestNode();
  const served = await servePages(node);
  await served.add(RECORDS);
  return { node, served, call: served.call };
}

async function signIn({ call }: Served) {
  const { headers, text } = await call(signInLink('', TOKEN));
  const cookie = String(headers['set-cookie']).split(';')[0];
  const [, token] = /data-key="([^"]+)"/.exec(text)!;
  return { cookie, token, signed: { cookie, [KEY_HEADER]: token } };
}

test('a link signs one browser in, within an hour', async () => {
  const { call } = await start();
  const link = signInLink('', TOKEN);
  expect(link).not.toContain(TOKEN);
  const { status, headers } = await call(link);
  expect(status).toBe(200);
  expect(headers['set-cookie']).toMatch(/HttpOnly; SameSite=Strict/);

  const stale = signInLink('', TOKEN, Date.now() - LINK_LIFETIME_MS - 2000);
  const prolonged = stale.replace('code=', 'code=1');
  for (const refused of [link, stale, prolonged, signInLink('', 'another'), `/sign-in?code=${TOKEN}`, '/sign-in']) {
    const answer = await call(refused);
    expect([answer.status, answer.headers['set-cookie']]).toEqual([401, undefined]);
    expect(answer.text).toContain('rookery status');
  }
});

test("only a signed-in browser on the node's own pages sees what is private", async () => {
  const { served, call } = await start();
  const { cookie, token, signed } = await signIn(served);
  const other = await signIn(served);
  const secrets = {
    '/?q=walnut': 'Diary',
    '/complete?q=confid': 'confidential',
    '/copy?url=https://example.org/diary': 'confidential',
    '/operator?url=https://example.org/diary': 'Imported',
    '/operator/swarm': 'Make an invitation',
    '/operator/query?q=walnut': '2 pages',
  };
  const strangers: Record<string, string>[] = [
    {},
    { cookie },
    { [KEY_HEADER]: token },
    { cookie, [KEY_HEADER]: other.token },
    { ...signed, cookie: `${cookie}x` },
    { ...signed, 'sec-fetch-site': 'same-site' },
  ];
  for (const [path, secret] of Object.entries(secrets)) {
    expect((await call(path, signed)).text).toContain(secret);
    for (const headers of strangers) expect((await call(path, headers)).text).not.toContain(secret);
  }
  expect((await call('/api/v1/jobs', signed)).status).toBe(401);
  expect((await call('/?q=confidential', signed)).text).not.toContain('related');
});

test('a form needs the cookie, its token and no foreign origin', async () => {
  const { node, served, call } = await start();
  const [{ cookie, token }, other] = [await signIn(served), await signIn(served)];
  const block = (headers: Record<string, string>, sent: string) =>
    call('/operator/block', { origin: 'null', ...headers }, `host=spam.example&token=${sent}`);
  const refused = [
    await block({}, token),
    await block({ cookie, 'sec-fetch-site': 'same-site' }, token),
    await block({ cookie }, ''),
    await block({ cookie }, other.token),
    await block({ cookie, origin: 'http://127.0.0.1:1' }, token),
    await block({ cookie }, token + ' '.repeat(1024 * 1024)),
    await call('/api/v1/block', { origin: 'null', authorization: `Bearer ${TOKEN}` }, '{"hosts":["spam.example"]}'),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 403, 403, 403, 413, 403]);
  expect(node.blocklist.blockedHosts()).toEqual([]);
  expect((await block({ cookie }, token)).status).toBe(303);
  expect(node.blocklist.blockedHosts()).toEqual(['spam.example']);
});

test('sessions and the history of pages outlive a restart, and signing out does too', async () => {
  const { node, served } = await start();
  const [kept, ended] = [await signIn(served), await signIn(served)];
  expect((await served.call('/operator', ended.signed)).text).toContain('Add a site');
  await served.call('/operator/sign-out', { cookie: ended.cookie }, `token=${ended.token}`);
  await served.close();

  const restarted = await node.restart();
  const { call, add } = await servePages(restarted, new URL(served.url).host);
  const onAnotherPort = await servePages(restarted);
  expect((await onAnotherPort.call('/operator', kept.signed)).text).toContain('<h1>Sign in</h1>');
  await add([{ url: 'https://example.org/new', text: 'hazel' }]);
  expect((await call('/operator', kept.signed)).text).toMatch(/3 pages \d+ \w+ ago, 4 now/);
  expect((await call('/operator', ended.signed)).text).toContain('<h1>Sign in</h1>');
});

test("another member's job is named by what it covers, and only its owner's page can steer it", async () => {
  const site = await startSite({ '/docs/': sitePage('walnut') });
  onTestFinished(() => site.close());
  const [owner, other] = await startSwarm(2);
  const { id } = await owner.crawling.crawl({ seeds: [site.url('/docs/')] });
  await owner.crawling.control(id, 'pause');
  await settle(owner);
  await expect.poll(() => other.crawling.jobs(), { timeout: 60_000 }).toMatchObject([{ state: 'paused' }]);
  const [own, foreign] = await Promise.all(
    [owner, other].map(async (node) => {
      const served = await servePages(node);
      return (await served.call('/operator', (await signIn(served)).signed)).text;
    }),
  );
  expect(own).toContain('action="/operator/job"');
  expect(foreign).not.toContain('action="/operator/job"');
  expect(foreign).toContain(`<h3>pages under ${site.host}/docs/</h3>`);
});

test('a partial answer says why it is partial', async () => {
  const { node, served, call } = await start();
  const { signed } = await signIn(served);
  const answer = await node.searcher.search({ query: 'walnut', explain: true });
  const search = vi.spyOn(node.searcher, 'search');
  for (const path of ['/?q=walnut', '/operator/query?q=walnut']) {
    const pageFor = async (changes: Partial<typeof answer>) => {
      search.mockResolvedValue({ ...answer, ...changes });
      return (await call(path, signed)).text;
    };
    expect(await pageFor({})).not.toContain('partial');
    const coverage = { answered: 200, of: 256 };
    expect(await pageFor({ coverage })).toMatch(/partial: 200 of 256 partitions answered.*run another version/);
    const reindexing = { done: 1200, total: 5000 };
    expect(await pageFor({ reindexing })).not.toContain('partial');
    const text = await pageFor({ coverage, reindexing });
    expect(text).toMatch(/partial.*building its index again, and has done 1,200 of 5,000 pages/);
    expect(text).not.toContain('partitions answered');
  }
});

test("the swarm's page shows a new index's progress, and marks who must upgrade", async () => {
  const [node, other] = await startSwarm(2);
  const served = await servePages(node);
  const { signed } = await signIn(served);
  expect((await served.call('/operator/swarm', signed)).text).not.toMatch(/upgrade|index again/);

  const upgrade = { reindexing: { done: 3, total: 8 }, outdated: [other.swarm.self] };
  const status = { ...(await node.observer.status()), upgrade };
  vi.spyOn(node.observer, 'status').mockResolvedValue(status);
  const { text } = await served.call('/operator/swarm', signed);
  expect(text).toContain('building its index again, and has done 3 of 8 pages');
  expect(text).toContain('<progress value="3" max="8"');
  const marked = text.split('<tr>').filter((row) => row.includes('must upgrade'));
  expect(marked).toEqual([expect.stringContaining(other.swarm.self)]);
});

test('sessions end with age, and the oldest gives way', async () => {
  const { world } = await startTestNode();
  let now = 1e12;
  const sessions = await Sessions.load({ ...world, clock: { ...world.clock, now: () => now } }, TOKEN);
  const cookies: SessionSecrets[] = [];
  while (cookies.length <= MAX_SESSIONS)
    cookies.push(await sessions.begin(signInLink('', TOKEN, ++now).split('=')[1], 8090));
  expect(cookies.filter((cookie) => sessions.find(cookie, 8090))).toEqual(cookies.slice(1));
  now += SESSION_SECONDS * 1000;
  expect(cookies.filter((cookie) => sessions.find(cookie, 8090))).toEqual([]);
});

test('the history stays bounded, keeps its ends, and spreads over the whole time', () => {
  let samples: PageCountSample[] = [];
  for (let at = 0; at < 10_000; at++) samples = withSample(samples, { at, pages: at });
  expect([samples.length, samples[0].at, samples.at(-1)!.at]).toEqual([MAX_SAMPLES, 0, 9999]);
  expect(Math.max(...samples.slice(1).map(({ at }, i) => at - samples[i].at))).toBeLessThan(100);
  const level = [1, 2, 3, 4].map((at) => ({ at, pages: 7 })).reduce(withSample, []);
  expect(level.map(({ at }) => at)).toEqual([1, 4]);
  expect(withSample(level, { at: 2, pages: 8 }).map(({ at }) => at)).toEqual([1, 2]);
});

test('filters narrow a query whatever it ends in, and spelling keeps them', async () => {
  const { call } = await start();
  for (const query of ['trees', 'trees OR', 'trees "', 'trees (', 'walnut OR almond', 'tree*']) {
    const { text } = await call(`/?site=other.example&q=${encodeURIComponent(query)}`);
    expect([query, text.includes('>Other</a>'), text.includes('>Open</a>')]).toEqual([query, true, false]);
  }
  expect((await call('/?q=almnod&site=other.example')).text).toContain('href="/?q=almond&amp;site=other.example"');
  const [, similar] = /href="([^"]+)">Similar/.exec((await call('/?q=almond')).text)!;
  expect((await call(similar)).text).toContain('>Open</a>');
});

test('bad addresses get a page that says what is wrong, and keeps the query', async () => {
  const { call } = await start();
  const cases: [string, number, string][] = [
    ['/?q=walnut&page=101', 400, 'from 1 to 100'],
    ['/?q=walnut&view=films', 400, 'must be one of'],
    ['/?q=walnut&site=a+OR+b', 400, 'write it like example.org'],
    ['/?q=walnut&lang=de%0d%0aSet-Cookie:a&remember', 400, 'language code'],
    [`/?q=walnut${'+a'.repeat(5000)}`, 400, 'characters'],
    ['/copy?q=walnut&url=javascript:alert(1)', 400, 'not a web address'],
    ['/copy?q=walnut&url=https://example.org/none', 404, 'Not found'],
    ['/nothing?q=walnut', 404, 'no such page'],
  ];
  for (const [path, status, words] of cases) {
    const answer = await call(path);
    expect(answer).toMatchObject({ status, text: expect.stringContaining(words) });
    expect(answer.text).toContain('value="walnut');
    expect(answer.headers['content-security-policy']).not.toMatch(/unsafe|\*/);
  }
});

test("whatever a peer puts in a result, it makes no script's link and no markup", async () => {
  const url = 'javascript:alert(1)';
  const highlights: [number, number][] = [
    [2, 4],
    [0, 3],
    [5, 1],
    [5, 99],
  ];
  const result = { url, image: url, title: '<i>\u001b\u202e"', snippet: '<i>a<i>', highlights, score: 1 };
  const page = parseDocument(
    String(
      await html`${resultView(result, { q: 'a' }, { viewer: { operator: false }, position: 1 })}${pictureView(result)}`,
    ),
  );
  const links = DomUtils.getElementsByTagName('a', page).map(({ attribs }) => attribs.href);
  expect(links.filter((href) => !href.startsWith('/'))).toEqual([]);
  expect(DomUtils.getElementsByTagName('i', page)).toEqual([]);
  expect(DomUtils.textContent(page)).toContain('<i>  "');
  expect(DomUtils.getElementsByClassName('snippet', page).map(DomUtils.textContent)).toEqual([result.snippet]);
});

test('a long stored copy is cut, and says so', async () => {
  const { served, call } = await start();
  await served.add([{ url: 'https://example.org/long', text: `${'pine '.repeat(MAX_SHOWN_CHARACTERS / 5)}spruce` }]);
  const { text } = await call('/copy?url=https://example.org/long');
  expect(text).toContain('These are the first 200,000');
  expect(text).not.toContain('spruce');
});

test("the OpenSearch description's templates work", async () => {
  const { served, call } = await start();
  const [, path] = /rel="search"[^>]*href="([^"]+)"/.exec((await call('/')).text)!;
  const description = parseDocument((await call(path)).text, { xmlMode: true });
  const [results, completions] = DomUtils.getElementsByTagName('Url', description).map(({ attribs }) =>
    attribs.template.replace(served.url, ''),
  );
  expect((await call(results.replace('{searchTerms}', 'walnut'))).text).toContain('<mark>walnut</mark>');
  expect(JSON.parse((await call(completions.replace('{searchTerms}', 'wal'))).text)).toEqual(['wal', ['walnut']]);
});

test('a search that a browser loads ahead of time is not run', async () => {
  const { node, call } = await start();
  const search = vi.spyOn(node.searcher, 'search');
  expect((await call('/?q=waln', { 'sec-purpose': 'prefetch;prerender' })).status).toBe(503);
  expect(search).not.toHaveBeenCalled();
});
