import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestOf, MAX_MESSAGE_BYTES, PROBE, TransportError } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomQueries, ranking, urls } from '../../support/corpus.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';

test('a malformed or oversized message closes its stream and no more', async () => {
  const [first, second] = await startSwarm(2, { shape: { replicas: 1 } });
  await publish(first, randomPages(seededRandom(1), 40));
  await settle(first);
  const before = await ranking(first, { query: 'rook' });
  const { transport } = first.world;
  const { self, manifest } = second.swarm;
  const head = Buffer.alloc(5, 3);
  head.writeUInt32BE(digestOf(manifest.id) % 2 ** 32, 1);
  for (const bytes of [
    Buffer.of(1),
    Buffer.concat([head, Buffer.alloc(9, 0xff)]),
    Buffer.alloc(MAX_MESSAGE_BYTES + 1),
  ]) {
    await expect(transport.request(self, bytes, AbortSignal.timeout(60_000))).rejects.toThrow(TransportError);
    expect(await first.swarm.rpc.call(self, PROBE, {})).toEqual({
      digest: first.swarm.roster.digest,
      admissions: second.swarm.admissions.set.digest,
    });
  }
  expect(await ranking(first, { query: 'rook' })).toEqual(before);
});

test.each(['ifl', 'ifg'] as const)(
  'under %s, mangled copies of real requests are no fault of the node',
  async (layout) => {
    const seen = new Map<number, Uint8Array>();
    const swarm = await SimSwarm.of(3, {
      settings: { shape: { layout, replicas: 2 } },
      world: (world) => {
        const { transport } = world;
        const request: typeof transport.request = (peer, bytes, signal) => {
          seen.set(bytes[0], bytes);
          return transport.request(peer, bytes, signal);
        };
        return { ...world, transport: Object.create(transport, { request: { value: request } }) };
      },
    });
    const pages = randomPages(seededRandom(1), 60);
    await swarm.run(publish(swarm.nodes[0], pages));
    await swarm.add();
    await swarm.settle();
    const [victim] = swarm.nodes;
    for (const request of [
      ...randomQueries(seededRandom(2), 6),
      { query: `related:${pages[0].url} ro*` },
      { query: 'rook', view: 'hubs' as const },
    ]) {
      await swarm.run(swarm.nodes[1].searcher.search(request));
    }
    const before = await swarm.run(ranking(victim, { query: 'rook' }));
    const samples = [...seen.values()];
    expect(samples.length).toBeGreaterThan(12);

    const stranger = swarm.network.join('stranger');
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
    const cases = fc.sample(fc.tuple(fc.constantFrom(...samples), edits, fc.nat(9)), 1500);
    for (const [sample, changes, cut] of cases) {
      const bytes = Uint8Array.from(cut === 0 ? sample.subarray(0, 5 + (sample.length >> 1)) : sample);
      if (bytes.length > 5) for (const [place, value] of changes) bytes[5 + (place % (bytes.length - 5))] = value;
      // `run` fails if the node logs an error.
      await swarm.run(stranger.request(victim.swarm.self, bytes, new AbortController().signal).catch(() => {}));
    }
    await swarm.settle();
    expect(await swarm.run(ranking(victim, { query: 'rook' }))).toEqual(before);
  },
);

test('a restart keeps id and pages, and finds the swarm again with no bootstrap address', async () => {
  const first = await startTestNode({ shape: { replicas: 1 } });
  const second = await startTestNode({ bootstrap: [first.address] });
  await settle(first);
  await publish(first, randomPages(seededRandom(1), 40));
  await settle(first);
  const before = await ranking(first, { query: 'rook' });
  const again = await second.restart({ bootstrap: [] });
  expect(again.swarm.self).toBe(second.swarm.self);
  await settle(again);
  expect(await ranking(again, { query: 'rook' })).toEqual(before);
});

test("a folder of another swarm, and a shape that is not the swarm's, are refused and lose nothing", async () => {
  const [ours, theirs] = [await startTestNode(), await startTestNode()];
  await publish(ours, [page('http://a.test/', 'walnut')]);
  await expect(ours.restart({ bootstrap: [theirs.address] })).rejects.toMatchObject({ code: 'other-swarm' });
  await expect(ours.restart({ shape: { layout: 'ifg' } })).rejects.toMatchObject({ code: 'bad-request' });
  expect(await urls(await ours.restart(), 'walnut')).toEqual(['http://a.test/']);
});
