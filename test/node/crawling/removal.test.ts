import { expect, test } from 'vitest';
import { seedEntry } from '../../../crawl/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { RemoveRequest } from '../../../node/crawling/contract.js';
import { FORWARD_URLS, JobRecord, LIST_JOBS, Rpc, Signed } from '../../../protocol/mod.js';
import { SimWeb } from '../../sim/faults/web.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, urls } from '../../support/corpus.js';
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

/** More removals than a job can name, so that they push every earlier one out of it. */
const LATER = Array.from({ length: 1001 }, (_, i) => `${ROOT}later${i}`);

test.each(REMOVALS)(
  'a removed %s stays away from the next crawler when the job no longer names it',
  async (_, what, left) => {
    const { swarm, crawler, next, owner, crawl, shownBy } = await crawled();
    await swarm.run(owner.crawling.remove(what));
    await swarm.run(owner.crawling.remove({ urls: LATER }));
    await swarm.settle();
    await swarm.stop(crawler);
    await swarm.clock.advance(60_000);
    expect(await shownBy(next)).toHaveLength(left);
    await crawl();
    expect(await shownBy(next)).toHaveLength(10);
  },
);

test("while a job's owner is away, the swarm's deletions keep a removed page out", async () => {
  const { swarm, next, owner, shownBy } = await crawled();
  await swarm.run(owner.crawling.remove({ urls: [LEAF] }));
  await swarm.run(owner.crawling.remove({ urls: LATER }));
  await swarm.settle();
  await swarm.stop(owner);
  const { rpc } = next.swarm;
  const [job] = (await swarm.run(rpc.call(idOf(next), LIST_JOBS, { after: '' }))).jobs;
  await swarm.run(rpc.call(idOf(next), FORWARD_URLS, { job, entries: [{ ...seedEntry(LEAF), passed: 1 }] }));
  await swarm.clock.advance(60_000);
  expect(await shownBy(next)).toHaveLength(9);
});

test('remove deletes the pages that this node brought along, of which their crawler has no history', async () => {
  const { swarm, crawler, next, owner } = await crawled();
  await swarm.run(publish(owner, [page(`${ROOT}mine`, 'walnut')]));
  await swarm.run(publish(next, [page(`${ROOT}theirs`, 'walnut')]));
  const removal = await swarm.run(owner.crawling.remove({ urls: [`${ROOT}mine`, `${ROOT}theirs`] }));
  expect(removal).toMatchObject({ deleted: 1, hidden: 1 });
  await swarm.settle();
  expect(await swarm.run(urls(crawler, 'walnut'))).toEqual([`${ROOT}theirs`]);
});
