import { describe, expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import { MAX_JOB_BYTES } from '../../../node/crawling/job-registry.js';
import {
  digestOf,
  GET_PROGRESS,
  GET_RECORD,
  JobRecord,
  PeerLimits,
  PROBE,
  RecordSigner,
  REFUSALS,
  Rpc,
  Signed,
  sleep,
} from '../../../protocol/mod.js';
import { SimClock } from '../../sim/clock.js';
import { SimNetwork } from '../../sim/network.js';
import { seededRandom } from '../../sim/random.js';
import { cheapSigner } from '../../sim/signer.js';
import { page, publish, randomPages, ranking, urls } from '../../support/corpus.js';
import { settle, startSwarm } from '../../support/swarm.js';
import { idOf, swarmOfStrangers } from './strangers.js';

function probeFor(swarm: string): Buffer {
  const head = Buffer.alloc(5, PROBE.id);
  head.writeUInt32BE(digestOf(swarm) % 2 ** 32, 1);
  return head;
}

const refusalOf = (answer: Uint8Array) =>
  answer[0] === 0 ? undefined : `${REFUSALS[answer[0] - 1]}: ${Buffer.from(answer.subarray(1)).toString()}`;

describe('a flood', () => {
  function pair(handler: (clock: SimClock) => Promise<void> | void) {
    const clock = new SimClock();
    const network = new SimNetwork(clock, seededRandom(1), { latencyMs: 1 });
    // The server's clock can be pushed on, as by a handler that computes.
    const skewed = { ahead: 0, now: () => clock.now() + skewed.ahead, after: clock.after.bind(clock) };
    const server = new Rpc(network.join('server'), skewed, 'swarm', () => {});
    server.handle(PROBE, async () => (await handler(clock), { digest: 1 }));
    server.listen();
    const [flooder, other] = ['flooder', 'other'].map((id) => network.join(id));
    const send = (count: number, from = flooder, request: Uint8Array = probeFor('swarm')) =>
      Promise.all(
        Array.from({ length: count }, () =>
          from.request('server', request, new AbortController().signal).then(refusalOf),
        ),
      );
    return { clock, skewed, server, send, other, patient: new Rpc(flooder, clock, 'swarm', () => {}) };
  }

  test('of slow requests runs 64 at once, and an honest sender of as many loses none', async () => {
    let [running, most] = [0, 0];
    const { clock, send, other, patient } = pair(async (time) => {
      most = Math.max(most, ++running);
      await sleep(time, 100);
      running--;
    });
    const [flood, others] = await clock.run(Promise.all([send(500), send(1, other)]));
    expect(flood.filter((refusal) => refusal?.startsWith('slow-down: too many requests at once'))).toHaveLength(436);
    expect([others, most]).toEqual([[undefined], 65]);
    expect(
      await clock.run(Promise.all(Array.from({ length: 500 }, () => patient.call('server', PROBE, {})))),
    ).toHaveLength(500);
    expect(patient.health.isFailing('server')).toBe(false);
  });

  test('of small requests, of bytes or of costly requests is cut to its allowance, and no other peer is', async () => {
    let cost = 0;
    const { clock, skewed, send, other } = pair(() => void (skewed.ahead += cost));
    const untilRefused = async (count: number, request?: Uint8Array) => {
      for (let served = 0; served < 100_000; served += count) {
        const refusal = (await clock.run(send(count, undefined, request))).find(Boolean);
        if (refusal === undefined) continue;
        expect(await clock.run(send(1, other))).toEqual([undefined]);
        await clock.run(sleep(clock, 60_000));
        return { served, refusal };
      }
      return undefined;
    };
    // 25,000 a second, against an allowance of 5,000 and a burst of 20,000.
    expect(await untilRefused(50)).toEqual({
      served: expect.closeTo(25_000, -3),
      refusal: expect.stringMatching(/requests a second/),
    });
    const unknownField = Buffer.concat([
      probeFor('swarm'),
      Uint8Array.of(0x0a, 0x80, 0x80, 0x40),
      Buffer.alloc(2 ** 20),
    ]);
    expect(await untilRefused(1, unknownField)).toEqual({
      served: expect.closeTo(274, -1),
      refusal: expect.stringMatching(/bytes a second/),
    });
    cost = 500;
    expect(await untilRefused(1)).toEqual({
      served: expect.closeTo(80, -1),
      refusal: expect.stringMatching(/this node's time/),
    });
  });

  test('of identities leaves a bounded state', () => {
    const limits = new PeerLimits(new SimClock());
    limits.charge('first', 'records', 1e9);
    for (let i = 0; i < 5000; i++) if (limits.enter(`peer${i}`, 1) === undefined) limits.leave(`peer${i}`, 1);
    expect(limits.hasLeft('first', 'records')).toBe(true);
  });

  test('over libp2p gets only its allowance, and leaves the node answering', async () => {
    const [victim, flooder, asker] = await startSwarm(3, { shape: { replicas: 1 } });
    const random = seededRandom(1);
    const noise = Array.from({ length: 100_000 }, () => random().toString(36).slice(2, 6)).join('!');
    const big = randomPages(random, 40).map(({ url }) => pageId(`${url}/big`));
    const at = big.findIndex((id) => victim.holdings.whole.has(Math.floor(id / 2 ** 45)));
    const pages = randomPages(seededRandom(1), 40);
    await publish(victim, [...pages, page(`${pages[at].url}/big`, 'big', { description: noise })]);
    await settle(victim);
    const before = await ranking(asker, { query: 'rook' });

    // 3,000 requests for 400 KB each, sent with no regard for refusals.
    victim.swarm.rpc.limits.allowances.bytes = { perSecond: 2 ** 16, burst: 8 * 2 ** 20 };
    const request = Buffer.concat([probeFor(victim.swarm.manifest.id), GET_RECORD.request.encode({ id: big[at] })]);
    request[0] = GET_RECORD.id;
    const { transport } = flooder.world;
    const flood = Array.from({ length: 3000 }, () =>
      transport.request(idOf(victim), request, AbortSignal.timeout(100_000)).then(({ length }) => length),
    );
    const sizes = await Promise.all(flood);
    const served = sizes.filter((size) => size > 1000);
    expect(served[0]).toBeGreaterThan(300_000);
    // The burst, and the requests that were running when it ran out.
    expect(served.length).toBeLessThan((8 * 2 ** 20) / served[0] + 64 + 20);
    expect(await ranking(asker, { query: 'rook' })).toEqual(before);
  });
});

test('honest peers that are told to slow down, or to store no more today, lose nothing', async () => {
  const { swarm, members, asker } = await swarmOfStrangers({ layout: 'ifg', replicas: 2 });
  const refusals = new Set<string>();
  swarm.network.tap = ({ kind, bytes }) => {
    if (kind === 'response') refusals.add(REFUSALS[bytes[0] - 1]);
  };
  for (const member of members) {
    member.swarm.rpc.limits.allowances.requests = { perSecond: 10, burst: 3 };
    member.swarm.rpc.limits.allowances.records = { perSecond: 1, burst: 10 };
  }
  const pages = Array.from({ length: 90 }, (_, i) => page(`http://nut${i}.test/`, `walnut ${i}`));
  const started = swarm.clock.now();
  for (let i = 0; i < 90; i += 30) expect(await swarm.run(publish(asker, pages.slice(i, i + 30)))).toEqual([]);
  expect(swarm.clock.now() - started).toBeGreaterThan(15_000);
  await swarm.settle();
  expect([...refusals]).toEqual(expect.arrayContaining(['slow-down', 'over-limit']));
  expect(await swarm.run(urls(asker, 'walnut', { limit: 100 }))).toHaveLength(90);
  expect(members.reduce((sum, member) => sum + member.shared.pages.pages, 0)).toBe(2 * (70 + 90));
});

test("one peer's jobs are bounded in number, bytes and changes, and leave room for those of others", async () => {
  const { swarm, members, outsider } = await swarmOfStrangers({ replicas: 1 }, 1);
  const [victim] = members;
  const { rpc } = outsider('stranger');
  const offer = (owner: string, record: Partial<JobRecord>) => {
    const recordSigner = new RecordSigner(cheapSigner(owner), victim.swarm.manifest.id);
    const job = Signed.encode(recordSigner.sign('job', JobRecord.encode({ version: 1, scope: 'host', ...record })));
    return rpc.call(idOf(victim), GET_PROGRESS, { job }).then(
      () => 'taken',
      (refusal) => refusal.code as string,
    );
  };
  const taken = async (owner: string, count: number, record: (i: number) => Partial<JobRecord>, refusal: string) => {
    const outcomes: string[] = [];
    for (let i = 0; i < count; i += 50) {
      outcomes.push(
        ...(await swarm.run(Promise.all(Array.from({ length: 50 }, (_, j) => offer(owner, record(i + j)))))),
      );
    }
    expect(new Set(outcomes)).toEqual(new Set(['taken', refusal]));
    return outcomes.filter((outcome) => outcome === 'taken').length;
  };
  expect(await taken('restless', 2100, (i) => ({ key: 'k', version: i + 1 }), 'busy')).toBeLessThan(2050);
  expect(await taken('large', 50, (i) => ({ key: `${i}`.padEnd(MAX_JOB_BYTES - 100) }), 'over-limit')).toBe(41);
  expect(await taken('many', 1050, (i) => ({ key: `${i}` }), 'over-limit')).toBe(1000);
  expect(await swarm.run(offer('modest', { key: 'k' }))).toBe('taken');
});
