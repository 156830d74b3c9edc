import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { RELAY_V2_HOP_CODEC } from '@libp2p/circuit-relay-v2';
import type { GossipSub } from '@libp2p/gossipsub';
import type { PeerScoreParams } from '@libp2p/gossipsub/score';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, onTestFinished, test, vi } from 'vitest';
import { generateKey, generateSwarmKey, type TransportOptions } from '../../../protocol/libp2p/mod.js';
import { relayBandwidthOf } from '../../../protocol/libp2p/options.js';
import { ask, bytes, eventually, patient, silentAddresses, startBareHost, startNode, withoutId } from './nodes.js';

test.each([
  ['an open swarm', undefined],
  ['a swarm with a key', generateSwarmKey()],
])('in %s, nodes that cannot be dialled ask and gossip through a relay', async (_name, swarmKey) => {
  const relay = await startNode({ relay: true, swarmKey });
  const [a, b] = [await startNode({ listen: [], swarmKey }), await startNode({ listen: [], swarmKey })];
  expect(b.addresses()).toEqual([]);
  for (const node of [a, b]) await node.dial(relay.addresses()[0], patient());
  await eventually(() => expect(b.addresses()).toEqual([`${relay.addresses()[0]}/p2p-circuit/p2p/${b.self}`]));
  a.remember(b.self, b.addresses());
  // This is far more than the 128 KiB at which a relay cuts a connection by default.
  const body = randomBytes(4_000_000);
  expect(body.equals(await a.request(b.self, body, patient()))).toBe(true);
  expect(await ask(b, a, 'back')).toBe('back');

  // The relay does not subscribe, so this travels on the relayed connection.
  let heard = 0;
  a.subscribe('news', () => true);
  b.subscribe('news', () => ++heard > 0);
  await eventually(() => {
    a.publish('news', bytes('hello'));
    expect(heard).toBeGreaterThan(0);
  });
});

test('a node reserves again when it meets its restarted relay', async () => {
  const key = await generateKey();
  const relay = await startNode({ key, relay: true });
  const [address] = relay.addresses();
  const node = await startNode({ listen: [] });
  await node.dial(address, patient());
  await eventually(() => expect(node.addresses()).toHaveLength(1));
  await relay.close();
  await eventually(() => expect(node.addresses()).toEqual([]));
  const restarted = await startNode({ key, relay: true, listen: [withoutId(address)] });
  await ask(node, restarted, 'hello');
  await eventually(() => expect(node.addresses()).toHaveLength(1));
});

test('nodes behind one relay are not penalised for sharing its address', async () => {
  // Unlike 127.0.0.1, this address is not exempt by itself.
  const relay = await startNode({ relay: true, listen: ['/ip4/127.0.0.2/tcp/0'] });
  const node = await startNode({ listen: [] });
  await node.dial(relay.addresses()[0], patient());
  await eventually(() => expect(node.addresses()).toHaveLength(1));
  const host = await startBareHost();
  const gossip = host.services.gossip as GossipSub & { score: { params: PeerScoreParams; score(id: string): number } };
  // One peer on an address now counts as too many, which spares starting eleven.
  gossip.score.params.IPColocationFactorThreshold = 0;
  await host.dial(multiaddr(node.addresses()[0]));
  await eventually(() => expect(gossip.getPeers().map(String)).toContain(node.self));
  expect(gossip.score.score(node.self)).toBe(0);
});

test('silent addresses, of a member or of its relay, do not keep a request from the relay', async () => {
  const relay = await startNode({ relay: true });
  const [asker, hidden] = [await startNode(), await startNode({ listen: [] })];
  const reserved = new Promise<void>((resolve) => hidden.onAddressChange!(() => hidden.addresses()[0] && resolve()));
  await hidden.dial(relay.addresses()[0], patient());
  await reserved;
  const silent = await silentAddresses(8);
  const silentCircuits = silent.slice(4).map((address) => `${address}/p2p/${relay.self}/p2p-circuit`);
  // Tried in turn, either four would use up the whole time of a dial.
  asker.remember(hidden.self, [...silent.slice(0, 4), ...silentCircuits, ...hidden.addresses()]);
  expect(await ask(asker, hidden, 'hello')).toBe('hello');
});

test('a relay keeps to its bandwidth, and loses nothing', async () => {
  // The relay's bucket fills by this clock, which only the test moves.
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const relayBandwidth = 20_000;
  const relay = await startNode({ relay: true, relayBandwidth });
  const [a, b] = [await startNode({ listen: [] }), await startNode({ listen: [] })];
  await b.dial(relay.addresses()[0], patient());
  await eventually(() => expect(b.addresses()).toHaveLength(1));
  a.remember(b.self, b.addresses());
  const body = randomBytes(1_200_000);
  const echo = a.request(b.self, body, patient());
  let seconds = 0;
  for (; (await Promise.race([echo, delay(50)])) === undefined; seconds++) vi.advanceTimersByTime(1000);
  expect(body.equals(await echo)).toBe(true);
  // Each direction may run ahead of the bucket by a window of 256 KiB.
  expect(seconds).toBeGreaterThanOrEqual((2 * body.length - 2 * 256 * 1024) / relayBandwidth - 1);
});

test.each<[Partial<TransportOptions>, number]>([
  [{}, 0],
  [{ relayBandwidth: 5 }, 0],
  [{ inviteOnly: true }, 2 * 1024 * 1024],
  [{ inviteOnly: true, relayBandwidth: 5 }, 5],
  [{ inviteOnly: true, client: true }, 0],
  [{ relay: true }, Infinity],
  [{ relay: true, relayBandwidth: 0 }, 0],
])('a reachable node with %j relays %d bytes a second', (options, bandwidth) => {
  expect(relayBandwidthOf({ key: new Uint8Array(), listen: [], ...options })).toBe(bandwidth);
});

test('a member of an invite-only swarm offers a relay only if it is reachable, and that is not switched off', async () => {
  const announce = await silentAddresses(1);
  const offers = async (options: Partial<TransportOptions>) =>
    (await startBareHost({ inviteOnly: true, ...options })).getProtocols().includes(RELAY_V2_HOP_CODEC);
  expect(await offers({ announce })).toBe(true);
  expect(await offers({})).toBe(false);
  expect(await offers({ announce, relayBandwidth: 0 })).toBe(false);
  expect(await offers({ announce, inviteOnly: false })).toBe(false);
});
