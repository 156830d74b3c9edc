import { describe, expect, test, vi } from 'vitest';
import { homeOf, pageId, PARTITIONS, PartitionSet } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { giveUp } from '../../../node/replication/give-up.js';
import { grow } from '../../sim/faults/growth.js';
import { SimWeb } from '../../sim/faults/web.js';
import { seededRandom } from '../../sim/random.js';
import { type SimOptions, SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, ranking, urls } from '../../support/corpus.js';

const pages = randomPages(seededRandom(1), 80);
const FULL = { answered: PARTITIONS, of: PARTITIONS };
const URL = 'http://a.test/';

const idOf = (member: Node) => member.swarm.self;
const remove = async (member: Node, url: string) =>
  Promise.all(await member.publisher.publish([{ kind: 'removed', url }], 'shared'));

async function filled(size: number, settings: SimOptions['settings'] = {}) {
  const swarm = await SimSwarm.of(size, { settings });
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  return swarm;
}

function holdersOf(swarm: SimSwarm, url: string) {
  return swarm.nodes.filter((member) => member.holdings.whole.has(homeOf(pageId(url))));
}

describe.each(['ifl', 'ifg'] as const)('a stalled peer under %s', (layout) => {
  test('is replaced by its replicas within a second, and is not waited for again', async () => {
    const swarm = await filled(5, { shape: { layout, replicas: 2 } });
    const [asker, ...others] = swarm.nodes;
    const request = { query: 'rook raven' };
    const healthy = await swarm.run(asker.searcher.search(request));
    let delayed = 0;
    for (const other of others) {
      swarm.network.stall(idOf(other));
      const first = await swarm.run(asker.searcher.search(request));
      const second = await swarm.run(asker.searcher.search(request));
      for (const { results, coverage } of [first, second]) expect([results, coverage]).toEqual([healthy.results, FULL]);
      // These are the simulator's milliseconds.
      expect(first.cost.ms).toBeLessThan(1000);
      expect(second.cost.ms).toBeLessThanOrEqual(healthy.cost.ms + 50);
      delayed += Number(first.cost.ms > healthy.cost.ms + 200);
      swarm.network.resume(idOf(other));
      await swarm.clock.advance(40_000);
    }
    expect(delayed).toBeGreaterThan(0);
  });

  test('makes the answer partial only if no replica is left', async () => {
    const swarm = await filled(3, { shape: { layout, replicas: 1 } });
    const [asker, stalled] = swarm.nodes;
    swarm.network.stall(idOf(stalled));
    const { coverage, results, cost } = await swarm.run(asker.searcher.search({ query: 'rook' }));
    expect(coverage.answered).toBe(PARTITIONS - stalled.holdings.whole.size);
    expect(results).toHaveLength(10);
    expect(cost.ms).toBeLessThan(4000);
  });
});

test("a node's removal outranks its own update, though they reached different replicas", async () => {
  const swarm = await SimSwarm.of(2, { settings: { shape: { replicas: 2 } } });
  const [first, second] = swarm.nodes.map(idOf);
  const writer = await swarm.add({ role: 'client' });
  swarm.network.split([second]);
  for (const text of ['walnut one', 'walnut two', 'walnut three']) await swarm.run(publish(writer, [page(URL, text)]));
  swarm.network.split([first]);
  await swarm.run(remove(writer, URL));
  swarm.network.heal();
  await swarm.settle();
  expect(await swarm.run(urls(writer, 'walnut'))).toEqual([]);
});

test('replicas that were both away do not vouch for each other', async () => {
  const swarm = await filled(3);
  const [a, b] = [await swarm.stop(swarm.nodes[1]), await swarm.stop(swarm.nodes[1])];
  await swarm.run(publish(swarm.nodes[0], [page(URL, 'walnut')]));
  swarm.network.split([a, b]);
  await swarm.start(a);
  const node = await swarm.start(b);
  await swarm.clock.advance(30_000);
  expect((await swarm.run(ranking(node, { query: 'walnut' }))).coverage.answered).toBe(0);
  swarm.network.heal();
  await swarm.clock.advance(30_000);
  expect(await swarm.run(ranking(node, { query: 'walnut' }))).toMatchObject({
    results: [{ url: URL }],
    coverage: FULL,
  });
});

test('a wrong clock loses no write, nor does setting it right', async () => {
  let skewMs = 0;
  const swarm: SimSwarm = new SimSwarm({ world: (world) => ({ ...world, clock: swarm.clock.skewed(skewMs) }) });
  await swarm.grow(3);
  let writer = await swarm.add();
  for (const [years, word] of [
    [10, 'walnut'],
    [-10, 'hazel'],
    [0, 'almond'],
  ] as const) {
    skewMs = years * 365 * 86_400_000;
    writer = await swarm.start(await swarm.stop(writer));
    expect(await swarm.run(publish(writer, [page(URL, word)]))).toEqual([]);
    await swarm.settle();
    for (const node of swarm.nodes) expect(await swarm.run(urls(node, word))).toEqual([URL]);
  }
});

test('status shows what lacks replicas, when repair will start, and what it has left to copy', async () => {
  const swarm = await filled(4, { graceMs: 60_000 });
  const status = () => swarm.run(swarm.nodes[0].observer.status());
  const { holdings, shared } = swarm.nodes[3];
  const [lacking, pagesLacking] = [holdings.whole.size, shared.pages.pages];
  const id = await swarm.stop(swarm.nodes[3]);
  expect(await status()).toMatchObject({ unreachable: [id], partitions: { lacking, lost: 0 }, repair: { copies: 0 } });
  await swarm.clock.advance(20_000);
  expect((await status()).repair.graceSeconds).toBe(40);
  const seen = [];
  for (let now = await status(); now.partitions.lacking > 0; now = await status()) {
    if (now.unreachable.length > 0) await swarm.clock.advance(200);
    else seen.push(now.repair);
  }
  expect(seen[0]).toEqual({ copies: lacking, pages: pagesLacking });
  expect(new Set(seen.map(({ copies }) => copies)).size).toBeGreaterThan(1);
  expect((await status()).repair).toEqual({ copies: 0, pages: 0 });
});

test.each(['ifl', 'ifg'] as const)('lost partitions count as unanswered until given up, under %s', async (layout) => {
  const swarm = await filled(3, { shape: { layout, replicas: 1 } });
  const [victim] = holdersOf(swarm, URL);
  const [lost, pagesLost] = [victim.holdings.whole.size, victim.shared.pages.pages];
  const id = await swarm.stop(victim);
  const [operator, other] = swarm.nodes;
  const waiting = publish(other, [page(URL, 'walnut')]);
  await swarm.clock.advance(10_000);
  expect(other.publisher.backlog).toBe(1);
  expect((await swarm.run(ranking(other, { query: 'rook' }))).coverage.answered).toBe(PARTITIONS - lost);

  expect(await swarm.run(giveUp(operator.swarm, operator.holdings))).toEqual({ members: [id], partitions: lost });
  expect(await swarm.run(waiting, 30_000)).toEqual([]);
  await swarm.settle(30_000);
  expect(await swarm.run(ranking(other, { query: 'walnut' }))).toMatchObject({
    results: [{ url: URL }],
    coverage: FULL,
  });
  expect((await swarm.run(other.observer.status())).pages.swarm).toBe(pages.length + 1 - pagesLost);
  expect(await swarm.run(giveUp(operator.swarm, operator.holdings))).toEqual({ members: [], partitions: 0 });

  await swarm.start(id);
  await swarm.settle();
  expect((await swarm.run(other.observer.status())).pages.swarm).toBe(pages.length + 1);
});

test('a leaver hands over the only copies, its outbox and the frontier of a running crawl', async () => {
  const settings = { shape: { replicas: 1 }, crawlDelayMs: 3000 };
  const swarm: SimSwarm = new SimSwarm({ settings, world: (world) => ({ ...world, fetcher: web.fetcher }) });
  const web = new SimWeb(swarm.clock, swarm.random, 6);
  await swarm.grow(3);
  await swarm.run(swarm.nodes[0].crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  await swarm.clock.advance(8000);
  const leaver = swarm.nodes.slice(1).find(({ crawling }) => crawling.status().queued > 0)!;
  const written = publish(leaver, pages);
  expect((await swarm.run(leaver.departure.handOver())).outcome).toBe('done');
  expect([await written, leaver.crawling.status().queued]).toEqual([[], 0]);
  await swarm.stop(leaver);
  // Far less than the grace period.
  await swarm.settle(60_000);
  const status = await swarm.run(swarm.nodes[0].observer.status());
  expect(status).toMatchObject({ members: 2, pages: { swarm: pages.length + web.pages.size } });
});

test('the last member cannot hand over, and keeps its pages', async () => {
  const swarm = await filled(2);
  const outcomes = await swarm.run(Promise.all(swarm.nodes.map((member) => member.departure.handOver())));
  const stayers = swarm.nodes.filter((_, i) => outcomes[i].outcome === 'alone');
  expect(stayers.length).toBeGreaterThan(0);
  await swarm.settle();
  for (const member of stayers) expect(member.shared.pages.pages).toBe(pages.length);
});

test("an update that is refused because its host has just moved is fetched again by the host's next crawler", async () => {
  let beforeAnswer = (_url: string) => {};
  const swarm: SimSwarm = new SimSwarm({
    world: (world) => {
      const fetch: typeof web.fetcher.fetch = (request) => {
        beforeAnswer(request.url);
        return web.fetcher.fetch(request);
      };
      return { ...world, fetcher: { ...web.fetcher, fetch } };
    },
  });
  const web = new SimWeb(swarm.clock, swarm.random, 1);
  const [seed] = web.seeds;
  await swarm.grow(3);
  await swarm.settle();
  const crawler = swarm.nodes.find(
    (member) => member.swarm.roster.placement.crawlerOf('site0.test') === member.swarm.self,
  )!;
  const author = swarm.nodes.find((node) => node !== crawler)!;
  await swarm.run(publish(author, [page(seed, 'walnut')]));
  beforeAnswer = (url) => url === seed && crawler.swarm.membership.retire();
  await swarm.run(author.crawling.crawl({ seeds: [seed], depth: 0 }));
  await swarm.settle();
  expect([await swarm.run(urls(author, 'walnut')), await swarm.run(urls(author, 'edit'))]).toEqual([[], [seed]]);
});

test('growing from one node to eight moves little more than it must, and full answers stay exact', async () => {
  const { least, moved, exact } = await grow({ pages: 150, words: 600, shape: {}, gap: 0 });
  expect(moved / least).toBeGreaterThanOrEqual(1);
  expect(moved / least).toBeLessThanOrEqual(1.3);
  expect(exact).toBeGreaterThan(2);
});

test('ranks outlast the loss of a partition, so its return brings no wrong answer with full coverage', async () => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { replicas: 1 }, graceMs: 10_000 } });
  const linked = pages.map((one, i) => ({ ...one, links: [{ url: pages[i % 9].url, text: 'rook', endorsed: true }] }));
  await swarm.run(publish(swarm.nodes[0], linked));
  await swarm.settle();
  const ask = () => swarm.run(ranking(swarm.nodes[0], { query: 'rook' }));
  const before = await ask();
  const id = await swarm.stop(swarm.nodes[2]);
  await swarm.clock.advance(120_000);
  await swarm.start(id);
  for (let i = 0; i < 20 && (await ask()).coverage.answered < PARTITIONS; i++) await swarm.clock.advance(50);
  expect(await ask()).toEqual(before);
});

test('a partition that is placed elsewhere and back during its copy is not ready without the writes between', async () => {
  const swarm = await filled(3, { shape: { replicas: 2 } });
  const [writer, , member] = swarm.nodes;
  const { membership } = member.swarm;
  const move = async (declined: PartitionSet) => {
    membership.decline(declined);
    await swarm.clock.advance(20_000);
  };
  await move(PartitionSet.ALL);
  await swarm.settle();
  // A copy ends with a wait for the index, which is drawn out here.
  let release = () => {};
  vi.spyOn(member.shared, 'indexed').mockReturnValueOnce(new Promise((resolve) => (release = resolve)));
  await move(PartitionSet.NONE);
  await move(PartitionSet.ALL);
  await swarm.run(
    publish(
      writer,
      Array.from({ length: 40 }, (_, i) => page(`http://late${i}.test/`, 'late')),
    ),
  );
  await move(PartitionSet.NONE);
  expect(member.holdings.whole.size).toBe(0);

  const lacking = new Set<number>();
  membership.onChange(() => {
    for (const partition of member.holdings.ready) {
      const { pages: held } = member.shared.pages.summary(partition);
      if (swarm.nodes.some((node) => node.shared.pages.summary(partition).pages > held)) lacking.add(partition);
    }
  });
  release();
  await swarm.settle();
  expect([[...lacking], member.holdings.ready.equals(member.holdings.assigned)]).toEqual([[], true]);
});
