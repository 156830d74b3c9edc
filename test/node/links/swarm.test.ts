import { describe, expect, test } from 'vitest';
import { LinkWriter } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { DELIVER_LINKS, DELIVER_SHARES, DELIVER_SOURCES, Phase, RUN_STEP } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { publish, randomQueries, ranking, urls } from '../../support/corpus.js';
import { settle, startSwarm } from '../../support/swarm.js';
import { linking, profileOf, put, randomWeb, ranked, urlOf, write } from './web.js';

const web = randomWeb(seededRandom(3), 160);
const queries = randomQueries(seededRandom(4), 9);
const [A, B] = ['http://a.test/', 'http://b.test/'];

async function findings(swarm: SimSwarm) {
  const results = await swarm.run(Promise.all(queries.map((query) => ranking(swarm.nodes.at(-1)!, query))));
  return { results, profiles: web.map((one) => profileOf(swarm, urlOf(one))) };
}

let lone: ReturnType<typeof findings> | undefined;
async function expectAsLone(swarm: SimSwarm) {
  const expected = await (lone ??= ranked(1, web).then(findings));
  expect(expected.profiles.filter(({ rank }) => rank > 0.15).length).toBeGreaterThan(100);
  await swarm.settle();
  expect(await findings(swarm)).toEqual(expected);
}

const driverIn = ({ nodes }: SimSwarm) => nodes.find(({ links }) => links.work.anchors.busy);
const epochsOf = ({ nodes }: SimSwarm) => nodes.flatMap(({ links }) => links.lastEpoch ?? []);

async function until(swarm: SimSwarm, condition: () => unknown) {
  for (let waited = 0; !condition(); waited += 50) {
    if (waited > 600_000) throw new Error('it never came to pass');
    await swarm.clock.advance(50);
  }
}

describe.each([
  ['ifl', { layout: 'ifl' }],
  ['ifg', { layout: 'ifg' }],
] as const)('under %s a swarm equals a lone node', (_, shape) => {
  const options = { settings: { shape, graceMs: 60_000 }, jitterMs: 40 };

  test('with a fifth of the messages lost', async () => {
    const swarm = await SimSwarm.of(5, options);
    await write(swarm, web);
    swarm.network.loss = 0.2;
    await until(swarm, () => epochsOf(swarm).length > 0);
    swarm.network.loss = 0;
    await expectAsLone(swarm);
  });

  test.each([
    [
      'a worker restarts',
      async (swarm: SimSwarm, driver: Node) =>
        swarm.start(await swarm.stop(swarm.nodes.find((node) => node !== driver)!)),
    ],
    ['the driver restarts', async (swarm: SimSwarm, driver: Node) => swarm.start(await swarm.stop(driver))],
    ['the driver dies', (swarm: SimSwarm, driver: Node) => swarm.stop(driver)],
    ['two nodes join', async (swarm: SimSwarm) => [await swarm.add(), await swarm.add()]],
  ])('when %s during an epoch', async (_what, disturb) => {
    const swarm = await SimSwarm.of(4, options);
    await write(swarm, web);
    await until(swarm, () => driverIn(swarm));
    await swarm.clock.advance(1000);
    expect(epochsOf(swarm)).toEqual([]);
    await disturb(swarm, driverIn(swarm)!);
    // Nobody polls meanwhile, so it is the members themselves that must take it up again.
    await until(swarm, () => epochsOf(swarm).length > 0);
    await expectAsLone(swarm);
  });
});

test('with routing too a swarm equals a lone node', async () => {
  await expectAsLone(await ranked(4, web, { settings: { shape: { routing: true } } }));
});

test('once ranked, neither time nor restarts nor a join start an epoch', async () => {
  const swarm = await ranked(4, web);
  const [epoch] = epochsOf(swarm);
  expect(epoch.rounds).toBeGreaterThan(10);
  await swarm.clock.advance(2 * 3_600_000);
  expect(epochsOf(swarm)[0]).toBe(epoch);
  for (const node of swarm.nodes.slice()) await swarm.start(await swarm.stop(node));
  await swarm.add();
  await swarm.clock.advance(600_000);
  await expectAsLone(swarm);
  expect(epochsOf(swarm)).toEqual([]);
});

test('the two sides of a split rank apart, and agree when it heals', async () => {
  const swarm = await ranked(4, web.slice(0, 80), { settings: { graceMs: 10_000 } });
  swarm.network.split([swarm.nodes[0].swarm.self, swarm.nodes[1].swarm.self]);
  await swarm.clock.advance(120_000);
  await write(swarm, web.slice(80, 120));
  await swarm.run(swarm.nodes[2].publisher.publish(web.slice(120), 'shared').then(() => {}));
  await swarm.clock.advance(120_000);
  expect(new Set(swarm.nodes.map(({ links }) => links.graphDigest)).size).toBe(2);
  swarm.network.heal();
  await swarm.clock.advance(600_000);
  await expectAsLone(swarm);
});

test('ranking is pending from the moment of a write, and a small graph is ranked once it is `searchable`', async () => {
  const swarm = await SimSwarm.of(4);
  const { observer, links } = swarm.nodes[0];
  let heard = 0;
  links.onRanked(() => heard++);
  await write(swarm, [put(linking(A, [`${B} walnut`])), put(linking(B, []))]);
  expect((await swarm.run(observer.status())).pending).toContain('ranking');
  await swarm.stop(swarm.nodes[3]);
  await swarm.run(observer.wait('searchable'), 30_000);
  expect(await swarm.run(urls(swarm.nodes[1], 'walnut'))).toEqual([B]);
  expect(await swarm.run(links.ranks([A, B]))).toEqual([0.15, expect.closeTo(0.2775, 4)]);
  expect(heard).toBe(1);
});

test('a partition with no reachable copy holds up no `searchable`, and its return brings the same ranks', async () => {
  const swarm = await ranked(3, web, { settings: { shape: { replicas: 1 }, graceMs: 60_000 } });
  const id = await swarm.stop(swarm.nodes[2]);
  for (const away of [0, 300_000]) {
    await swarm.clock.advance(away);
    const { reached, partitions } = await swarm.run(swarm.nodes[0].observer.wait('searchable'), 60_000);
    expect([reached, partitions.lost > 0]).toEqual([true, true]);
  }
  await swarm.start(id);
  await expectAsLone(swarm);
});

test('a node refuses steps out of order and malformed deliveries, and ranks afterwards', async () => {
  const swarm = await SimSwarm.of(2);
  const [{ rpc, self }, other] = swarm.nodes.map((member) => member.swarm);
  const workers = [self, ...Array.from({ length: 255 }, () => other.self)];
  const step = (epoch: number, number: number, phase: Phase, named: string[] = []) =>
    swarm.run(rpc.call(other.self, RUN_STEP, { epoch, number, phase, workers: named, ranks: true, hurried: true }));
  const deliver = (epoch: number, method: typeof DELIVER_LINKS, block: Uint8Array) =>
    swarm.run(rpc.call(other.self, method, { epoch, round: 0, sequence: 0, block: new Uint8Array(block) }));
  const reach = async (epoch: number, ...phases: Phase[]) => {
    for (const [i, phase] of [Phase.open, Phase.reset, ...phases].entries()) await step(epoch, i, phase, workers);
  };
  await expect(step(7, 4, Phase.commit)).rejects.toThrow('has not taken the step before');
  await expect(step(7, 0, Phase.open, [self])).rejects.toThrow('a worker for each partition');

  const row = {
    target: 2 ** 50,
    host: 1,
    source: 1,
    path: 0,
    removed: false,
    bytes: Buffer.alloc(0),
    start: 0,
    end: 0,
  };
  for (const [i, wrong] of [{ target: 1 }, { host: -0 }, { source: 0.5 }, { path: NaN }].entries()) {
    const writer = new LinkWriter();
    writer.add({ ...row, ...wrong });
    await reach(10 + i);
    await expect(deliver(10 + i, DELIVER_LINKS, writer.take())).rejects.toThrow('a link is malformed');
  }
  await reach(20, Phase.profile, Phase.prepare, Phase.scan);
  await expect(deliver(20, DELIVER_SOURCES, Uint8Array.of(9, 0))).rejects.toThrow('malformed sources');
  await reach(21, Phase.profile, Phase.prepare, Phase.scan, Phase.count);
  await expect(deliver(21, DELIVER_SHARES, Uint8Array.of(9, 9))).rejects.toThrow('malformed shares');
  await write(swarm, web);
  await expectAsLone(swarm);
});

test('anchors cross real connections, and last through a restart', async () => {
  const nodes = await startSwarm(3, { shape: { replicas: 1 } });
  await publish(nodes[0], [linking(A, [`${B} walnut`]), linking(B, [])]);
  await settle(nodes[1]);
  expect(await urls(nodes[2], 'walnut')).toEqual([B]);
  const again = await nodes[0].restart();
  await settle(again);
  expect([await urls(again, 'walnut'), again.links.lastEpoch]).toEqual([[B], undefined]);
});
