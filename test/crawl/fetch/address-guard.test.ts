import { expect, test } from 'vitest';
import { AddressGuard, refusal } from '../../../crawl/fetch/address-guard.js';
import { checkCidr, isPublicAddress } from '../../../crawl/mod.js';
import { loopbackFetcher, serve } from './loopback.js';

test.each([
  ...'0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 192.0.2.1 198.18.0.1'.split(' '),
  ...'224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::'.split(' '),
  ...'fd00::1 fe80::1%eth0 fec0::1 ff02::1 2001:db8::1 2001::1 4000::1 nonsense 1'.split(' '),
])('%s is not public', (ip) => expect(isPublicAddress(ip)).toBe(false));

test.each(['11.0.0.1', '172.32.0.1', '2a00::1', '::ffff:11.0.0.1', '64:ff9b::b00:1'])('%s is public', (ip) =>
  expect(isPublicAddress(ip)).toBe(true),
);

test('ranges are checked, with the mend', () => {
  for (const good of ['10.0.0.0/8', 'fd00::/8', '0.0.0.0/0']) expect(checkCidr(good)).toBeUndefined();
  for (const bad of ['', '10/8', '010.0.0.0/8', '10.0.0.0/33', '::/129', 'lan']) expect(checkCidr(bad)).toBeDefined();
  expect(checkCidr('10.0.0.1')).toContain('10.0.0.1/32');
});

test("another member's job reaches other ports only inside the allowed ranges", () => {
  const guard = new AddressGuard(['10.0.0.0/8']);
  const ask = (address: string, port: number, trust: 'own' | 'peer') =>
    refusal({ address, zone: guard.zoneOf(address) }, port, trust);
  expect(ask('11.0.0.1', 25, 'peer')).toMatch(/ports 80 and 443/);
  expect(ask('192.168.0.1', 80, 'peer')).toMatch(/not a public address/);
  expect([ask('11.0.0.1', 443, 'peer'), ask('11.0.0.1', 25, 'own'), ask('::ffff:10.0.0.1', 25, 'peer')]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('no spelling of a refused address, and no name for it, is connected to', async () => {
  const { port, sockets } = await serve((_, response) => response.end('x'));
  const fetcher = loopbackFetcher({ allowNet: ['127.9.0.0/16'] });
  for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'innocent.test']) {
    for (const trust of ['own', 'peer'] as const) {
      expect(await fetcher.fetch({ url: `http://${host}:${port}/`, trust })).toMatchObject({ kind: 'refused' });
    }
  }
  expect(sockets).toHaveLength(0);
});

test('a typed origin is private, and its open connection serves no lower trust', async () => {
  const { origin, requests } = await serve((_, response) => response.end('x'));
  const fetcher = loopbackFetcher({ allowNet: [] });
  expect(await fetcher.fetch({ url: origin, trust: 'typed' })).toMatchObject({ status: 200, private: true });
  expect(await fetcher.fetch({ url: origin, trust: 'own' })).toMatchObject({ kind: 'refused' });
  expect(await fetcher.resolve(origin)).toEqual({ kind: 'address', address: '127.0.0.1', shareable: false });
  expect(requests).toHaveLength(1);
});

test('of a mixed answer only the allowed address is used, and the name is looked up once', async () => {
  const { port, requests } = await serve((_, response) => response.end('x'));
  const answers = [['127.0.0.2', '127.0.0.1'], ['127.0.0.2']];
  const fetcher = loopbackFetcher({ allowNet: ['127.0.0.1/32'], lookup: () => Promise.resolve(answers.shift()!) });
  const request = { url: `http://mixed.test:${port}/`, trust: 'peer' } as const;
  for (const outcome of await Promise.all([fetcher.fetch(request), fetcher.fetch(request)])) {
    expect(outcome).toMatchObject({ status: 200, private: false });
  }
  expect(answers).toHaveLength(1);
  expect(requests[0].headers.host).toBe(`mixed.test:${port}`);
});
