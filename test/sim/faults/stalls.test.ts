import { expect, test, vi } from 'vitest';
import { Crawler } from '../../../crawl/mod.js';
import { PARTITIONS } from '../../../index/mod.js';
import { READ_FEED } from '../../../protocol/mod.js';
import { publish, randomPages, ranking } from '../../support/corpus.js';
import { SimSwarm } from '../swarm.js';
import { grow } from './growth.js';
import { SimWeb } from './web.js';

test('a follower turns to another replica when a feed never ends', async () => {
  const swarm = await SimSwarm.of(4, { settings: { shape: { layout: 'ifg', replicas: 2 } } });
  const [follower, , , endless] = swarm.nodes;
  const { rpc } = follower.swarm;
  const call = rpc.call.bind(rpc);
  let answers = 0;
  vi.spyOn(rpc, 'call').mockImplementation(async (peer, method, request, options) => {
    const answer = await call(peer, method, request, options);
    if (peer !== endless.swarm.self || method.id !== READ_FEED.id) return answer;
    answers++;
    return { changes: [], cursors: [], more: true };
  });
  await swarm.run(publish(swarm.nodes[1], randomPages(swarm.random, 80)));
  await swarm.settle(120_000);
  expect(answers).toBeGreaterThan(100);
  expect(follower.terms?.follower.ready.equals(follower.holdings.assigned)).toBe(true);
  const exact = await swarm.run(ranking(follower, { query: 'raven nest', plan: 'broadcast' }));
  expect(exact.coverage.answered).toBe(PARTITIONS);
  expect(await swarm.run(ranking(follower, { query: 'raven nest' }))).toEqual(exact);
});

test('a leaver that crashes before its hosts are handed over is marked absent, and the crawl finishes', async () => {
  const settings = { crawlDelayMs: 30_000, graceMs: 30_000 };
  const swarm: SimSwarm = new SimSwarm({ settings, world: (world) => ({ ...world, fetcher: web.fetcher }) });
  const web = new SimWeb(swarm.clock, swarm.random, 6);
  await swarm.grow(3);
  await swarm.settle();
  const [owner, ...others] = swarm.nodes;
  await swarm.run(owner.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  await swarm.clock.advance(40_000);
  const leaver = others.find(({ crawling }) => crawling.status().queued > 0)!;
  const stuck = vi.spyOn(Crawler.prototype, 'handOver').mockResolvedValue(undefined);
  leaver.swarm.membership.retire();
  await swarm.clock.advance(20_000);
  expect(leaver.holdings.whole.size).toBeLessThanOrEqual(1);
  const id = await swarm.stop(leaver);
  stuck.mockRestore();
  await swarm.clock.advance(900_000);
  expect(owner.swarm.roster.get(id)?.absence).toBeDefined();
  await swarm.settle();
  expect((await swarm.run(owner.observer.status())).pages.swarm).toBe(web.pages.size);
});

test('joins two seconds apart move little more than they must', async () => {
  const { least, moved } = await grow({ pages: 2500, words: 200, shape: {}, gap: 2000 });
  expect(moved / least).toBeLessThanOrEqual(1.3);
}, 300_000);

test('a joiner that someone waits for copies at once', async () => {
  const swarm = await SimSwarm.of(1);
  await swarm.run(publish(swarm.nodes[0], randomPages(swarm.random, 1700)));
  await swarm.settle();
  const joiner = await swarm.add();
  await swarm.clock.advance(1000);
  expect(joiner.shared.pages.pages).toBe(0);
  const settled = joiner.observer.wait('settled');
  await swarm.clock.advance(1000);
  expect(joiner.shared.pages.pages).toBeGreaterThan(0);
  await swarm.run(settled);
}, 120_000);
