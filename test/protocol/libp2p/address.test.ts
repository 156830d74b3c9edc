import { expect, test } from 'vitest';
import { checkAddress, createSigner, generateKey, isLoopbackAddress } from '../../../protocol/libp2p/mod.js';

const { id } = createSigner(await generateKey());
const relayed = `/ip4/127.0.0.1/tcp/1/p2p/${id}/p2p-circuit/p2p/${id}`;

test('usable addresses pass', () => {
  for (const address of ['/ip4/0.0.0.0/tcp/0', '/ip6/::1/tcp/4747', `/dns4/a.example/tcp/1/p2p/${id}`, relayed]) {
    expect(checkAddress(address)).toBeUndefined();
  }
});

test.each([
  ['', undefined, /not a multiaddr/],
  ['127.0.0.1:4747', undefined, /not a multiaddr/],
  ['/ip4/300.0.0.1/tcp/1', undefined, /not a multiaddr/],
  ['/ip4/127.0.0.1/tcp/70000', undefined, /not a multiaddr/],
  ['/ip4/127.0.0.1/tcp/80x', undefined, /not a multiaddr/],
  ['/ip4/127.0.0.1', undefined, /TCP port/],
  ['/ip4/127.0.0.1/udp/1/quic-v1', undefined, /TCP port/],
  ['/unix/run', undefined, /TCP port/],
  ['/ip4/127.0.0.1/tcp/1/p2p/12D3KooWcut', undefined, /peer id/],
  ['/dns4/a.example/tcp/1', 'listen', /IP address/],
  ['/ip4/127.0.0.1/tcp/0', 'dial', /for listening/],
  ['/ip4/0.0.0.0/tcp/1', 'dial', /for listening/],
] as const)('%j is refused', (address, use, reason) => {
  expect(checkAddress(address, use)).toMatch(reason);
});

test('loopback is what only this machine can use', () => {
  const inside = ['/ip4/127.8.0.1/tcp/1', '/ip6/::1/tcp/1', '/dns4/localhost/tcp/1'];
  const outside = ['/ip4/0.0.0.0/tcp/1', '/ip6/::/tcp/1', '/ip4/10.0.0.1/tcp/1', '/dns/127.example/tcp/1', relayed, ''];
  expect([...inside, ...outside].filter(isLoopbackAddress)).toEqual(inside);
});
