import { multiaddr } from '@multiformats/multiaddr';
import fc from 'fast-check';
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
  ['/ip4/300.0.0.1/tcp/1', undefined, /host is not/],
  ['/ip4/127.0.0.1/tcp/70000', undefined, /port is not/],
  ['/ip4/127.0.0.1/tcp/80x', undefined, /port is not/],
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

test('libp2p can read every address that passes', () => {
  const hosts = fc.oneof(
    fc.ipV4().map((ip) => `ip4/${ip}`),
    fc.ipV4Extended().map((ip) => `ip4/${ip}`),
    fc.ipV6().map((ip) => `ip6/${ip}`),
    fc.domain().map((name) => `dns/${name}`),
    fc.string().map((name) => `dns4/${name}`),
  );
  const tails = fc.constantFrom('', `/p2p/${id}`, `/p2p/${id}/p2p-circuit/p2p/${id}`);
  fc.assert(
    fc.property(hosts, fc.nat(70_000), tails, (host, port, tail) => {
      const address = `/${host}/tcp/${port}${tail}`;
      fc.pre(checkAddress(address) === undefined);
      expect(multiaddr(multiaddr(address).bytes).toString()).toContain(`/tcp/${port}${tail}`);
    }),
  );
});
