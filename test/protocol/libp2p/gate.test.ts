import { multiaddr } from '@multiformats/multiaddr';
import { expect, test } from 'vitest';
import { MAX_STRANGERS_OF_AN_ADDRESS } from '../../../protocol/libp2p/gate.js';
import { ask, bytes, eventually, patient, startBareHost, startNode, text } from './nodes.js';

async function startGuarded(members: Set<string>) {
  const node = await startNode({ gated: true, relay: true });
  node.gate.serve(async () => bytes('ask for an invitation'));
  node.gate.enforce({ admits: (peer) => members.has(peer), challenge: async () => {} });
  return node;
}

test('a stranger gets an answer on the admission protocol, and no byte on any other', async () => {
  const members = new Set<string>();
  const [node, stranger, bare] = [await startGuarded(members), await startNode(), await startBareHost()];
  await stranger.dial(node.addresses()[0], patient());
  expect(text(await stranger.gate.request(node.self, bytes('hello'), patient()))).toBe('ask for an invitation');
  await expect(ask(stranger, node, 'hello')).rejects.toMatchObject({ code: 'unreachable' });
  await expect(ask(node, stranger, 'secret')).rejects.toThrow(/no member/);

  const connection = await bare.dial(multiaddr(node.addresses()[0]));
  const protocols = ['/ipfs/id/1.0.0', '/ipfs/id/push/1.0.0', '/ipfs/ping/1.0.0', '/rookery/kad/1', '/meshsub/1.2.0'];
  for (const protocol of [...protocols, '/libp2p/circuit/relay/0.2.0/hop']) {
    const outcome = await connection.newStream(protocol).then(
      (stream) =>
        new Promise((resolve) => {
          stream.addEventListener('message', () => resolve('answered'));
          stream.addEventListener('close', () => resolve(stream.status));
          if (stream.status !== 'open') resolve(stream.status);
        }),
      (error: Error) => (error.name === 'UnsupportedProtocolError' ? 'unknown' : 'reset'),
    );
    expect(outcome, protocol).toBe('reset');
  }
  expect(stranger.addresses().join()).not.toContain('p2p-circuit');

  // The same connection serves a peer that is admitted later, and is cut when it no longer is.
  members.add(stranger.self).add(bare.peerId.toString());
  node.gate.review();
  expect(await ask(stranger, node, 'hello')).toBe('hello');
  await eventually(async () =>
    expect((await bare.peerStore.get(connection.remotePeer)).protocols).toContain('/rookery/request/1'),
  );
  members.clear();
  node.gate.review();
  await eventually(() => expect(connection.status).not.toBe('open'));
});

test("strangers' connections are few and short, and keep no member out", async () => {
  const [bare, member] = [await startBareHost(), await startNode()];
  const node = await startGuarded(new Set([member.self]));
  for (let i = 0; i < MAX_STRANGERS_OF_AN_ADDRESS + 4; i++) {
    await bare.dial(multiaddr(node.addresses()[0]), { force: true }).catch(() => {});
  }
  await eventually(() => expect(bare.getConnections().length).toBeLessThanOrEqual(MAX_STRANGERS_OF_AN_ADDRESS));
  expect(bare.getConnections().length).toBeGreaterThan(0);
  member.remember(node.self, node.addresses());
  expect(await ask(member, node, 'hello')).toBe('hello');
  await eventually(() => expect(bare.getConnections()).toEqual([]));
});
