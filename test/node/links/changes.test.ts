import { expect, test, vi } from 'vitest';
import { LinkReader } from '../../../index/mod.js';
import { checkLinks } from '../../../node/admin/doctor/check-links.js';
import type { Node } from '../../../node/assembly/node.js';
import { DEFERRED_IN_LINKS } from '../../../node/links/anchor-epoch.js';
import { SMALL_GRAPH_PAGES } from '../../../node/links/epochs.js';
import { LinkTables } from '../../../node/links/link-tables.js';
import { Pacer } from '../../../node/links/pacer.js';
import { RankEpoch } from '../../../node/links/rank-epoch.js';
import type { Write } from '../../../node/replication/publisher.js';
import { SearchPriority } from '../../../node/runtime/search-priority.js';
import type { StoreWrite, World } from '../../../node/runtime/world.js';
import { section } from '../../../node/storage/sections.js';
import { Phase, type Random, Refusal, sleep } from '../../../protocol/mod.js';
import { SimClock } from '../../sim/clock.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { urls } from '../../support/corpus.js';
import { alias, centralRanks, distance, linking, profileOf, put, randomWeb, ranked, urlOf, write } from './web.js';

const [A, B, HUB] = ['http://a.test/', 'http://b.test/', 'http://hub.test/'];
const LARGE = Math.max(SMALL_GRAPH_PAGES, DEFERRED_IN_LINKS) + 50;
const at = (i: number) => `http://host${i % 20}.test/${i}`;
/** Each page links to the next two, and to the hub. */
const ring = (size: number): Write[] => [
  put(linking(HUB, [])),
  ...Array.from({ length: size }, (_, i) =>
    put(linking(at(i), [`${at((i + 1) % size)} next`, `${at((i + 2) % size)} later`, `${HUB} home`])),
  ),
];
const searchable = (swarm: SimSwarm) => swarm.run(swarm.nodes[0].observer.wait('searchable'), 60_000);

/** Makes a world in which `refuses` may fail any write to the link tables, as a crash at that moment would. */
function failingTables(refuses: () => boolean) {
  return (world: World): World => {
    const store = world.store as unknown as { _batch(writes: StoreWrite[], options: object): Promise<void> };
    const batch = store._batch.bind(store);
    store._batch = (writes, options) =>
      writes[0].key.includes('-tables!') && refuses()
        ? Promise.reject(new Refusal('failed', 'the disk said no'))
        : batch(writes, options);
    return world;
  };
}

test('one more page costs the same among three times as many, and its targets get its anchors before the ranks', async () => {
  const costAmong = async (size: number) => {
    const swarm = await ranked(1, ring(size));
    const [{ world, links }] = swarm.nodes;
    const epoch = links.lastEpoch;
    const spies = [vi.spyOn(world.store, 'getSync'), vi.spyOn(LinkReader.prototype, 'next')];
    await write(swarm, [put(linking(A, [`${at(5)} walnut`, `${at(600)} walnut`, `${HUB} walnut`]))]);
    const { pending } = await searchable(swarm);
    const [reads, rows] = spies.map(({ mock }) => mock.calls.length);
    vi.restoreAllMocks();
    expect([pending, links.lastEpoch === epoch]).toEqual([['ranking'], true]);
    expect((await swarm.run(urls(swarm.nodes[0], 'walnut'))).sort()).toEqual([at(600), at(5)]);
    expect([profileOf(swarm, at(5)).inLinks.count, profileOf(swarm, HUB).inLinks.count]).toEqual([3, size]);
    await swarm.settle();
    expect(profileOf(swarm, HUB)).toMatchObject({ anchors: { walnut: 1 }, inLinks: { count: size + 1 } });
    return { reads, rows };
  };
  const [few, many] = [await costAmong(LARGE), await costAmong(3 * LARGE)];
  expect(many.reads).toBeLessThan(1.2 * few.reads);
  expect(many.rows).toBeLessThan(1.5 * few.rows);
});

test('anchors do not wait for a ranking that is under way, and the ranks end right', async () => {
  const swarm = await SimSwarm.of(2, { jitterMs: 40 });
  const web = ring(LARGE);
  const resume = new AbortController();
  const run = vi.spyOn(RankEpoch.prototype, 'run');
  run.mockImplementation(async function (this: RankEpoch, phase) {
    if (phase !== Phase.prepare) await sleep(swarm.clock, 600_000, resume.signal);
    else return 0;
    run.mockRestore();
    return this.run(phase);
  });
  await write(swarm, web);
  await swarm.clock.advance(30_000);
  expect(swarm.nodes.some(({ links }) => links.work.ranking.busy)).toBe(true);
  web.push(put(linking(A, [`${at(5)} walnut`, at(600), HUB])));
  await write(swarm, web.slice(-1));
  expect((await searchable(swarm)).pending).toEqual(['ranking']);
  expect(await swarm.run(urls(swarm.nodes[1], 'walnut'))).toEqual([at(5)]);
  resume.abort();
  await swarm.settle();
  // One more link into the ring starts a rounding that would travel all the way round it.
  expect(swarm.nodes.flatMap(({ links }) => links.lastEpoch ?? [])).toEqual([{ rounds: 128 }]);
  const lone = await ranked(1, web);
  expect(web.map((one) => profileOf(swarm, urlOf(one)))).toEqual(web.map((one) => profileOf(lone, urlOf(one))));
  expect(distance(swarm, centralRanks(web))).toBeLessThan(1e-4);
});

/** Turns pages into aliases, aliases into pages, and either into nothing, and gives pages other links. */
function edits(random: Random, web: Write[]): Write[] {
  const pick = () => urlOf(web[Math.floor(random() ** 2 * web.length)]);
  return [...new Set(Array.from({ length: 25 }, pick))].map((url) => {
    const kind = random();
    if (kind < 0.1) return { kind: 'removed', url };
    const links = Array.from({ length: 30 }, () => `${pick()} ${'long words '.repeat(8)}${Math.floor(random() * 9)}`);
    return kind < 0.45 ? alias(url, pick()) : put(linking(url, links));
  });
}

test.each([
  [1, 1],
  [3, 2],
])('%i nodes whose links spill, and whose writes fail, follow edits to what a fresh node finds', async (size, seed) => {
  const random = seededRandom(seed);
  const web = randomWeb(random, 80);
  const latest = new Map(web.map((one) => [urlOf(one), one]));
  let failures = 0;
  const world = failingTables(() => random() < 0.02 && ++failures > 0);
  const swarm = await ranked(size, web, { settings: { linkBufferBytes: 2048 }, world });
  const commit = vi.spyOn(LinkTables.prototype, 'commit');
  for (let round = 0; round < (size === 1 ? 5 : 2); round++) {
    for (const one of [edits(random, web), edits(random, web)]) {
      for (const edit of one) latest.set(urlOf(edit), edit);
      await write(swarm, one);
      await swarm.clock.advance(random() * 8000);
    }
    await swarm.settle();
  }
  expect([commit.mock.calls.length > 300, failures > 3]).toEqual([true, true]);
  commit.mockRestore();
  const fresh = await ranked(1, [...latest.values()]);
  const profiles = (of: SimSwarm) => [...latest.keys()].map((url) => profileOf(of, url));
  expect(profiles(swarm)).toEqual(profiles(fresh));
  expect(distance(swarm, centralRanks([...latest.values()]))).toBeLessThan(1e-4);
});

test('a restart keeps the tables, and a worker whose tables are an old copy makes all begin again', async () => {
  const web = randomWeb(seededRandom(7), 80);
  const swarm = await ranked(2, web.slice(0, 40));
  const tablesOf = (node: Node) => section(node.world.store, 'linkAnalysis');
  const copy = await (await tablesOf(swarm.nodes[1])).iterator().all();
  const reset = vi.spyOn(LinkTables.prototype, 'reset');
  const restarted = await swarm.start(await swarm.stop(swarm.nodes[1]));
  await swarm.settle();
  await write(swarm, web.slice(40, 70));
  await swarm.settle();
  expect(reset).not.toHaveBeenCalled();

  const tables = await tablesOf(restarted);
  await tables.clear();
  await tables.batch(copy.map(([key, value]) => ({ type: 'put', key, value })));
  await write(swarm, web.slice(70));
  await swarm.settle();
  expect(reset).toHaveBeenCalledTimes(2);
  reset.mockRestore();
  expect(distance(swarm, centralRanks(web))).toBeLessThan(1e-4);
});

test.each(['shared', 'private'] as const)('status and doctor say why %s pages get no anchors', async (scope) => {
  let failing = true;
  const swarm = await SimSwarm.of(2, { world: failingTables(() => failing) });
  const [writer, other] = swarm.nodes;
  await write(swarm, [put(linking(A, [`${B} walnut`])), put(linking(B, []))], scope);
  const { reached, linksStalled } = await searchable(swarm);
  expect([reached, linksStalled]).toEqual([true, expect.stringMatching(/times in a row on .*the disk said no/)]);
  expect(await swarm.run(checkLinks(other.swarm))).toMatchObject([
    { check: 'links', problem: expect.stringContaining('the disk said no') },
  ]);
  failing = false;
  await swarm.settle();
  expect(await swarm.run(urls(writer, 'walnut', { private: true }))).toEqual([B]);
  expect(await swarm.run(checkLinks(other.swarm))).toEqual([]);
});

test.each([0.1, 1])('work that may take a share of %d of the time takes that', async (share) => {
  const clock = new SimClock();
  const pacer = Object.assign(new Pacer(clock, new SearchPriority(clock)), { share });
  const start = clock.now();
  const work = async () => {
    pacer.resume();
    for (let slice = 0; slice < 100; slice++) await sleep(clock, 3).then(() => pacer.pause());
  };
  await clock.run(work());
  expect(300 / (clock.now() - start)).toBeCloseTo(share, 2);
});
