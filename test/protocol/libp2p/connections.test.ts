import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createSigner, generateKey, generateSwarmKey } from '../../../protocol/libp2p/mod.js';
import { TransportError } from '../../../protocol/model/transport.js';
import { ask, bytes, eventually, failureOf, patient, startBareHost, startNode, startPair, withoutId } from './nodes.js';

async function expectFailure(promise: Promise<unknown>, code: string, cause: RegExp) {
  const error = await failureOf(promise);
  expect(error).toBeInstanceOf(TransportError);
  expect(error.message).toMatch(cause);
  expect(error.message).not.toContain('\n');
  expect(error.code).toBe(code);
}

test('dial says who is there, with or without an id in the address', async () => {
  const key = await generateKey();
  const [a, b] = [await startNode(), await startNode({ key })];
  expect(b.self).toBe(createSigner(key).id);
  expect(await a.dial(withoutId(b.addresses()[0]), patient())).toBe(b.self);
  expect(await a.dial(b.addresses()[0], patient())).toBe(b.self);
  expect(await ask(b, a, 'back')).toBe('back');
});

test('each failure to listen or dial names its cause', async () => {
  const [a, b] = await startPair();
  const place = withoutId(b.addresses()[0]);
  const stranger = createSigner(await generateKey()).id;
  await expectFailure(startNode({ listen: [place] }), 'address-in-use', new RegExp(`${place}: the port is in use`));
  await expectFailure(startNode({ listen: ['127.0.0.1:80'] }), 'bad-address', /not a multiaddr/);
  await expectFailure(startNode({ swarmKey: 'secret' }), 'bad-address', /swarm key has three lines/);
  await expectFailure(a.dial('non\nsense', patient()), 'bad-address', /not a multiaddr/);
  await expectFailure(a.dial(a.addresses()[0], patient()), 'bad-address', /itself/);
  await expectFailure(a.dial(withoutId(a.addresses()[0]), patient()), 'bad-address', /itself/);
  await expectFailure(a.dial(`${place}/p2p/${stranger}`, patient()), 'unreachable', /another peer id/);
  await expectFailure(a.request(stranger, bytes(''), patient()), 'unreachable', /no address is known/);
  await expectFailure(a.request('nobody', bytes(''), patient()), 'bad-address', /not a peer id/);
  await b.close();
  await expectFailure(a.dial(place, patient()), 'unreachable', /refused/);
  const foreign = await startBareHost();
  await foreign.handle('/rookery/request/2', () => {});
  await expectFailure(a.dial(String(foreign.getMultiaddrs()[0]), patient()), 'unreachable', /protocol version/);
});

test('a swarm key admits its holders, however the file was saved, and nobody else', async () => {
  const swarmKey = generateSwarmKey();
  const member = await startNode({ swarmKey });
  const friend = await startNode({ swarmKey: `\ufeff${swarmKey.replaceAll('\n', '\r\n')}\r\n` });
  await friend.dial(member.addresses()[0], patient());
  expect(await ask(friend, member, 'hello')).toBe('hello');
  const [other, open] = [await startNode({ swarmKey: generateSwarmKey() }), await startNode()];
  await Promise.all(
    [
      [other, member],
      [open, member],
      [member, open],
    ].map(([from, to]) => expectFailure(from.dial(to.addresses()[0], patient()), 'unreachable', /swarm key/)),
  );
});

test('a peer that restarts on its port is usable at once', async () => {
  const key = await generateKey();
  const [a, b] = [await startNode(), await startNode({ key })];
  const listen = b.addresses().map(withoutId);
  a.remember(b.self, b.addresses());
  await ask(a, b, 'before');
  await b.close();
  await eventually(() => expectFailure(ask(a, b, 'dead'), 'unreachable', /refused/));
  expect(await ask(a, await startNode({ key, listen }), 'after')).toBe('after');
});

test('a silent address is not dialled again at once, but the peer is usable as soon as it connects', async () => {
  let dials = 0;
  const silent = createServer((socket) => (dials++, socket.on('error', () => {}).resume())).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const [a, b] = [await startNode(), await startNode()];
  a.remember(b.self, [`/ip4/127.0.0.1/tcp/${(silent.address() as AddressInfo).port}`]);
  for (let i = 0; i < 3; i++) await expectFailure(ask(a, b, 'x'), 'unreachable', /no answer in time/);
  expect(dials).toBe(1);
  await b.dial(a.addresses()[0], patient());
  expect(await ask(a, b, 'x')).toBe('x');
});

test('a connection that went silent is dropped, and a new one is made', async () => {
  const [a, b] = [await startNode({ listen: [] }), await startNode()];
  const sockets: Socket[] = [];
  const proxy = createServer((near) => {
    const far = connect(Number(b.addresses()[0].split('/')[4]), '127.0.0.1');
    sockets.push(near, far);
    for (const socket of [near, far]) socket.on('error', () => {});
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  await once(proxy, 'listening');
  a.remember(b.self, [`/ip4/127.0.0.1/tcp/${(proxy.address() as AddressInfo).port}`]);
  await ask(a, b, 'before');
  for (const socket of sockets) socket.unpipe();
  const waiting = failureOf(ask(a, b, 'lost'));
  await expectFailure(a.request(b.self, bytes('lost'), AbortSignal.timeout(50)), 'aborted', /No answer/);
  expect((await waiting).code).toBe('unreachable');
  expect(await ask(a, b, 'after')).toBe('after');
});

test('the DHT finds a peer whose remembered address is stale', async () => {
  const key = await generateKey();
  const [hub, asker, before] = [
    await startNode(),
    await startNode({ client: true, listen: [] }),
    await startNode({ key }),
  ];
  asker.remember(before.self, before.addresses());
  await before.close();
  await asker.dial(hub.addresses()[0], patient());
  const moved = await startNode({ key });
  await moved.dial(hub.addresses()[0], patient());
  await eventually(async () => expect(await ask(asker, moved, 'found')).toBe('found'));
});

test('announced addresses replace those listened on', async () => {
  const node = await startNode({ announce: ['/ip4/127.0.0.9/tcp/4747'] });
  expect(node.addresses()).toEqual([`/ip4/127.0.0.9/tcp/4747/p2p/${node.self}`]);
});

test('a process ends by itself once its nodes are closed', async () => {
  const script = new URL('close-and-exit.ts', import.meta.url).pathname;
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', script], { timeout: 60_000 });
  expect(JSON.parse(stdout)).toEqual([]);
});
