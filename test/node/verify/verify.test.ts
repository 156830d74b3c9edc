import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { compareHits, MAX_IMPACT, pageId, PARTITIONS, termPartition } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { GET_PROOF, GET_SNIPPETS, PageHeader, PageRecord, signRecord, sleep } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { page, randomQueries, randomWords } from '../../support/corpus.js';
import { idOf, PAGES, swarmOfStrangers } from './strangers.js';

afterEach(() => void vi.restoreAllMocks());

/** Has a home put one page first, with a score that some page could have. */
function inflateAtHome(node: Node, url: string) {
  const { shard } = node.shared.index;
  const top = shard.top;
  vi.spyOn(shard, 'top').mockImplementation(async (partitions, query, k, after) => {
    const ranking = await top(partitions, query, k, after);
    const score = query.words.reduce((sum, { multiplier }) => sum + multiplier * MAX_IMPACT, 0);
    const hits = ranking.hits.map((hit) => (hit.id === pageId(url) ? { ...hit, score } : hit));
    return { ...ranking, hits: hits.sort(compareHits) };
  });
}

function omitAtHome(node: Node, url: string) {
  const { shard } = node.shared.index;
  const top = shard.top;
  vi.spyOn(shard, 'top').mockImplementation(async (partitions, query, k, after) => {
    const ranking = await top(partitions, query, k + 1, after);
    return { ...ranking, hits: ranking.hits.filter(({ id }) => id !== pageId(url)).slice(0, k) };
  });
}

/** Gives one page another impact in a holder's term lists. With 0 it is left out. */
function alterLists(node: Node, url: string, impact: number) {
  const { shard } = node.terms!.postings!;
  const { sorted } = shard;
  vi.spyOn(shard, 'sorted').mockImplementation(async (term, averages) => {
    const { ids, impacts } = await sorted(term, averages);
    const hits = Array.from(ids, (id, i) => ({ id, score: id === pageId(url) ? impact : impacts[i], day: 0 }))
      .filter(({ score }) => score > 0)
      .sort(compareHits);
    return { ids: Float64Array.from(hits, ({ id }) => id), impacts: Uint16Array.from(hits, ({ score }) => score) };
  });
}

describe.each(['ifl', 'ifg'] as const)('under %s', (layout) => {
  let world: Awaited<ReturnType<typeof swarmOfStrangers>>;
  let honest: Awaited<ReturnType<typeof world.search>>;
  let all: string[];
  beforeAll(async () => {
    world = await swarmOfStrangers({ layout, replicas: 2 });
    honest = await world.search('crow');
    all = (await world.search('crow', { limit: 100 })).results.map(({ url }) => url);
  });
  afterEach(() => world.reset());

  /** The member that scores the word for this page, and that the asker will turn to. */
  const scorerOf = (url: string) => {
    const holder = world.members.find((member) => member.terms?.follower.ready.has(termPartition('crow')));
    const node = holder ?? world.holderOf(url);
    world.prefer(node);
    return node;
  };
  const homeFor = (url: string) => {
    const node = world.holderOf(url);
    world.prefer(node);
    return node;
  };
  const expectCaught = async (liar: Node, fault: string, url?: string) => {
    const { verification, results, coverage } = await world.search('crow', { verify: true });
    expect(verification).toMatchObject({ caught: [{ peer: idOf(liar), fault, ...(url && { url }) }], disputed: [] });
    expect({ results, coverage }).toEqual({ results: honest.results, coverage: honest.coverage });
    expect(world.members.map(idOf).filter((peer) => world.health.isDistrusted(peer))).toEqual([idOf(liar)]);
    expect((await world.search('crow')).results).toEqual(honest.results);
  };

  test('every kind of search passes verification among honest peers', async () => {
    const requests = [
      ...randomQueries(seededRandom(2), 6),
      { query: '"rook rook" -jay' },
      { query: 'ro* site:host1.test sort:date' },
      { query: PAGES[3].url },
      { query: 'rook', view: 'images' as const },
      ...(layout === 'ifg' ? [{ query: 'rook raven', plan: 'fagin' as const }] : []),
    ];
    for (const { query, ...more } of requests) {
      const { results, verification } = await world.search(query, { ...more, verify: true });
      expect(results).toEqual((await world.search(query, more)).results);
      expect(verification).toMatchObject({ caught: [], disputed: [], compared: verification!.answers });
      expect(verification!.records).toBeGreaterThanOrEqual(results.length);
    }
  });

  test('a peer that inflates is named, dropped from the answer and avoided', async () => {
    const url = all.at(-1)!;
    const liar = scorerOf(url);
    if (layout === 'ifl') inflateAtHome(liar, url);
    else alterLists(liar, url, MAX_IMPACT);
    expect((await world.search('crow')).results).not.toEqual(honest.results);
    await expectCaught(liar, 'inflated', url);
  });

  test('a peer that omits is named', async () => {
    const liar = scorerOf(all[0]);
    if (layout === 'ifl') omitAtHome(liar, all[0]);
    else alterLists(liar, all[0], 0);
    expect((await world.search('crow')).results.map(({ url }) => url)).not.toContain(all[0]);
    await expectCaught(liar, 'omitted', all[0]);
  });

  test('a peer that says no page has the word is named', async () => {
    const liar = scorerOf(all[0]);
    const source = (layout === 'ifl' ? liar.shared.index : liar.terms!.postings!).shard;
    const statistics = source.statistics as (...question: unknown[]) => Promise<{ frequencies: number[] }>;
    vi.spyOn(source as { statistics: typeof statistics }, 'statistics').mockImplementation(async (...question) => {
      const answer = await statistics(...question);
      return { ...answer, frequencies: answer.frequencies.map(() => 0), restOnly: answer.frequencies.map(() => 0) };
    });
    await expectCaught(liar, 'omitted');
  });

  test('a home that withholds a page from the window, or its snippet, is named', async () => {
    const liar = homeFor(all[0]);
    const { shard } = liar.shared.index;
    const evidence = shard.evidence;
    vi.spyOn(shard, 'evidence').mockImplementation(async (ids, words) =>
      (await evidence(ids, words)).map((found) => (found?.summary.url === all[0] ? undefined : found)),
    );
    await expectCaught(liar, 'omitted', all[0]);
    vi.restoreAllMocks();
    world.reset();
    world.tamper(liar, GET_SNIPPETS, () => ({ pages: [] }));
    await expectCaught(liar, 'omitted');
  });

  test('a made-up snippet, and a title that the home has signed itself, are caught', async () => {
    const liar = homeFor(all[0]);
    world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
      pages: pages.map((shown) => ({ ...shown, snippet: 'buy pills', highlights: [] })),
    }));
    await expectCaught(liar, 'forged');
    world.reset();
    world.tamper(liar, GET_SNIPPETS, ({ pages }) => ({
      pages: pages.map((shown) => {
        const record = PageRecord.decode(shown.header);
        const header = { ...PageHeader.decode(record.header), title: 'buy pills' };
        return { ...shown, header: signRecord(liar.swarm.recordSigner, header, record) };
      }),
    }));
    await expectCaught(liar, 'forged');
  });

  test('a false proof gets no honest replica accused', async () => {
    const framer = world.holderOf(all[0]);
    world.prefer(world.members.find((node) => node !== framer)!);
    world.tamper(framer, GET_PROOF, (proof) => ({ ...proof, record: new Uint8Array() }));
    const { verification, results } = await world.search('crow', { verify: true });
    expect(verification!.caught.filter(({ peer }) => peer !== idOf(framer))).toEqual([]);
    expect(results).toEqual(honest.results);
  });

  test('a liar that withholds the digest of its index is disputed', async () => {
    const liar = scorerOf(all[0]);
    if (layout === 'ifl') omitAtHome(liar, all[0]);
    else alterLists(liar, all[0], 0);
    world.tamper(liar, GET_PROOF, (proof) => ({ ...proof, indexed: undefined, followed: undefined }));
    const { verification } = await world.search('crow', { verify: true });
    expect(verification).toMatchObject({ caught: [], disputed: [{ peers: [idOf(liar)], url: all[0] }] });
  });

  test('writes in flight get nobody accused', async () => {
    const { swarm, asker, members } = await swarmOfStrangers({ layout, replicas: 2 }, 3, { jitterMs: 150 });
    const random = seededRandom(3);
    const links = () => [{ url: PAGES[Math.floor(random() * 6)].url, text: randomWords(random, 2), endorsed: true }];
    const done = new AbortController();
    const write = async () => {
      while (!done.signal.aborted) {
        const { url } = PAGES[Math.floor(random() * 6)];
        const text = `walnut ${randomWords(random, 1 + Math.floor(random() * 9))}`;
        const change =
          random() < 0.3
            ? { kind: 'removed' as const, url }
            : { kind: 'page' as const, page: page(url, text, { links: links() }) };
        await Promise.all(await members[0].publisher.publish([change], 'shared'));
        await sleep(swarm.clock, random() * 600);
      }
    };
    const writer = write();
    const reports = [];
    for (let i = 0; i < 20; i++) {
      const node = i % 2 === 0 ? asker : members[1];
      reports.push((await swarm.run(node.searcher.search({ query: 'walnut', verify: true }))).verification!);
    }
    done.abort();
    await swarm.run(writer);
    expect(reports.flatMap(({ caught }) => caught)).toEqual([]);
    // The searches did meet writes.
    expect(reports.filter(({ disputed }) => disputed.length > 0).length).toBeGreaterThan(3);
    await swarm.settle();
    const { verification } = await swarm.run(asker.searcher.search({ query: 'walnut', verify: true }));
    expect(verification).toMatchObject({ caught: [], disputed: [] });
  });
});

test('an only replica that inflates is named by its own record, and the answer is partial', async () => {
  const { search, holderOf } = await swarmOfStrangers({ replicas: 1 }, 2);
  const { url } = (await search('crow', { limit: 100 })).results.at(-1)!;
  const liar = holderOf(url);
  inflateAtHome(liar, url);
  const { verification, coverage, results } = await search('crow', { verify: true });
  expect(verification).toMatchObject({ caught: [{ peer: idOf(liar), fault: 'inflated', url }], compared: 0 });
  expect(coverage.answered).toBe(PARTITIONS - liar.holdings.whole.size);
  expect(results.map((result) => idOf(holderOf(result.url)))).not.toContain(idOf(liar));
});
