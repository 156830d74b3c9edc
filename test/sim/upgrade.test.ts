import { describe, expect, test } from 'vitest';
import { PARTITIONS } from '../../index/mod.js';
import type { Node } from '../../node/assembly/node.js';
import type { World } from '../../node/runtime/world.js';
import { PROGRAM_VERSIONS, sleep } from '../../protocol/mod.js';
import { page, publish, randomPages, randomQueries, ranking, urls } from '../support/corpus.js';
import { seededRandom } from './random.js';
import { SimSwarm } from './swarm.js';

const NEWER = { ...PROGRAM_VERSIONS, analyser: PROGRAM_VERSIONS.analyser + 1 };
const pages = randomPages(seededRandom(1), 120);
const queries = randomQueries(seededRandom(2), 6);
const isWhole = ({ coverage }: { coverage: { answered: number } }) => coverage.answered === PARTITIONS;

/** Analysing a page takes a second, and `count` says how many have been analysed. */
function slowAnalysis() {
  const analysed = { count: 0 };
  const world = (plain: World): World => ({
    ...plain,
    work: {
      ...plain.work,
      async analyse(record) {
        analysed.count++;
        await sleep(plain.clock, 1000);
        return plain.work.analyse(record);
      },
    },
  });
  return { analysed, world };
}

describe('a lone node', () => {
  async function filled() {
    const { analysed, world } = slowAnalysis();
    const swarm = await SimSwarm.of(1, { world });
    await swarm.run(publish(swarm.nodes[0], pages.slice(0, 100)));
    await swarm.run(publish(swarm.nodes[0], pages.slice(100), 'private'));
    await swarm.settle();
    analysed.count = 0;
    return { swarm, analysed };
  }

  test('serves partial answers while it builds its index again, also across a restart', async () => {
    const { swarm } = await filled();
    const request = { query: 'rook', private: true };
    const before = await swarm.run(ranking(swarm.nodes[0], request));
    let node = await swarm.start(await swarm.stop(swarm.nodes[0]), { versions: NEWER });
    const seen: { done: number; answered: number }[] = [];
    for (let second = 0; ; second++) {
      if (second === 3) node = await swarm.start(await swarm.stop(node), { versions: NEWER });
      const { reindexing, coverage } = await swarm.run(node.searcher.search(request));
      if (reindexing === undefined) break;
      expect((await swarm.run(node.observer.status())).upgrade.reindexing?.total).toBe(pages.length);
      seen.push({ done: reindexing.done, answered: coverage.answered });
      await swarm.clock.advance(1000);
    }
    expect(seen.length).toBeGreaterThan(4);
    expect(seen.filter(({ answered }) => answered === PARTITIONS)).toEqual([]);
    expect(seen).toEqual(seen.toSorted((a, b) => a.done - b.done || a.answered - b.answered));
    expect(seen.at(-1)!.answered).toBeGreaterThan(seen[0].answered);
    expect(await swarm.run(ranking(node, request))).toEqual(before);
  });

  test('gives stored copies and takes new pages meanwhile', async () => {
    const { swarm } = await filled();
    const node = await swarm.start(await swarm.stop(swarm.nodes[0]), { versions: NEWER });
    expect((await swarm.run(node.searcher.page(pages[7].url))).text).toBe(pages[7].text);
    expect(await swarm.run(publish(node, [page('http://new.test/', 'starling')]))).toEqual([]);
    expect(node.shared.unindexed.size).toBeGreaterThan(0);
    await swarm.settle();
    expect(await swarm.run(urls(node, 'starling'))).toEqual(['http://new.test/']);
  });

  test('keeps its page indexes when only the scoring has changed', async () => {
    const { swarm, analysed } = await filled();
    await swarm.start(await swarm.stop(swarm.nodes[0]), { versions: { ...PROGRAM_VERSIONS, scoring: 99 } });
    await swarm.settle();
    expect(analysed.count).toBe(0);
  });
});

test.each([
  { layout: 'ifl', routing: false },
  { layout: 'ifl', routing: true },
  { layout: 'ifg', routing: false },
] as const)('members upgrade one at a time under %o, and each answer is exact or partial', async (shape) => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { ...shape, replicas: 2 } } });
  const lone = await SimSwarm.of(1);
  const ids = swarm.nodes.map((node) => node.swarm.self);
  const answers = { whole: 0, partial: 0 };
  let sent = 0;
  async function importAndCompare(through: Node) {
    const batch = pages.slice(sent, (sent += 15));
    expect(await swarm.run(publish(through, batch))).toEqual([]);
    expect((await swarm.run(through.observer.wait('searchable'), 600_000)).reached).toBe(true);
    await lone.run(publish(lone.nodes[0], batch));
    await lone.settle();
    for (const request of queries) {
      const expected = await lone.run(ranking(lone.nodes[0], request));
      for (const node of swarm.nodes) {
        const answer = await swarm.run(ranking(node, request));
        answers[isWhole(answer) ? 'whole' : 'partial']++;
        if (isWhole(answer)) expect(answer).toEqual(expected);
      }
    }
  }

  await importAndCompare(swarm.nodes[0]);
  for (const [i, id] of ids.entries()) {
    await swarm.stop(swarm.nodes.find((node) => node.swarm.self === id)!);
    const upgraded = await swarm.start(id, { versions: NEWER });
    await importAndCompare(upgraded);
    await importAndCompare(swarm.nodes[0]);
    // Longer than the grace period, after which a silent member would be taken for gone.
    await swarm.clock.advance(900_000);
    await swarm.settle();
    for (const node of swarm.nodes) {
      const { upgrade, pages: counts } = await swarm.run(node.observer.status());
      expect([upgrade.outdated, counts.swarm]).toEqual([ids.slice(i + 1).sort(), sent]);
      expect((await swarm.run(node.observer.peers())).map(({ state }) => state)).toEqual(['up', 'up', 'up']);
      for (const { url, text } of pages.slice(0, 12))
        expect((await swarm.run(node.searcher.page(url))).text).toBe(text);
    }
  }
  expect(Math.min(answers.whole, answers.partial)).toBeGreaterThan(queries.length * 3);
  answers.partial = 0;
  await importAndCompare(swarm.nodes[0]);
  expect(answers.partial).toBe(0);
});

test('a client that the members have not heard of is refused their indexes if its versions differ', async () => {
  const swarm = await SimSwarm.of(2);
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  const client = await swarm.add({ role: 'client', versions: NEWER });
  // Its roster would keep it from asking at all.
  client.swarm.roster.runsOtherVersions = () => false;
  expect(await swarm.run(ranking(client, { query: 'rook' }))).toMatchObject({ results: [], coverage: { answered: 0 } });
});
