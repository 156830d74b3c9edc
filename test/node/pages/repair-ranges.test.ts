import { expect, test, vi } from 'vitest';
import { firstId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { Driver } from '../../../node/links/driver.js';
import { derivedEntry, type Entry } from '../../../node/pages/entry.js';
import { RangeDigests } from '../../../node/replication/range-digests.js';
import { section } from '../../../node/storage/sections.js';
import { digestOf, LinkRank, LIST_VERSIONS, Part, Refusal, sleep, SPLIT_RANGES } from '../../../protocol/mod.js';
import { SimSwarm } from '../../sim/swarm.js';

/** The last partition's ids reach the largest exact number. */
const PARTITION = 255;
/** A page has up to three entries, so these are the partitions of 100,000 and of a million pages. */
const [SMALL, LARGE] = [1172, 11_719];

/** A rank needs no signature, which makes it the cheapest entry. */
function rank(id: number, counter = 1): Entry {
  return derivedEntry(Part.rank, { id, counter }, LinkRank.encode({ id, counter, rank: 7 }));
}

const nth = (n: number, counter = 1) => rank(firstId(PARTITION) + (digestOf(`page ${n}`) % firstId(1)), counter);
const numbered = (from: number, to: number, counter = 1) =>
  Array.from({ length: to - from }, (_, i) => nth(from + i, counter));

async function replicas(entries: number) {
  // Link analysis would read the partition too, and take back the ranks of pages that do not exist.
  vi.spyOn(Driver.prototype as unknown as { step(): Promise<undefined> }, 'step').mockResolvedValue(undefined);
  const swarm = await SimSwarm.of(2);
  for (const { shared } of swarm.nodes) await swarm.run(shared.pages.write(numbered(0, entries)));
  const write = (node: Node, ...some: Entry[]) => swarm.run(node.shared.pages.write(some));

  /** Lets a node compare its partitions, and returns the bytes sent and the versions read to find the difference. */
  async function repair(node: Node): Promise<{ bytes: number; read: number }> {
    const cost = { bytes: 0, read: 0 };
    const spies = swarm.nodes.flatMap(({ swarm: { rpc }, shared: { pages } }) => {
      const [call, versionsIn] = [rpc.call.bind(rpc), pages.versionsIn.bind(pages)];
      const meter = (bytes: number) => void (cost.bytes += bytes);
      return [
        vi.spyOn(rpc, 'call').mockImplementation(async (peer, method, request, options) => {
          const finds = method.id === SPLIT_RANGES.id || method.id === LIST_VERSIONS.id;
          if (method.id === SPLIT_RANGES.id && lacks.ranges) throw new Refusal('unknown-method', 'no such method');
          return call(peer, method, request, finds ? { meter } : options);
        }),
        vi.spyOn(pages, 'versionsIn').mockImplementation(async function* (...asked) {
          for await (const versions of versionsIn(...asked)) {
            cost.read += versions.length;
            yield versions;
          }
        }),
      ];
    });
    node.repair.auditAll();
    await swarm.run(sleep(swarm.clock, 10_000));
    for (const spy of spies) spy.mockRestore();
    const [first, second] = swarm.nodes.map(({ shared }) => shared.pages.digest(PARTITION));
    expect(first).toBe(second);
    return cost;
  }
  const lacks = { ranges: false };
  return { swarm, write, repair, lacks };
}

test('finding one difference costs at most twice as much in a partition of ten times the size', async () => {
  const costs = [];
  for (const entries of [SMALL, LARGE]) {
    const { swarm, write, repair } = await replicas(entries);
    const total = { bytes: 0, read: 0 };
    for (let n = 0; n < 8; n++) {
      await write(swarm.nodes[n % 2], nth(n, 2));
      const { bytes, read } = await repair(swarm.nodes[0]);
      total.bytes += bytes / 8;
      total.read += read / 8;
    }
    costs.push(total);
  }
  expect(costs[0].bytes).toBeGreaterThan(0);
  expect(costs[1].bytes).toBeLessThan(2 * costs[0].bytes);
  expect(costs[1].read).toBeLessThan(LARGE / 50);
});

test.each([1, 40, 3000])('%i differences each way are all found, at the ends of the ids too', async (count) => {
  const { swarm, write, repair } = await replicas(LARGE);
  const [a, b] = swarm.nodes;
  const ofA = [...numbered(0, count, 2), rank(firstId(PARTITION))];
  const ofB = [...numbered(LARGE, LARGE + count), rank(Number.MAX_SAFE_INTEGER)];
  await write(a, ...ofA);
  await write(b, ...ofB);
  await repair(a);
  for (const { shared } of swarm.nodes) {
    expect([...ofA, ...ofB].filter(({ id, part, stamp }) => shared.pages.version(id, part)?.stamp !== stamp)).toEqual(
      [],
    );
  }
});

test('the digests outlast a restart, and are summed anew after a crash has lost some', async () => {
  const { swarm, write, repair } = await replicas(SMALL);
  let node = await swarm.start(await swarm.stop(swarm.nodes[1]));
  await swarm.run(sleep(swarm.clock, 10_000));
  await write(node, nth(0, 2));
  expect((await repair(node)).read).toBeLessThan(SMALL / 10);

  const save = vi.spyOn(RangeDigests.prototype, 'save').mockResolvedValue();
  await write(node, nth(1, 2));
  await repair(node);
  const { store } = node.world;
  node = await swarm.start(await swarm.stop(node));
  save.mockRestore();
  await swarm.run(sleep(swarm.clock, 10_000));
  expect(await (await section(store, 'rangeDigests')).keys().all()).toEqual([Buffer.of(PARTITION)]);
  await write(node, nth(2, 2));
  expect((await repair(node)).read).toBeGreaterThan(SMALL);
  await write(node, nth(3, 2));
  expect((await repair(node)).read).toBeLessThan(SMALL / 10);
});

test('a member that cannot split ranges is repaired from its whole list', async () => {
  const { swarm, write, repair, lacks } = await replicas(SMALL);
  lacks.ranges = true;
  await write(swarm.nodes[0], nth(0, 2));
  await write(swarm.nodes[1], nth(1, 2));
  const cost = await repair(swarm.nodes[0]);
  expect(cost.read).toBe(2 * SMALL);
});

test.each([
  { level: 8, ranges: [0] },
  { level: 1, ranges: [16] },
  { level: 2, ranges: [5, 5] },
])('a request for the ranges %j is refused', async (ranges) => {
  const { swarm } = await replicas(0);
  const [a, b] = swarm.nodes;
  const call = a.swarm.rpc.call(b.swarm.self, SPLIT_RANGES, { partition: PARTITION, ...ranges });
  await expect(swarm.run(call)).rejects.toThrow('no such ranges');
});
