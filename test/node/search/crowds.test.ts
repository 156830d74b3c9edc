import { setImmediate } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import type { Statistics } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { isCostly } from '../../../node/search/coordinator/pace.js';
import { SEARCH_QUEUES } from '../../../node/search/searcher.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { serveApi } from '../../support/api.js';
import { page, publish, randomPages, ranking } from '../../support/corpus.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';

const PAGES = [...randomPages(seededRandom(1), 60), page('http://nuts.test/', 'walnut oil')];
/** This is the id of the method that gathers statistics. */
const STATISTICS = 20;
const WAYS_IN = [
  '/api/v1/search?q=walnut',
  '/api/v1/suggest?q=waln',
  '/api/v1/page?url=http://nuts.test/',
  '/?q=walnut',
  '/complete?q=waln',
  '/copy?url=http://nuts.test/',
  '/yacysearch.json?query=walnut',
  '/suggest.json?query=waln',
];
const many = (count: number, word: (i: number) => string) => Array.from({ length: count }, (_, i) => word(i));

async function served() {
  const node = await startTestNode();
  await publish(node, PAGES);
  await settle(node);
  const { url } = await serveApi(node);
  const get = async (path: string, signal?: AbortSignal) => {
    const response = await fetch(url + path, { signal });
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  return { node, get };
}

/** Takes every place of a queue, and `waiting` of those behind them, until the returned function is called. */
async function occupy({ searcher }: Node, kind: 'ordinary' | 'costly', waiting = 0): Promise<() => Promise<unknown>> {
  const queue = searcher.queues[kind];
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const held = Array.from({ length: SEARCH_QUEUES[kind].running }, () => queue.run(() => released));
  await expect.poll(() => queue.waiting, { timeout: 25_000 }).toBe(0);
  held.push(...Array.from({ length: waiting }, () => queue.run(() => {})));
  return () => (release(), Promise.all(held));
}

describe('a crowd', () => {
  test('of 200 waits at every way in, and each gets its answer', async () => {
    const { node, get } = await served();
    const release = await occupy(node, 'ordinary');
    const answers = Promise.all(many(200, (i) => WAYS_IN[i % WAYS_IN.length]).map((path) => get(path)));
    await expect.poll(() => node.searcher.queues.ordinary.waiting, { timeout: 25_000 }).toBe(200);
    await release();
    expect((await answers).filter(({ status, text }) => status !== 200 || !text.includes('walnut'))).toEqual([]);
  });

  test('past the bound gets a clear 503', async () => {
    const { node, get } = await served();
    const release = await occupy(node, 'ordinary', SEARCH_QUEUES.ordinary.waiting);
    const [api, web] = [await get('/api/v1/search?q=walnut'), await get('/?q=walnut')];
    expect([api.status, api.headers.get('retry-after'), JSON.parse(api.text).error.code]).toEqual([503, '1', 'busy']);
    expect(web).toMatchObject({ status: 503, text: expect.stringContaining('The node is busy') });
    expect((await get('/api/v1/status')).status).toBe(200);
    await release();
    expect((await get('/api/v1/search?q=walnut')).status).toBe(200);
  });

  test('loses those whose clients have gone', async () => {
    const { node, get } = await served();
    const release = await occupy(node, 'ordinary');
    const gone = new AbortController();
    const requests = Promise.allSettled(WAYS_IN.map((path) => get(path, gone.signal)));
    await expect.poll(() => node.searcher.queues.ordinary.waiting, { timeout: 25_000 }).toBe(WAYS_IN.length);
    gone.abort();
    await requests;
    await expect.poll(() => node.searcher.queues.ordinary.waiting, { timeout: 25_000 }).toBe(0);
    await release();
  });

  test('of costly searches leaves the places of ordinary ones free', async () => {
    const { node, get } = await served();
    const release = await occupy(node, 'costly', SEARCH_QUEUES.costly.waiting);
    expect((await get('/api/v1/search?q=waln*')).status).toBe(503);
    expect((await get('/api/v1/search?q=walnut')).status).toBe(200);
    await release();
  });

  test('gets whole answers from a sole holder that tells it to slow down', async () => {
    const swarm = await SimSwarm.of(2, { settings: { shape: { replicas: 1 } } });
    const [asker, holder] = swarm.nodes;
    await swarm.run(publish(asker, PAGES));
    await swarm.settle();
    const expected = await swarm.run(ranking(asker, { query: 'rook' }));
    holder.swarm.rpc.limits.allowances.requests = { perSecond: 60, burst: 5 };
    const answers = await swarm.run(Promise.all(many(200, () => 'rook').map((query) => ranking(asker, { query }))));
    expect(new Set(answers.map((answer) => JSON.stringify(answer)))).toEqual(new Set([JSON.stringify(expected)]));
  });
});

describe('a costly search', () => {
  const COSTLY = {
    '1,000 words': many(1000, (i) => (i === 0 ? 'rook' : `w${i}`)).join(' '),
    '500 ORs': many(500, (i) => (i === 0 ? 'rook' : `w${i}`)).join(' OR '),
    'a phrase of one word 500 times': `"${'rook '.repeat(500)}"`,
    'related pages': 'related:http://host1.test/p1',
    prefixes: 'ro* OR ra* OR cr* OR be*',
  };

  test.each(Object.entries(COSTLY))('for %s lets an ordinary one pass', async (_, query) => {
    const { node } = await served();
    const finished: string[] = [];
    const costly = node.searcher.search({ query }).then(() => finished.push('costly'));
    await setImmediate();
    await node.searcher.search({ query: 'walnut' }).then(() => finished.push('ordinary'));
    await costly;
    expect(finished).toEqual(['ordinary', 'costly']);
  });

  test('is told from an ordinary one', () => {
    const ordinary = [
      'barn owl',
      'how do I read a file line by line in python?',
      '"barn owl" -site:example.org',
      '2 * 3',
    ];
    expect(ordinary.filter((query) => isCostly({ query, limit: 10, offset: 10 }))).toEqual([]);
    expect(isCostly({ query: 'owl', offset: 900 })).toBe(true);
    expect(isCostly({ query: many(20, String).join('_') })).toBe(true);
  });

  test('with a short query is found out by its statistics, and gives up its ordinary place', async () => {
    const { node } = await served();
    const { rpc } = node.swarm;
    const call = rpc.call.bind(rpc);
    // The node seems to have 1.2 million pages.
    vi.spyOn(rpc, 'call').mockImplementation(async (peer, method, request) => {
      const answer = await call(peer, method, request);
      if (method.id !== STATISTICS) return answer;
      const found = answer as Statistics;
      return { ...found, frequencies: found.frequencies.map((pages) => pages * 20_000) };
    });
    const release = await occupy(node, 'costly');
    const phrase = node.searcher.search({ query: '"rook raven"' });
    const misspelt = node.searcher.search({ query: 'ravem magpei medow harvst' });
    await expect.poll(() => node.searcher.queues.costly.waiting, { timeout: 25_000 }).toBe(2);
    expect((await node.searcher.search({ query: 'rook raven' })).results).not.toEqual([]);
    expect((await node.searcher.search({ query: '"rook walnut"' })).results).toEqual([]);
    await release();
    expect((await phrase).results).not.toEqual([]);
    expect((await misspelt).suggestion).toBe('raven magpie meadow harvest');
  });

  test('ends at its next step when its client has gone', async () => {
    const { node } = await served();
    const gone = new AbortController();
    const call = vi.spyOn(node.swarm.rpc, 'call');
    const search = node.searcher.search({ query: COSTLY['500 ORs'], signal: gone.signal });
    await setImmediate();
    gone.abort(new Error('gone'));
    await expect(search).rejects.toThrow('gone');
    expect(call).not.toHaveBeenCalled();
  });

  test('past its budget is refused, here or at two peers, but not at the word of one peer', async () => {
    const nodes = await startSwarm(3, { shape: { replicas: 2 } });
    await publish(nodes[0], PAGES);
    await settle(nodes[0]);
    const { client } = await serveApi(nodes[0]);
    const refuse = (node: Node) => Object.assign(node.shared.index, { maxWork: 0 });
    const expected = await client.search({ query: 'ro*' });
    for (const node of nodes.slice(1)) {
      refuse(node);
      const { results, coverage } = await client.search({ query: 'ro*' });
      expect([results, coverage]).toEqual([expected.results, expected.coverage]);
      Object.assign(node.shared.index, { maxWork: undefined });
    }
    nodes.slice(1).forEach(refuse);
    await expect(client.search({ query: 'ro*' })).rejects.toMatchObject({
      code: 'query-limit',
      message: expect.stringMatching(/^the query needs more work than the member 12D3\w+ gives to one; use fewer/),
    });
    refuse(nodes[0]);
    await expect(client.search({ query: 'ro*', local: true })).rejects.toMatchObject({
      code: 'query-limit',
      message: expect.stringContaining('more work than this node gives'),
    });
  });
});

describe('a pasted passage', () => {
  const common = many(260, (i) => `c${i}x`);
  const rare = many(40, (i) => `r${i}x`);
  const source = page('http://source.test/', [...common, ...rare].join(' '));
  // The earlier a rare word stands, the more pages have it.
  const others = rare.map((_, i) => page(`http://other${i}.test/`, [...common, ...rare.slice(0, i)].join(' ')));

  test.each(['ifl', 'ifg'] as const)('is answered from its weightiest words at every node under %s', async (layout) => {
    const swarm = await SimSwarm.of(3, { settings: { shape: { layout, replicas: 1 } } });
    await swarm.run(publish(swarm.nodes[0], [source, ...others, ...PAGES]));
    await swarm.settle();
    const search = (node: Node, query: string, match?: 'all') =>
      swarm.run(node.searcher.search({ query, match, explain: true }));
    const wordsIn = (query = '') => new Set(query.match(/\b[cru]\d+x/g));
    const answers = [];
    for (const node of swarm.nodes) answers.push(await search(node, source.text));
    for (const { explain, results } of answers) {
      expect(wordsIn(explain?.query)).toEqual(new Set(rare.slice(8)));
      expect(results[0].url).toBe(source.url);
      expect(results).toEqual(answers[0].results);
    }

    const [node] = swarm.nodes;
    const altered = await search(node, `u1x u2x ${source.text} -site:source.test`);
    expect(wordsIn(altered.explain?.query)).toEqual(new Set(['u1x', ...rare.slice(8)]));
    expect([altered.relaxed, altered.results[0].url]).toEqual([true, others[39].url]);
    expect(wordsIn((await search(node, source.text, 'all')).explain?.query).size).toBe(300);
    expect(wordsIn((await search(node, common.join(' OR '))).explain?.query).size).toBe(260);
  });
});
