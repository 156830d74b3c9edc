import { describe, expect, test } from 'vitest';
import type { Page } from '../../../crawl/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { pageOf } from '../../crawl/read/served.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomWords } from '../../support/corpus.js';

/** A lone node that holds these pages among others, once its link analysis has ended. */
async function nodeWith(pages: Page[]) {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  expect(await swarm.run(publish(node, [...randomPages(seededRandom(1), 40), ...pages]))).toEqual([]);
  await swarm.settle();
  const search = async (query: string, more: Partial<SearchRequest> = {}) =>
    (await swarm.run(node.searcher.search({ query, ...more }))).results;
  const urls = async (query: string, more: Partial<SearchRequest> = {}) =>
    (await search(query, more)).map(({ url }) => url);
  const weigh = (host: string, weight: number) => swarm.run(node.searcher.weights.set(host, weight));
  return { search, urls, weigh };
}

const prose = (seed: number, count = 60) => randomWords(seededRandom(seed), count);
const link = (url: string, text: string) => ({ url, text, endorsed: true });

const HONEST = page(
  'http://grower.test/guide',
  `How to press walnut oil at home. ${prose(2)} Dry each walnut well. ${prose(3)} Keep the oil cool.`,
  { title: 'Pressing walnut oil: a short guide' },
);
const STUFFED = page('http://spam.test/walnut-oil', 'best walnut oil cheap walnut oil buy walnut oil now '.repeat(40), {
  title: 'Walnut oil',
  headings: ['Walnut oil'],
});
const QUERIES = ['walnut', 'walnut oil'];

test("a site's name finds its home page first, and a pasted URL its page", async () => {
  const { urls } = await nodeWith([
    page('https://www.kestrel.test/', 'Welcome. Choose a topic.', { title: 'Home' }),
    page('https://www.kestrel.test/docs/install?v=2', 'Unpack it and run it.', { title: 'Setting up' }),
    page('https://blog.test/kestrel', 'Kestrel: get it from https://www.kestrel.test/docs/install?v=2', {
      title: 'Kestrel',
    }),
  ]);
  for (const name of ['kestrel', 'Kestrel', 'kestrel.test', 'www.kestrel.test']) {
    expect((await urls(name))[0], name).toBe('https://www.kestrel.test/');
  }
  for (const pasted of ['https://www.kestrel.test/docs/install?v=2#top', 'www.kestrel.test/docs/install?v=2']) {
    expect((await urls(pasted))[0], pasted).toBe('https://www.kestrel.test/docs/install?v=2');
  }
});

describe('the honest page stays above', () => {
  test.each([
    ['a page of nothing but repeats', STUFFED],
    ['repeats after other text', { ...STUFFED, text: `${prose(4, 2000)} ${'walnut oil '.repeat(100)}` }],
    ['a title of repeats', { ...STUFFED, title: 'walnut oil '.repeat(6), text: `walnut oil ${prose(4)}` }],
  ])('%s', async (_, spam) => {
    const { urls } = await nodeWith([HONEST, spam]);
    for (const query of QUERIES) {
      expect(await urls(query, { signals: [] })).toEqual([spam.url, HONEST.url]);
      expect(await urls(query)).toEqual([HONEST.url, spam.url]);
    }
  });

  test('hidden text', async () => {
    const hidden = ['hidden', 'style="display:none"', 'style="font-size:0"', 'style="position:absolute;left:-9999px"'];
    const blocks = hidden.map((attribute) => `<div ${attribute}><h1>Walnut oil</h1>walnut oil ${prose(5, 9)}</div>`);
    const shop = await pageOf(
      `<title>Shop</title><p>Tyres, walnut dashboards and engine oil. ${prose(6)}${blocks.join('')}`,
    );
    const { search } = await nodeWith([HONEST, shop.page]);
    const results = await search('walnut oil', { explain: true });
    expect(results.map(({ url }) => url)).toEqual([HONEST.url, shop.url]);
    expect(results[1].explain?.words[0].fields).toEqual({ body: { count: 1, score: expect.any(Number) } });
  });

  test.each([
    ['anchors of repeats', (i: number) => `${'walnut oil '.repeat(4)}${i}`],
    ['many anchors from one host', (i: number) => `walnut oil ${i}`],
  ])('%s', async (_, anchor) => {
    const shop = page('http://spam.test/shop', prose(7), { title: 'Shop' });
    const linking = Array.from({ length: 100 }, (__, i) =>
      page(`http://farm.test/${i}`, prose(100 + i, 20), { links: [link(shop.url, anchor(i))] }),
    );
    const { urls } = await nodeWith([HONEST, shop, ...linking]);
    for (const query of QUERIES) expect((await urls(query))[0]).toBe(HONEST.url);
  });

  test.each([1, 4, 20])('a stuffed page backed by 1,000 stuffed pages on %i host(s)', async (hosts) => {
    const address = (i: number) => `http://farm${i % hosts}.test/walnut-oil-${i % 1000}`;
    const farm = Array.from({ length: 1000 }, (_, i) =>
      page(address(i), `${prose(100 + i, 20)} ${'walnut oil '.repeat(30)}`, {
        title: `Walnut oil ${i}`,
        links: [link(STUFFED.url, 'walnut oil'), link(address(i + 1), 'walnut oil')],
      }),
    );
    const friends = ['walnut oil guide', 'pressing walnut oil', 'this guide'].map((text, i) =>
      page(`http://friend${i}.test/`, prose(10 + i), { links: [link(HONEST.url, text)] }),
    );
    const { urls } = await nodeWith([HONEST, STUFFED, ...farm, ...friends]);
    for (const query of QUERIES) {
      expect((await urls(query))[0]).toBe(HONEST.url);
      expect(await urls(query, { view: 'authorities' })).toEqual([HONEST.url]);
    }
  });

  test('a stuffed page backed by copies of one page that link to each other, on 4 hosts', async () => {
    const address = (i: number) => `http://farm${i % 4}.test/walnut-oil-${i % 200}`;
    const farm = Array.from({ length: 200 }, (_, i) =>
      page(address(i), `${prose(9, 200)} walnut oil ${i}`, {
        links: [STUFFED.url, ...[1, 2, 3].map((step) => address(i + step))].map((url) => link(url, 'walnut oil')),
      }),
    );
    const friend = page('http://friend.test/', prose(10), { links: [link(HONEST.url, 'walnut oil guide')] });
    const { urls } = await nodeWith([HONEST, STUFFED, ...farm, friend]);
    for (const query of QUERIES) expect((await urls(query))[0]).toBe(HONEST.url);
  });
});

test('hosts that the user has lowered give way, though together they fill the window', async () => {
  const mills = Array.from({ length: 90 }, (_, i) =>
    page(`http://mill${i % 3}.test/${i}`, `walnut ${prose(100 + i, 20)}`, { title: 'Walnut' }),
  );
  const { urls, weigh } = await nodeWith([HONEST, ...mills]);
  expect(await urls('walnut', { limit: 50 })).not.toContain(HONEST.url);
  for (const mill of [0, 1, 2]) await weigh(`mill${mill}.test`, 0.1);
  expect((await urls('walnut'))[0]).toBe(HONEST.url);
});

test('an accented word is not buried under the English words that share its stem', async () => {
  const english = Array.from({ length: 30 }, (_, i) =>
    page(`http://odds${i}.test/`, `even ${prose(100 + i, 20)} even`),
  );
  const french = page('http://agenda.test/', `Un événement rare. ${prose(8)}`, { language: 'fr' });
  const quoting = page('http://diary.test/', `It was quite an événement. ${prose(9)}`);
  const { urls } = await nodeWith([...english, french, quoting]);
  const found = await urls('Événement', { limit: 50 });
  expect(found[0]).toBe(french.url);
  expect(found).toContain(quoting.url);
});

test('a page is found by what other sites call it', async () => {
  const friend = page('http://friend.test/', prose(8), { links: [link(HONEST.url, 'nutcracker handbook')] });
  expect(await (await nodeWith([HONEST, friend])).urls('nutcracker')).toEqual([HONEST.url]);
});

test('the quotation marks of a pasted passage do not hide the pages about it', async () => {
  const { urls } = await nodeWith([HONEST]);
  const passage = `How to press walnut oil at home, the "golden drop" of the farm. ${'Dry each walnut well, and keep the oil cool. '.repeat(3)}`;
  expect((await urls(passage))[0]).toBe(HONEST.url);
  expect(await urls(passage, { match: 'all' })).toEqual([]);
  expect(await urls('press walnut oil "golden drop"')).toEqual([]);
});
