import { expect, test } from 'vitest';
import { seedEntry } from '../../../crawl/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { RemoveRequest } from '../../../node/crawling/contract.js';
import { FORWARD_URLS, JobRecord, LIST_JOBS, Rpc, Signed } from '../../../protocol/mod.js';
import { SimWeb } from '../../sim/faults/web.js';
import { SimSwarm } from '../../sim/swarm.js';
import { urls } from '../../support/corpus.js';
import { idOf } from '../verify/strangers.js';

const [ROOT, LEAF] = ['http://site0.test/', 'http://site0.test/p4'];
const REMOVALS: [string, RemoveRequest, number][] = [
  ['page', { urls: [LEAF] }, 9],
  ['site', { site: 'site0.test' }, 5],
];

/** Two sites of five pages, crawled for a node that is not the first site's crawler. */
async function crawled() {
  const swarm: SimSwarm = new SimSwarm({
    settings: { crawlDelayMs: 0, graceMs: 10_000 },
    world: (world) => ({ ...world, fetcher: web.fetcher }),
  });
  const web = new SimWeb(swarm.clock, swarm.random, 2);
  await swarm.grow(3);
  await swarm.settle();
  const ranked = swarm.nodes[0].swarm.roster.placement.crawlersOf('site0.test', Infinity);
  const [crawler, next, owner] = ranked.map((id) => swarm.nodes.find((node) => idOf(node) === id)!);
  const crawl = () => swarm.run(owner.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  const shownBy = async (node: Node) => {
    await swarm.settle();
    return (await swarm.run(urls(node, 'edit', { limit: 100 }))).sort();
  };
  await crawl();
  expect(await shownBy(next)).toHaveLength(10);
  return { swarm, crawler, next, owner, crawl, shownBy };
}

test.each(REMOVALS)(
  'a removed %s stays away when its crawler dies, until it is crawled anew',
  async (_, what, left) => {
    const { swarm, crawler, next, owner, crawl, shownBy } = await crawled();
    await swarm.run(owner.crawling.remove(what));
    const before = await shownBy(next);
    expect(before).toHaveLength(left);
    await swarm.stop(crawler);
    await swarm.clock.advance(60_000);
    expect(await shownBy(next)).toEqual(before);
    await crawl();
    expect(await shownBy(next)).toHaveLength(10);
  },
);

test.each(REMOVALS)("a stranger's forwarded URLs do not bring a removed %s back", async (_, what, left) => {
  const { swarm, next, owner, shownBy } = await crawled();
  const stranger = new Rpc(swarm.network.join('stranger'), swarm.clock, next.swarm.manifest.id, () => {});
  const [job] = (await swarm.run(stranger.call(idOf(next), LIST_JOBS, { after: '' }))).jobs;
  await swarm.run(owner.crawling.remove(what));
  const before = await shownBy(next);
  expect(before).toHaveLength(left);
  // They claim that the host's crawler has declined it, so they fall to a member that has no record of the host.
  const entries = [ROOT, LEAF].map((url) => ({ ...seedEntry(url), passed: 1 }));
  await swarm.run(stranger.call(idOf(next), FORWARD_URLS, { job, entries }));
  expect(await shownBy(next)).toEqual(before);
});

test('a job stays small enough for its crawlers, however much is removed from it', async () => {
  const { swarm, next, owner, shownBy } = await crawled();
  const many = Array.from({ length: 1100 }, (_, i) => `${ROOT}${'long'.repeat(30)}${i}`);
  await swarm.run(owner.crawling.remove({ urls: [...many, LEAF] }));
  expect(await shownBy(next)).toHaveLength(9);
  const { jobs } = await swarm.run(owner.swarm.rpc.call(idOf(next), LIST_JOBS, { after: '' }));
  const { removed } = JobRecord.decode(Signed.decode(jobs[0]).payload);
  expect(removed).toContain(LEAF);
  expect(removed).toContain(many.at(-1));
  expect(removed).not.toContain(many[200]);
});
