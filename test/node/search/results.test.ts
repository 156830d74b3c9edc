import { describe, expect, test } from 'vitest';
import { PARTITIONS } from '../../../index/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { PROBE, REQUEST_EPOCH } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { type SimOptions, SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomQueries, randomWords, ranking, urls } from '../../support/corpus.js';

async function swarmWith(pages: Parameters<typeof publish>[1], size = 1, options: SimOptions = {}) {
  const swarm = await SimSwarm.of(size, options);
  expect(await swarm.run(publish(swarm.nodes[0], pages))).toEqual([]);
  await swarm.settle();
  const node = swarm.nodes.at(-1)!;
  return {
    swarm,
    node,
    find: (query: string, more?: Partial<SearchRequest>) => swarm.run(urls(node, query, more)),
    search: (query: string, more?: Partial<SearchRequest>) => swarm.run(node.searcher.search({ query, ...more })),
  };
}

const SHAPES = [{ layout: 'ifl' }, { layout: 'ifg' }, { routing: true }] as const;
const spread = (shape: (typeof SHAPES)[number]) => ({ settings: { shape: { ...shape, replicas: 2 } } });

describe.each(SHAPES)('%o', (shape) => {
  test('peers that answer in shuffled order, at shuffled speeds, give the same results', async () => {
    const pages = randomPages(seededRandom(3), 150);
    const queries = randomQueries(seededRandom(4), 15);
    const lone = await swarmWith(pages);
    const expected = await lone.swarm.run(Promise.all(queries.map((query) => ranking(lone.node, query))));
    // The jitter makes many answers late, so that replicas race each other.
    const { swarm } = await swarmWith(pages.toReversed(), 6, { ...spread(shape), jitterMs: 900 });
    for (const node of swarm.nodes) {
      expect(await swarm.run(Promise.all(queries.map((query) => ranking(node, query))))).toEqual(expected);
    }
  });

  test('filters and phrases mean the same for local and remote pages', async () => {
    const day = (text: string) => ({ date: Date.parse(text) });
    const pages = [
      page('http://h.test/a/1', 'a cat on the roof', day('2020-05-01')),
      page('http://h.test/a/2', 'the roof is on fire', day('2022-05-01')),
      page('http://h.test/ab/3', 'snow on the roof', { type: 'pdf' }),
      page('http://sub.h.test/a/4', 'birds on the roofs', { title: 'Birds' }),
      page('http://other.test/a/5', 'der Hahn auf dem roof', { language: 'de' }),
    ];
    const { swarm } = await swarmWith(pages, 5, spread(shape));
    const cases = {
      'site:h.test/a/ "on the roof"': [1, 4],
      'site:sub.h.test roof': [4],
      'roof -site:h.test': [5],
      'roof lang:de': [5],
      'roof filetype:pdf': [3],
      'roof after:2021': [2],
      'roof before:2021': [1],
      'intitle:birds roof': [4],
      'inurl:ab roof': [3],
      'roof -"on the roof"': [2, 5],
      '(cat OR snow) roo*': [1, 3],
    };
    for (const node of swarm.nodes) {
      for (const [query, numbers] of Object.entries(cases)) {
        const found = await swarm.run(urls(node, query, { match: 'all' }));
        expect([query, found.map((url) => Number(url.at(-1))).sort((a, b) => a - b)]).toEqual([query, numbers]);
      }
      expect((await swarm.run(urls(node, 'roof sort:date'))).slice(0, 2)).toEqual([pages[1].url, pages[0].url]);
    }
  });

  test('one host with hundreds of better matches fills the first page only under site: or for a long query', async () => {
    const big = Array.from({ length: 220 }, (_, i) => page(`http://big.test/p${i}`, `walnut walnut item ${i}`));
    const others = Array.from({ length: 8 }, (_, i) => page(`http://small${i}.test/p`, `a walnut item ${i}`));
    const { find, search } = await swarmWith([...big, ...others], 4, spread(shape));
    const first = await find('walnut');
    expect(first.map((url) => url.includes('big.test'))).toEqual([true, true, true, ...Array(7).fill(false)]);
    expect((await search('walnut', { plan: 'broadcast' })).total).toBe(228);
    expect((await find('which walnut walnut item')).slice(0, 5).every((url) => url.includes('big.test'))).toBe(true);
    expect((await find('walnut site:big.test')).filter((url) => url.includes('big.test'))).toHaveLength(10);
  });

  test('a stalled peer delays one answer a little, and makes it partial only if no replica is left', async () => {
    const pages = randomPages(seededRandom(5), 100);
    for (const replicas of [2, 1]) {
      const { swarm, search } = await swarmWith(pages, 4, { settings: { shape: { ...shape, replicas } } });
      const before = await search('rook OR raven OR crow', { plan: 'broadcast' });
      swarm.network.stall(swarm.nodes[0].swarm.self);
      const after = await search('rook OR raven OR crow', { plan: 'broadcast' });
      if (replicas === 2) {
        expect(after).toMatchObject({ results: before.results, coverage: before.coverage });
        expect(after.cost.ms).toBeLessThan(1000);
      } else {
        expect(after.coverage.answered).toBe(PARTITIONS - swarm.nodes[0].holdings.whole.size);
        expect(after.results).toHaveLength(10);
      }
    }
  });
});

test.each([
  { naps: 1, searchesBetween: 0 },
  { naps: 10, searchesBetween: 1 },
])('a peer that was slow before is not waited for any longer: %o', async ({ naps, searchesBetween }) => {
  const { swarm, node, search } = await swarmWith(randomPages(seededRandom(5), 100), 4, spread(SHAPES[0]));
  const sleeper = swarm.nodes[0].swarm.self;
  const { membership, rpc } = node.swarm;
  await swarm.run(membership.syncWith(sleeper));
  for (let nap = 0; nap < naps; nap++) {
    swarm.network.stall(sleeper);
    swarm.clock.after(2500, () => swarm.network.resume(sleeper));
    expect(await swarm.run(membership.syncWith(sleeper))).toBe(true);
  }
  for (let i = 0; i < searchesBetween; i++) await search('rook');
  swarm.network.stall(sleeper);
  const { cost, coverage } = await search('rook OR raven OR crow');
  expect([coverage.answered, rpc.health.penalty(sleeper)]).toEqual([PARTITIONS, 1]);
  expect(cost.ms).toBeLessThan(1000);
});

test('paging to the end and past it has no gap and no repeat, whatever the size of a page', async () => {
  const random = seededRandom(6);
  const copied = randomWords(random, 200);
  const pages = [
    ...randomPages(random, 130, 3).map((one) => ({ ...one, text: `${one.text} walnut`, title: '"\\\u0007\n' })),
    ...Array.from({ length: 40 }, (_, i) => page(`http://mirror${i}.test/`, `walnut `.repeat(30) + copied)),
  ];
  const { find, search } = await swarmWith(pages, 3);
  const whole = [...(await find('walnut', { limit: 100 })), ...(await find('walnut', { limit: 100, offset: 100 }))];
  expect(new Set(whole).size).toBe(131);
  for (const limit of [7, 10, 33]) {
    const paged: string[] = [];
    for (let offset = 0; offset < 150; offset += limit) paged.push(...(await find('walnut', { limit, offset })));
    expect(paged).toEqual(whole);
  }
  expect(await search('walnut', { offset: 900 })).toMatchObject({ results: [], total: 131, totalIsExact: true });
});

test.each([9, 10, 60])('a page that lacks a word is found, and says so, when %i pages have all', async (count) => {
  const both = Array.from({ length: count }, (_, i) => page(`http://b${i}.test/p`, `fig plum ${i}`));
  const one = Array.from({ length: 5 }, (_, i) => page(`http://o${i}.test/p`, `fig pear ${i}`));
  const { search } = await swarmWith([...both, ...one, page('http://none.test/p', 'how do I')]);
  const { results, relaxed } = await search('how do I fig Plum', { limit: 100 });
  expect(relaxed).toBe(true);
  expect(results.map(({ url, lacks }) => [url[7], lacks])).toEqual([
    ...both.map(() => ['b', undefined]),
    ...one.map(() => ['o', ['Plum']]),
  ]);
  for (const [query, match] of [['fig +plum'], ['fig "plum"'], ['fig plum', 'all']] as const) {
    expect(await search(query, { match, limit: 100 })).toMatchObject({ relaxed: false, total: count });
  }
});

test('by date, the pages with all the words come first, however many they are', async () => {
  const dated = (host: string, text: string, year: number) =>
    page(`http://${host}.test/p`, text, { date: Date.UTC(year, 0) });
  const both = Array.from({ length: 12 }, (_, i) => dated(`b${i}`, `fig plum ${i}`, 2015 - i));
  const one = [dated('new', 'fig', 2021), dated('old', 'plum', 2020)];
  const { find } = await swarmWith([...one, ...both]);
  expect(await find('fig plum sort:date', { limit: 20 })).toEqual([...both, ...one].map(({ url }) => url));
});

test('compounds are found joined and apart, misspellings are corrected, and the last word is completed', async () => {
  const pages = [
    page('http://c.test/p', 'the host name'),
    page('http://d.test/p', 'the hostname'),
    page('http://e.test/p', 'a hostel, a host'),
  ];
  const { find, search } = await swarmWith(pages, 4, spread({ layout: 'ifg' }));
  for (const query of ['hostname', 'host name']) {
    expect((await find(query, { match: 'all' })).sort()).toEqual([pages[0].url, pages[1].url]);
  }
  expect((await search('site:d.test hostnme')).suggestion).toBe('site:d.test hostname');
  expect((await search('hostname')).suggestion).toBeUndefined();
  const lone = await swarmWith(pages, 1);
  expect(await lone.swarm.run(lone.node.searcher.complete('the hos'))).toEqual([
    'the host',
    'the hostel',
    'the hostname',
  ]);
});

test('a right word that finds its page by the stem alone is not corrected', async () => {
  const common = Array.from({ length: 12 }, (_, i) => page(`http://a.test/${i}`, `it has ${i}`));
  const { search } = await swarmWith([page('http://b.test/', 'alte Häuser', { language: 'de' }), ...common], 1);
  const { results, suggestion } = await search('haus');
  expect([results.map(({ url }) => url), suggestion]).toEqual([['http://b.test/'], undefined]);
  expect((await search('haas')).suggestion).toBe('has');
});

test("a site's name and a pasted address put that page first, through a redirect too", async () => {
  const pages = [
    page('http://www.orchard.test/', 'welcome'),
    page('http://a.test/deep/page', 'nothing'),
    page('http://b.test/p', 'orchard orchard deep page a test', { title: 'orchard' }),
  ];
  const { swarm, node, find } = await swarmWith(pages, 3);
  const alias = { kind: 'alias' as const, url: 'http://a.test/old', target: pages[1].url };
  await swarm.run(node.publisher.publish([alias], 'shared').then((all) => Promise.all(all)));
  for (const query of ['orchard', 'orchard.test']) expect((await find(query))[0]).toBe(pages[0].url);
  for (const query of ['http://a.test/deep/page#x', 'a.test/old']) expect((await find(query))[0]).toBe(pages[1].url);
});

test('--explain adds up to the score', async () => {
  const { search } = await swarmWith(randomPages(seededRandom(7), 80, 2), 3, spread({ layout: 'ifg' }));
  const { results, explain, cost } = await search('rook raven', { explain: true });
  expect(results).toHaveLength(10);
  for (const { score, explain: parts } of results) {
    expect([...parts!.words, ...parts!.adjustments].reduce((sum, part) => sum + part.score, 0)).toBeCloseTo(score, 2);
  }
  expect(explain!.steps.length).toBeGreaterThan(0);
  expect(explain!.phases.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(cost.bytes);
});

test('cost counts what crossed the network, and a local search sends nothing', async () => {
  let crossed = 0;
  const { node, search } = await swarmWith(randomPages(seededRandom(8), 80), 4, {
    settings: { shape: { replicas: 1 } },
    world: (world) => {
      const { transport } = world;
      const request: typeof transport.request = async (peer, bytes, signal) => {
        const response = await transport.request(peer, bytes, signal);
        // Members probe each other and ask for epochs on timers, whether or not anyone searches. All else counts.
        if (![PROBE.id, REQUEST_EPOCH.id].includes(bytes[0])) crossed += bytes.length + response.length;
        return response;
      };
      return { ...world, transport: Object.create(transport, { request: { value: request } }) };
    },
  });
  crossed = 0;
  const { cost } = await search('rook');
  expect(cost).toMatchObject({ bytes: crossed, peers: 3, ms: 50 * cost.rounds });
  const local = await search('rook', { local: true });
  expect(local.cost).toMatchObject({ bytes: 0, rounds: 0, peers: 0 });
  expect(crossed).toBe(cost.bytes);
  expect(local.coverage.answered).toBe(node.holdings.whole.size);
});

test('private pages are found only on their node, by its operator, and nothing of them is sent', async () => {
  const sent: Buffer[] = [];
  const { swarm, node, find, search } = await swarmWith([page('http://a.test/p', 'walnut tree')], 4, {
    ...spread({ layout: 'ifg' }),
    world: (world) => {
      const { transport } = world;
      const request: typeof transport.request = (peer, bytes, signal) => {
        sent.push(Buffer.from(bytes));
        return transport.request(peer, bytes, signal);
      };
      return { ...world, transport: Object.create(transport, { request: { value: request } }) };
    },
  });
  const before = await swarm.run(ranking(swarm.nodes[0], { query: 'walnut' }));
  await swarm.run(publish(node, [page('http://intranet.test/p', 'walnut walzeryx')], 'private'));
  await swarm.run(publish(node, [page('http://me:pw@b.test/p', 'walnut')]));
  await swarm.settle();
  const { results } = await search('wal*', { private: true });
  expect(results.filter((result) => result.private)).toHaveLength(2);
  expect(results).toHaveLength(3);
  expect(await find('walnut')).toEqual(['http://a.test/p']);
  expect(await swarm.run(ranking(swarm.nodes[0], { query: 'walnut', private: true }))).toEqual(before);
  expect(sent.some((bytes) => bytes.includes('walnut'))).toBe(true);
  expect(sent.filter((bytes) => ['walzeryx', 'intranet', 'me:pw'].some((secret) => bytes.includes(secret)))).toEqual(
    [],
  );
});

test('requests past the limits, and plans that the swarm cannot run, are refused by name', async () => {
  const { search } = await swarmWith([]);
  await expect(search('a'.repeat(9000))).rejects.toMatchObject({ code: 'query-limit' });
  await expect(search('a', { offset: 1001 })).rejects.toMatchObject({ code: 'query-limit' });
  await expect(search('a', { limit: 0 })).rejects.toMatchObject({ code: 'query-limit' });
  await expect(search('a', { plan: 'fagin' })).rejects.toMatchObject({ code: 'plan-unavailable', isUsage: true });
  for (const query of ['', '   ', '"', '(((', '-a -b', randomWords(seededRandom(9), 450)]) {
    expect(await search(query)).toMatchObject({ results: [], total: 0 });
  }
});
