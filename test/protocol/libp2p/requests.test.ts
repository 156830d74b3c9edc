import { randomBytes } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, test } from 'vitest';
import { MAX_PENDING } from '../../../protocol/libp2p/requester.js';
import { MAX_RUNNING } from '../../../protocol/libp2p/responder.js';
import { MAX_MESSAGE_BYTES } from '../../../protocol/model/transport.js';
import { ask, bytes, eventually, failureOf, patient, startBareHost, startNode, startPair, text } from './nodes.js';

const PROTOCOL = '/rookery/request/1';
const OVERSIZED_HEADER = Buffer.from('7fffffff00000000', 'hex');

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test('responses find their requests in any order, and the handler knows who asks', async () => {
  const [a, b] = await startPair();
  const second = gate();
  b.serve(async (from, request) => {
    if (text(request) === 'first') await second.opened;
    return bytes(`${text(request)} ${from}`);
  });
  const first = ask(a, b, 'first');
  expect(await ask(a, b, '')).toBe(` ${a.self}`);
  second.open();
  expect(await first).toBe(`first ${a.self}`);
  expect(await ask(b, a, '')).toBe('');
});

test('the largest messages cross in both directions at once, and a larger one is refused', async () => {
  const [a, b] = await startPair();
  await ask(a, b, 'connect');
  const body = randomBytes(MAX_MESSAGE_BYTES);
  const replies = await Promise.all(
    Array.from({ length: 12 }, (_, i) =>
      i % 2 ? a.request(b.self, body, patient()) : b.request(a.self, body, patient()),
    ),
  );
  for (const reply of replies) expect(body.equals(reply)).toBe(true);
  const tooLarge = new Uint8Array(MAX_MESSAGE_BYTES + 1);
  expect((await failureOf(a.request(b.self, tooLarge, patient()))).code).toBe('too-large');
});

test('a slow handler holds back a flood, and nothing is lost', async () => {
  const [a, b] = await startPair();
  const { open, opened } = gate();
  let running = 0;
  let most = 0;
  b.serve(async (_from, request) => {
    most = Math.max(most, ++running);
    await opened;
    running--;
    return request.subarray(0, 4);
  });
  const signal = patient();
  setMaxListeners(0, signal);
  const bodies = Array.from({ length: MAX_PENDING }, () => randomBytes(4000));
  const replies = Promise.all(bodies.map((body) => a.request(b.self, body, signal)));
  expect((await failureOf(ask(a, b, 'one more'))).message).toMatch(/Too many requests/);
  await eventually(() => expect(running).toBe(MAX_RUNNING));
  open();
  expect((await replies).every((reply, i) => bodies[i].subarray(0, 4).equals(reply))).toBe(true);
  expect(most).toBe(MAX_RUNNING);
});

test.each([
  ['rejects', () => Promise.reject(new Error('malformed'))],
  ['answers too much', async () => new Uint8Array(MAX_MESSAGE_BYTES + 1)],
])('a handler that %s closes the stream and no more', async (_name, fault) => {
  const [a, b] = await startPair();
  b.serve(async (_from, request) => (text(request) === 'bad' ? fault() : request));
  for (let i = 0; i < 40; i++) {
    expect((await failureOf(ask(a, b, 'bad'))).code).toBe('unreachable');
    expect(await ask(a, b, 'good')).toBe('good');
  }
});

test('an oversized request frame closes its stream, and the connection serves the next', async () => {
  const node = await startNode();
  const connection = await (await startBareHost()).dial(multiaddr(node.addresses()[0]));
  const bad = await connection.newStream(PROTOCOL);
  const closed = once(bad, 'close');
  bad.send(OVERSIZED_HEADER);
  await closed;
  const good = await connection.newStream(PROTOCOL);
  const reply = once(good, 'message');
  good.send(Buffer.from('00000001000000072a', 'hex'));
  expect(Buffer.from((await reply)[0].data.subarray()).toString('hex')).toBe('00000001000000072a');
});

test('a peer that does not read its responses is served no further until it does', async () => {
  const node = await startNode();
  let served = 0;
  node.serve(async (from) => {
    if (from === reader.peerId.toString()) served++;
    return new Uint8Array(100_000);
  });
  const reader = await startBareHost();
  const stream = await reader.dialProtocol(multiaddr(node.addresses()[0]), PROTOCOL);
  stream.addEventListener('message', () => {});
  stream.pause();
  const emptyRequests = 300;
  stream.send(new Uint8Array(8 * emptyRequests));
  await eventually(() => expect(served).toBeGreaterThanOrEqual(MAX_RUNNING));
  const other = await startNode();
  other.remember(node.self, node.addresses());
  expect(await ask(other, node, '')).toHaveLength(100_000);
  expect(served).toBeLessThanOrEqual(2 * MAX_RUNNING);
  stream.resume();
  await eventually(() => expect(served).toBe(emptyRequests));
});

test('an oversized response frame fails the request, and the next works', async () => {
  const [node, host] = [await startNode(), await startBareHost()];
  let streams = 0;
  await host.handle(PROTOCOL, (stream) => {
    const faulty = streams++ === 0;
    stream.addEventListener('message', ({ data }) => stream.send(faulty ? OVERSIZED_HEADER : data));
  });
  const peer = host.peerId.toString();
  node.remember(peer, host.getMultiaddrs().map(String));
  expect((await failureOf(node.request(peer, bytes('x'), patient()))).code).toBe('too-large');
  expect(text(await node.request(peer, bytes('x'), patient()))).toBe('x');
});

test('an abort ends one request, and neither its late response nor a dial disturbs another', async () => {
  const [a, b] = await startPair();
  const { open, opened } = gate();
  let seen = 0;
  b.serve(async (_from, request) => (seen++, await opened, request));
  const controller = new AbortController();
  const abandoned = failureOf(a.request(b.self, bytes('late'), controller.signal));
  const kept = ask(a, b, 'kept');
  await eventually(() => expect(seen).toBe(2));
  controller.abort();
  expect((await abandoned).code).toBe('aborted');
  await a.dial(b.addresses()[0], patient());
  open();
  expect(await kept).toBe('kept');
});

test.each([0, 1])('a request in flight fails when end %i closes', async (end) => {
  const pair = await startPair();
  const arrived = gate();
  pair[1].serve(() => (arrived.open(), new Promise(() => {})));
  const failure = failureOf(ask(pair[0], pair[1], 'never'));
  await arrived.opened;
  await pair[end].close();
  expect((await failure).code).toBe('unreachable');
});
