import { randomBytes } from 'node:crypto';
import type { GossipSub } from '@libp2p/gossipsub';
import type { PeerScoreParams } from '@libp2p/gossipsub/score';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, test } from 'vitest';
import { generateKey, generateSwarmKey } from '../../../protocol/libp2p/mod.js';
import { ask, bytes, eventually, patient, startBareHost, startNode, withoutId } from './nodes.js';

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
