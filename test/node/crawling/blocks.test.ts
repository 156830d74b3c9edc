import { expect, test } from 'vitest';
import { PARTITIONS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { Blocklist } from '../../../node/blocklist/blocklist.js';
import { SimWeb } from '../../sim/faults/web.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish } from '../../support/corpus.js';
import { html } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { contents, crawl, serve, shared, tree } from './support.js';

const pagesOf = (host: string, count: number) =>
  Array.from({ length: count }, (_, i) => page(`http://${host}/${i}`, `walnut ${host} ${i}`));
const heldOf = async (node: Node, host: string) =>
  Object.keys(await contents(node.shared, node.own)).filter((url) => url.includes(host));
const total = async (node: Node, q: string) => (await node.searcher.search({ query: q })).total;

test('a blocked host is neither shown nor crawled', async () => {
  const [site, other] = await Promise.all([serve(tree('site', 3)), serve({})]);
  other.routes['/'] = html('other', site.url('/'));
  let node = await startTestNode();
  await node.crawling.block([site.url('/'), 'Example.ORG']);
  node = await node.restart();
  await crawl(node, { seeds: [other.url('/')], scope: 'web' });
  expect([site.log, node.blocklist.hides('https://www.example.org:8443/a')]).toEqual([[], true]);
  await expect(node.crawling.crawl({ seeds: [site.url('/')] })).rejects.toMatchObject({ code: 'blocked' });
  await node.crawling.unblock([site.host]);
  expect((await crawl(node, { seeds: [site.url('/')] })).pages).toBe(3);
});

test('told to, a lone node deletes what it crawled and imported of a blocked host, and can crawl it again', async () => {
  const site = await serve(tree('site', 7));
  const node = await startTestNode();
  await crawl(node, { seeds: [site.url('/')] });
  const imports = (host: string) =>
    pagesOf(host, 20).map((one) => ({ kind: 'page' as const, page: one, imported: true }));
  await Promise.all(await node.publisher.publish([...imports('www.spam.test'), ...imports('good.test')], 'shared'));
  await Promise.all(await node.publisher.publish(imports('spam.test'), 'private'));
  expect(await node.crawling.block([site.host, 'spam.test'], { delete: true })).toMatchObject({
    deleted: 47,
    hidden: 0,
  });
  await settle(node);
  expect([await heldOf(node, site.host), await heldOf(node, 'spam.test')]).toEqual([[], []]);
  expect(await heldOf(node, 'good.test')).toHaveLength(20);
  expect(node.swarm.roster.get(node.swarm.self)?.declined.size).toBe(0);

  await node.crawling.unblock([site.host]);
  await crawl(node, { seeds: [site.url('/')] });
  expect(await heldOf(node, site.host)).toHaveLength(7);
});

test.each(['ifl', 'ifg'] as const)(
  'under %s a member hands a blocked host to the others, who go on showing it',
  async (layout) => {
    const nodes = await startSwarm(3, { shape: { layout, replicas: 2 } });
    await publish(nodes[0], [...pagesOf('www.spam.test', 30), ...pagesOf('good.test', 30)]);
    await settle(nodes[0]);
    const before = await heldOf(nodes[0], 'spam.test');
    const share = nodes[0].holdings.whole;
    expect(await nodes[0].crawling.block(['spam.test'])).toMatchObject({ deleted: 0, hidden: before.length });
    await settle(nodes[0]);
    nodes[0] = await nodes[0].restart();
    await publish(nodes[1], pagesOf('later.spam.test', 30));
    await settle(nodes[0]);
    expect(await Promise.all(nodes.map(async (node) => (await heldOf(node, 'spam.test')).length))).toEqual([0, 60, 60]);
    expect((await Promise.all(nodes.map((node) => heldOf(node, 'good.test')))).flat()).toHaveLength(60);
    expect(await total(nodes[1], 'walnut')).toBe(90);
    const { results, coverage } = await nodes[0].searcher.search({ query: 'walnut', limit: 100 });
    expect([results.length, results.filter(({ url }) => url.includes('spam')), coverage.answered]).toEqual([
      30,
      [],
      PARTITIONS,
    ]);

    await nodes[0].crawling.unblock(['spam.test']);
    await settle(nodes[0]);
    expect([nodes[0].holdings.whole, await heldOf(nodes[0], 'www.spam.test')]).toEqual([share, before]);
  },
);

test('a block costs the swarm no replica: the pages stay until a member comes who takes them', async () => {
  const swarm = await SimSwarm.of(2, { settings: { shape: { replicas: 2 } } });
  const [first] = swarm.nodes;
  // These are more pages than one step of the scan reads.
  await swarm.run(publish(first, [...pagesOf('good.test', 600), ...pagesOf('spam.test', 40)]));
  await swarm.settle();
  expect(await swarm.run(first.crawling.block(['spam.test']))).toMatchObject({
    deleted: 0,
    hidden: 40,
    message: expect.stringContaining('goes on storing 40 pages'),
  });
  await swarm.settle();
  expect(Object.keys(await swarm.run(shared(first)))).toHaveLength(640);
  await swarm.add();
  await swarm.settle();
  const held = await swarm.run(Promise.all(swarm.nodes.map((node) => heldOf(node, 'spam.test'))));
  expect(held.map(({ length }) => length)).toEqual([0, 40, 40]);
});

test('a block deletes pages that the crawler has no history of, as after a move or a restore', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  await swarm.run(publish(node, [...pagesOf('spam.test', 5), ...pagesOf('good.test', 2)]));
  await swarm.run(publish(node, pagesOf('www.spam.test', 3), 'private'));
  expect(await swarm.run(node.crawling.block(['spam.test'], { delete: true }))).toMatchObject({
    deleted: 8,
    hidden: 0,
  });
  await swarm.settle();
  expect(await swarm.run(heldOf(node, '.test'))).toHaveLength(2);

  await swarm.add();
  await swarm.run(publish(node, pagesOf('junk.test', 3), 'private'));
  expect(await swarm.run(node.crawling.block(['junk.test'], { delete: true }))).toMatchObject({
    deleted: 3,
    hidden: 0,
  });
  expect(await swarm.run(heldOf(node, 'junk.test'))).toEqual([]);
});

test('a block counts the pages of the hosts that it names, and not of those blocked before', async () => {
  const swarm = await SimSwarm.of(2, { settings: { shape: { replicas: 2 } } });
  const [node] = swarm.nodes;
  await swarm.run(publish(node, [...pagesOf('spam.test', 5), ...pagesOf('junk.test', 3)]));
  await swarm.run(node.crawling.block(['spam.test']));
  expect(await swarm.run(node.crawling.block(['junk.test']))).toMatchObject({ hidden: 3 });
});

test('the scan for blocked pages is no crawl, which would let pages count as searchable before their ranks', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  await swarm.run(node.crawling.block(['spam.test']));
  await swarm.settle();
  await swarm.run(publish(node, pagesOf('good.test', 3)));
  const { pending } = await swarm.run(node.observer.status());
  expect([pending.includes('crawling'), pending.includes('repair')]).toEqual([false, true]);
});

test('a block that a crash cut short is carried out at the next start', async () => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { replicas: 2 } } });
  const [first] = swarm.nodes;
  await swarm.run(publish(first, pagesOf('spam.test', 30)));
  await swarm.run(first.crawling.block(['other.test']));
  await swarm.settle();
  const id = await swarm.stop(first);
  const blocklist = await swarm.run(Blocklist.open(first.world.store));
  await swarm.run(blocklist.setBlocked(['other.test', 'spam.test'], true));
  const again = await swarm.start(id);
  await swarm.settle();
  expect(await swarm.run(heldOf(again, 'spam.test'))).toEqual([]);
});

const DAY_MS = 86_400_000;

async function loneCrawler() {
  const swarm: SimSwarm = new SimSwarm({
    settings: { crawlDelayMs: 1000 },
    world: (world) => ({ ...world, fetcher: web.fetcher }),
  });
  const web = new SimWeb(swarm.clock, swarm.random, 1);
  await swarm.grow(1);
  const [node] = swarm.nodes;
  const { id } = await swarm.run(node.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  return { swarm, node, id };
}

test('a block hides pages from counts and completions, and unblock brings each back as it was shared', async () => {
  const swarm = await SimSwarm.of(1);
  let [node] = swarm.nodes;
  await swarm.run(publish(node, pagesOf('spam.test', 5)));
  await swarm.run(publish(node, pagesOf('www.spam.test', 3), 'private'));
  const before = await swarm.run(Promise.all([contents(node.shared), contents(node.own)]));
  expect(await swarm.run(node.crawling.block(['spam.test']))).toMatchObject({ deleted: 0, hidden: 8 });
  node = await swarm.start(await swarm.stop(node));
  await swarm.settle();
  expect(await swarm.run(node.searcher.complete('waln', { private: true }))).toEqual([]);
  expect([node.shared.pages.pages, node.own.pages.pages]).toEqual([0, 0]);
  await swarm.run(node.crawling.unblock(['spam.test']));
  await swarm.settle();
  expect(await swarm.run(Promise.all([contents(node.shared), contents(node.own)]))).toEqual(before);
});

test('pages in the outbox wait out a block without reaching the swarm', async () => {
  const swarm = await SimSwarm.of(2, { settings: { shape: { replicas: 2 } } });
  const [node, other] = swarm.nodes;
  const writes = pagesOf('spam.test', 6).map((one) => ({ kind: 'page' as const, page: one }));
  const blocked = node.publisher.publish(writes, 'shared').then(() => node.crawling.block(['spam.test']));
  expect(await swarm.run(blocked)).toMatchObject({ deleted: 0, hidden: 6 });
  await swarm.settle();
  expect([await swarm.run(heldOf(other, 'spam.test')), node.publisher.backlog]).toEqual([[], 0]);
  await swarm.run(node.crawling.unblock(['spam.test']));
  await swarm.settle();
  expect(await swarm.run(heldOf(other, 'spam.test'))).toHaveLength(6);
});

test.each([false, true])('a paused job goes back to an unblocked host (delete: %s)', async (erase) => {
  const { swarm, node, id } = await loneCrawler();
  await swarm.clock.advance(2500);
  expect((await swarm.run(node.crawling.control(id, 'pause'))).queued).toBeGreaterThan(0);
  await swarm.run(node.crawling.block(['site0.test'], { delete: erase }));
  await swarm.run(node.crawling.unblock(['site0.test']));
  await swarm.run(node.crawling.control(id, 'resume'));
  await swarm.settle();
  expect(node.shared.pages.pages).toBe(5);
});

test('hidden pages outlast their refresh, and are refreshed again after unblock', async () => {
  const { swarm, node: first } = await loneCrawler();
  await swarm.settle();
  await swarm.run(first.crawling.block(['site0.test']));
  const id = await swarm.stop(first);
  await swarm.clock.advance(400 * DAY_MS);
  const node = await swarm.start(id);
  await swarm.clock.advance(120_000);
  await swarm.run(node.crawling.unblock(['site0.test']));
  await swarm.clock.advance(120_000);
  await swarm.settle();
  expect(node.shared.pages.pages).toBe(5);
  expect((await swarm.run(node.crawling.why('http://site0.test/p4'))).reason).toContain('next check');
});
