import { expect, test } from 'vitest';
import { sleep } from '../../protocol/model/clock.js';
import { MAX_GOSSIP_BYTES, MAX_MESSAGE_BYTES, type TransportError } from '../../protocol/model/transport.js';
import { SimClock } from './clock.js';
import { SimNetwork, type SimNetworkOptions } from './network.js';
import { seededRandom } from './random.js';

const TEN_BYTES = new Uint8Array(10);

function swarm(size: number, options: Partial<SimNetworkOptions> = {}, seed = 1) {
  const clock = new SimClock();
  const network = new SimNetwork(clock, seededRandom(seed), { latencyMs: 25, ...options });
  const heard: string[] = [];
  const join = (id: string) => {
    const node = network.join(id);
    node.serve(async (_from, request) => request);
    node.subscribe('news', (message) => (heard.push(id), message.length > 0));
    return node;
  };
  const nodes = Array.from({ length: size }, (_, i) => join(`n${i}`));
  /** How a request from the first node ends, and after how long. */
  const ask = async (peer: string, request = TEN_BYTES) => {
    const [start, controller] = [clock.now(), new AbortController()];
    const cancel = clock.after(60_000, () => controller.abort());
    const outcome = await clock.run(nodes[0].request(peer, request, controller.signal)).then(
      () => 'ok',
      (error: TransportError) => error.code,
    );
    cancel();
    return `${outcome} ${clock.now() - start}`;
  };
  return { clock, network, nodes, heard, join, ask };
}

test('a request takes a round trip and is counted both ways', async () => {
  const { clock, network, nodes, ask } = swarm(2);
  expect(await clock.run(nodes[0].dial(nodes[1].addresses()[0], new AbortController().signal))).toBe('n1');
  expect(await ask('n1')).toBe('ok 50');
  expect(network.requests).toEqual({ messages: 2, bytes: 20 });
  network.resetCounters();
  expect(network.requests).toEqual({ messages: 0, bytes: 0 });
});

test('size limits hold, and a handler that rejects fails its request', async () => {
  const { nodes, ask } = swarm(2);
  expect(await ask('n1', new Uint8Array(MAX_MESSAGE_BYTES + 1))).toBe('too-large 0');
  expect(() => nodes[0].publish('news', new Uint8Array(MAX_GOSSIP_BYTES + 1))).toThrow(/too large/);
  nodes[1].serve(async () => new Uint8Array(MAX_MESSAGE_BYTES + 1));
  expect(await ask('n1')).toBe('unreachable 50');
  nodes[1].serve(() => Promise.reject(new Error('malformed')));
  expect(await ask('n1')).toBe('unreachable 50');
});

test('a split stops requests and gossip until it heals', async () => {
  const { network, nodes, heard, ask } = swarm(3);
  network.split(['n1']);
  nodes[0].publish('news', TEN_BYTES);
  expect([await ask('n1'), await ask('n2'), heard]).toEqual(['unreachable 5025', 'ok 50', ['n2']]);
  network.heal();
  expect(await ask('n1')).toBe('ok 50');
});

test('a stalled node is silent, and catches up on waking', async () => {
  const { clock, network, nodes, heard, ask } = swarm(2);
  network.stall('n1');
  nodes[0].publish('news', TEN_BYTES);
  expect([await ask('n1'), heard]).toEqual(['aborted 60000', []]);
  clock.after(1000, () => network.resume('n1'));
  expect([await ask('n1'), heard]).toEqual(['ok 1025', ['n1']]);
});

test('a crash fails requests in flight, and the id can join again while the old transport stays dead', async () => {
  const { clock, network, nodes, heard, join, ask } = swarm(2);
  nodes[1].serve(async (_from, request) => (await sleep(clock, 100), request));
  clock.after(60, () => network.crash('n1'));
  expect([await ask('n1'), await ask('n1')]).toEqual(['unreachable 60', 'unreachable 50']);
  join('n1');
  nodes[1].publish('news', TEN_BYTES);
  await nodes[1].close();
  expect([await ask('n1'), heard]).toEqual(['ok 50', []]);
});

test('loss can change on the way, and a seed replays exactly', async () => {
  const story = async (seed: number) => {
    const { network, ask } = swarm(2, { jitterMs: 20 }, seed);
    const outcomes = [];
    for (let i = 0; i < 600; i++) {
      network.loss = i < 100 ? 0 : 0.2;
      outcomes.push(await ask('n1'));
    }
    return outcomes;
  };
  const outcomes = await story(1);
  expect(outcomes.findIndex((outcome) => !outcome.startsWith('ok'))).toBeGreaterThanOrEqual(100);
  expect(outcomes.slice(100).filter((outcome) => outcome.startsWith('ok')).length / 500).toBeCloseTo(0.8 * 0.8, 1);
  expect(await story(1)).toEqual(outcomes);
  expect(await story(2)).not.toEqual(outcomes);
});

test('gossip reaches each of 256 nodes once, and an invalid message only the first hop', async () => {
  const { clock, network, nodes, heard } = swarm(256);
  nodes[0].publish('news', TEN_BYTES);
  await clock.advance(1000);
  const others = nodes.slice(1).map(({ self }) => self);
  expect(heard.splice(0).sort()).toEqual(others.sort());
  expect(network.gossip).toEqual({ messages: 6 + 255 * 5, bytes: 10 * (6 + 255 * 5) });
  nodes[0].publish('news', new Uint8Array(0));
  await clock.advance(1000);
  expect(heard).toHaveLength(6);
});
