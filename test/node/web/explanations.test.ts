import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';
import { homeOf, pageId, RANKING_SIGNALS } from '../../../index/mod.js';
import { explainUrl } from '../../../node/api/explain-url.js';
import { whyRanked } from '../../../node/search/coordinator/plain-explanation.js';
import { AS_OPERATOR } from '../../support/api.js';
import { servePages } from '../../support/pages.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { serve, tapped, tree, until } from '../crawling/support.js';

const textOf = (node: Parameters<typeof DomUtils.textContent>[0]) =>
  DomUtils.textContent(node).replace(/\s+/g, ' ').trim();
const elements = (tag: string, page: string) => DomUtils.getElementsByTagName(tag, parseDocument(page));

test('a result says in a sentence why it ranks there, above numbers that each have a cause', async () => {
  const node = await startTestNode();
  const { add, call } = await servePages(node);
  await add([
    { url: 'https://example.org/a', title: 'Pruning walnut trees', text: 'Prune a walnut in late summer.' },
    { url: 'https://other.example/b', title: 'Harvest', text: 'The walnut drops in autumn.' },
  ]);
  await node.searcher.weights.set('other.example', 0.5);
  const { text } = await call('/?q=pruning+walnut');
  const [first, second] = elements('details', text).slice(1).map(textOf);
  expect(first).toMatch(
    /^Why this result This is result 1 because it has “pruning” and “walnut” in its title and its text\./,
  );
  expect(RANKING_SIGNALS.some(({ reason }) => first.includes(`What lifts it most: ${reason}`))).toBe(true);
  expect(second).toMatch(
    /result 2 because it has “walnut” in its text\..* holds it back: you have given its host a weight/,
  );
  for (const row of elements('tr', text).map(textOf)) expect(row).toMatch(/^[a-z]{2}.* [+−]?(?!0\.000)\d+\.\d{3}$/i);
  expect((await call('/?q=walnut&sort=date')).text).toContain('This is result 1 by date');
});

test('a page that has none of the words is not said to have them', () => {
  const adjustments = [{ name: 'meaning', score: 2, reason: 'it is close in meaning' }];
  expect(whyRanked({ words: [], adjustments }, 3, 'nut')).toBe(
    'This is result 3 because it fits the query without its words. What lifts it most: it is close in meaning.',
  );
});

test("a query's rounds account for its total, and say what each step and phase is for", async () => {
  const [node] = await startSwarm(2, { shape: { replicas: 1 } });
  const { add, call } = await servePages(node);
  await add(Array.from({ length: 30 }, (_, i) => ({ url: `https://host${i}.example/`, text: `walnut tree ${i}` })));
  await node.crawling.remove({ urls: ['https://host0.example/'] });
  await node.blocklist.hideUrls(['https://host1.example/', 'https://host2.example/']);
  await settle(node);
  const { text } = await call('/operator/query?q=walnut+treee+sort:date', AS_OPERATOR.headers);
  expect(textOf(parseDocument(text))).toMatch(
    /27 pages in .* The words match 29 pages\. Leaving out 2 as .* gives 27\./,
  );
  const steps = elements('li', text).map(textOf);
  expect(steps[0]).toBe('For the best 50 pages with all of the words, asked 256 partitions: 0 candidates.');
  expect(steps[1]).toMatch(/^For the best 50 pages with any of the words, asked 256 partitions: \d+ candidates\.$/);
  const phases = elements('th', text).filter(({ attribs }) => attribs.scope === 'row');
  expect(phases.map(textOf)).toContain('top-k find the pages that match best');
  for (const phase of phases.map(textOf)) expect(phase.split(' ').length).toBeGreaterThan(3);
});

test('a page that is looked up during a crawl is not said to have no links', async () => {
  const node = await startTestNode();
  const { call } = await servePages(node);
  let release = () => {};
  const site = await serve(tree('hazel', 3));
  const held = new Promise<void>((resolve) => (release = resolve));
  site.routes['/p2'] = () => held.then(() => '<title>Last</title>hazel last');
  await node.crawling.crawl({ seeds: [site.url('/')] });
  await until(async () => (await explainUrl(node, site.url('/p1'))).indexed);
  const lookUp = async () => (await call(`/operator?url=${site.url('/p1')}`, AS_OPERATOR.headers)).text;
  expect(await lookUp()).toContain('still being counted');
  expect(await lookUp()).not.toContain('from 0 pages');
  release();
  await settle(node);
  expect(await lookUp()).toContain('linked from 1 page,');
  expect(await lookUp()).not.toContain('still being counted');
});

test('a search of a private site that the filter offers is sent to no peer, and a visitor is offered none', async () => {
  const sent: string[] = [];
  const [node] = await startSwarm(2, { shape: { replicas: 1 }, world: tapped(sent) });
  const { add, call } = await servePages(node);
  await add([
    { url: 'https://diary.example/', title: 'Diary', text: 'walnut confidential', private: true },
    ...['example.org', 'spam.example'].map((host) => ({ url: `https://${host}/`, text: `walnut at ${host}` })),
  ]);
  await node.crawling.block(['spam.example']);
  const offered = async (headers = {}) =>
    elements('datalist', (await call('/?q=walnut', headers)).text)
      .flatMap((list) => DomUtils.getElementsByTagName('option', list))
      .map(({ attribs }) => attribs.value);
  expect(await offered()).toEqual(['example.org']);
  expect(await offered(AS_OPERATOR.headers)).toEqual(['diary.example', 'example.org']);

  const { text } = await call('/?q=walnut&site=diary.example', AS_OPERATOR.headers);
  expect(text).toContain('>Diary</a>');
  expect(text).not.toMatch(/partial|operator\/query/);
  await call('/?q=walnut&site=example.org', AS_OPERATOR.headers);
  expect(['example.org', 'diary.example'].map((host) => sent.join().includes(`site:${host}`))).toEqual([true, false]);
});

test('a search of a private site stays on the node even if the site is too small to be offered', async () => {
  const sent: string[] = [];
  const [node] = await startSwarm(2, { shape: { replicas: 1 }, world: tapped(sent) });
  const { add, call } = await servePages(node);
  const diary = 'https://diary.example/';
  // The list of sites reads only the start of each partition, which these pages fill.
  const earlier: string[] = [];
  for (let i = 0; earlier.length < 100; i++) {
    const id = pageId(`https://site${i}.example/`);
    if (homeOf(id) === homeOf(pageId(diary)) && id < pageId(diary)) earlier.push(`https://site${i}.example/`);
  }
  await add([diary, ...earlier].map((url) => ({ url, title: url, text: `walnut at ${url}`, private: true })));
  const { text } = await call('/?q=walnut&site=diary.example', AS_OPERATOR.headers);
  expect(text).toContain(`>${diary}</a>`);
  expect(sent.join()).not.toContain('diary');
});
