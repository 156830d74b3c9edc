import { describe, expect, test } from 'vitest';
import { homeOf, pageId, PARTITIONS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomQueries, ranking, urls } from '../../support/corpus.js';

const pages = randomPages(seededRandom(1), 200);
const queries = randomQueries(seededRandom(2), 12);
const GRACE_MS = 60_000;

async function loneAnswers(corpus = pages) {
  const lone = await SimSwarm.of(1);
  await lone.run(publish(lone.nodes[0], corpus));
  await lone.settle();
  return answers(lone, lone.nodes[0]);
}

function answers(swarm: SimSwarm, node: Node) {
  return swarm.run(Promise.all(queries.map((query) => ranking(node, query))));
}

async function expectWhole(swarm: SimSwarm, expected: Awaited<ReturnType<typeof answers>>, count = pages.length) {
  await swarm.settle();
  for (const node of swarm.nodes) expect(await answers(swarm, node)).toEqual(expected);
  const copies = swarm.nodes.reduce((sum, member) => sum + member.shared.pages.pages, 0);
  expect(copies).toBe(count * Math.min(3, swarm.nodes.length));
}

describe.each([
  ['ifl', { layout: 'ifl' }, 'broadcast'],
  ['ifg', { layout: 'ifg' }, 'threshold'],
  ['ifl with routing', { routing: true }, 'routed'],
] as const)('under %s', (_, shape, plan) => {
  async function filled(size: number) {
    const swarm = await SimSwarm.of(size, { settings: { shape, graceMs: GRACE_MS } });
    expect(await swarm.run(publish(swarm.nodes.at(-1)!, pages))).toEqual([]);
    await swarm.settle();
    return swarm;
  }

  test('joiners take over their share, and searches stay exact meanwhile', async () => {
    const expected = await loneAnswers();
    expect(expected[0].results).toHaveLength(10);
    const swarm = await filled(1);
    while (swarm.nodes.length < 7) expect(await answers(swarm, await swarm.add())).toEqual(expected);
    await expectWhole(swarm, expected);
    const { cost } = await swarm.run(swarm.nodes[3].searcher.search({ query: 'raven' }));
    expect(cost.plan).toBe(plan);
  });

  test('two of five may die, and after the grace period the others restore the copies', async () => {
    const expected = await loneAnswers();
    const swarm = await filled(5);
    await swarm.stop(swarm.nodes[0]);
    await swarm.stop(swarm.nodes[2]);
    for (const node of swarm.nodes) expect(await answers(swarm, node)).toEqual(expected);
    await expectWhole(swarm, expected);
    await swarm.stop(swarm.nodes[1]);
    expect(await answers(swarm, swarm.nodes[0])).toEqual(expected);
  });

  test.each([
    ['within', GRACE_MS / 4],
    ['after', GRACE_MS * 3],
  ])('a node that returns %s the grace period has the writes and removals that it missed', async (_when, awayMs) => {
    const changed = pages.slice(10).map((one, i) => (i < 40 ? { ...one, text: `${one.text} raven` } : one));
    const swarm = await filled(5);
    const writer = swarm.nodes[4];
    const id = await swarm.stop(swarm.nodes[1]);
    await swarm.run(publish(writer, changed));
    const removals = pages.slice(0, 10).map(({ url }) => ({ kind: 'removed' as const, url }));
    await swarm.run(writer.publisher.publish(removals, 'shared').then((outcomes) => Promise.all(outcomes)));
    await swarm.clock.advance(awayMs);
    const expected = await loneAnswers(changed);
    expect(await answers(swarm, await swarm.start(id))).toEqual(expected);
    await expectWhole(swarm, expected, changed.length);
  });

  test('the halves of a split swarm merge again, with the writes of both', async () => {
    const swarm = await SimSwarm.of(6, { settings: { shape, graceMs: GRACE_MS } });
    const ids = swarm.nodes.map((member) => member.swarm.self);
    swarm.network.split(ids.slice(0, 3), ids.slice(3));
    await swarm.clock.advance(GRACE_MS * 4);
    expect(swarm.nodes[0].swarm.roster.placement.members).toHaveLength(3);
    const writes = [publish(swarm.nodes[0], pages.slice(0, 100)), publish(swarm.nodes[5], pages.slice(100))];
    await swarm.clock.advance(10_000);
    // Only the writes to partitions that lie wholly in the other half have to wait.
    for (const member of [swarm.nodes[0], swarm.nodes[5]]) {
      const { roster } = member.swarm;
      const own = member === swarm.nodes[0] ? pages.slice(0, 100) : pages.slice(100);
      const homeless = own.filter(({ url }) => roster.holders('pages', homeOf(pageId(url))).length === 0);
      expect(member.publisher.backlog).toBe(homeless.length);
    }
    swarm.network.heal();
    expect(await swarm.run(Promise.all(writes))).toEqual([[], []]);
    await swarm.clock.advance(GRACE_MS * 2);
    await expectWhole(swarm, await loneAnswers());
  });

  test('lost messages lose no page', async () => {
    const swarm = await SimSwarm.of(4, { settings: { shape }, jitterMs: 40 });
    swarm.network.loss = 0.15;
    expect(await swarm.run(publish(swarm.nodes[1], pages))).toEqual([]);
    await swarm.add();
    await swarm.clock.advance(20_000);
    swarm.network.loss = 0;
    await expectWhole(swarm, await loneAnswers());
  });
});

test('a node joins though its request for admission, or the answer, is lost', async () => {
  const swarm = await SimSwarm.of(1);
  swarm.network.loss = 0.25;
  for (let joiner = 0; joiner < 5; joiner++) await swarm.add();
  swarm.network.loss = 0;
  await swarm.settle();
  expect(swarm.nodes[0].swarm.roster.active()).toHaveLength(6);
});

test('a quick restart moves no data', async () => {
  const swarm = await SimSwarm.of(5);
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  const heads = () =>
    new Map(
      swarm.nodes.map((member) => [
        member.swarm.self,
        Array.from({ length: PARTITIONS }, (_, partition) => member.shared.pages.summary(partition).head),
      ]),
    );
  const before = heads();
  const id = await swarm.stop(swarm.nodes[2]);
  await swarm.clock.advance(60_000);
  await swarm.start(id);
  await swarm.settle();
  expect(heads()).toEqual(before);
});

test('partitions with no living copy make the answer partial until their holder returns', async () => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { replicas: 1 }, graceMs: GRACE_MS } });
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  const held = swarm.nodes[2].holdings.whole.size;
  const id = await swarm.stop(swarm.nodes[2]);
  for (const wait of [0, GRACE_MS * 3]) {
    await swarm.clock.advance(wait);
    const { coverage, results } = await swarm.run(swarm.nodes[0].searcher.search({ query: 'rook' }));
    expect(coverage).toEqual({ answered: PARTITIONS - held, of: PARTITIONS });
    expect(results).toHaveLength(10);
  }
  await swarm.start(id);
  await swarm.settle();
  expect(await answers(swarm, swarm.nodes[0])).toEqual(await loneAnswers());
});

test('a write waits in the outbox, across a restart, until a replica is back', async () => {
  const swarm = await SimSwarm.of(1);
  const client = await swarm.add({ role: 'client' });
  const holder = await swarm.stop(swarm.nodes[0]);
  const write = { kind: 'page' as const, page: page('http://a.test/', 'walnut') };
  expect(await swarm.run(client.publisher.publish([write], 'shared'))).toHaveLength(1);
  const writer = await swarm.stop(client);
  await swarm.start(holder);
  await swarm.start(writer, { role: 'client' });
  await swarm.clock.advance(10_000);
  expect(await swarm.run(urls(swarm.nodes[0], 'walnut'))).toEqual(['http://a.test/']);
  expect(swarm.nodes[1].shared.pages.pages).toBe(0);
});

test("only a page's signer or its host's crawler may change it", async () => {
  const swarm = await SimSwarm.of(4);
  const owner = swarm.nodes[0].swarm.roster.placement.crawlerOf('a.test');
  const crawler = swarm.nodes.find((member) => member.swarm.self === owner)!;
  const [author, stranger] = swarm.nodes.filter((node) => node !== crawler);
  const write = (node: Node, text: string) => swarm.run(publish(node, [page('http://a.test/', text)]));
  const found = async (word: string) => {
    await swarm.settle();
    return (await swarm.run(urls(stranger, word))).length;
  };
  expect(await write(author, 'walnut')).toEqual([]);
  expect(await write(stranger, 'walnut')).toEqual([]);
  expect(await write(stranger, 'forgery')).toEqual([expect.stringContaining('only that node')]);
  expect([await found('walnut'), await found('forgery')]).toEqual([1, 0]);
  expect(await write(author, 'hazel')).toEqual([]);
  expect(await write(crawler, 'almond')).toEqual([]);
  expect([await found('hazel'), await found('almond')]).toEqual([0, 1]);
});
