import { expect, test } from 'vitest';
import { MAX_GOSSIP_BYTES, type Transport } from '../../../protocol/model/transport.js';
import { bytes, eventually, patient, startNode, text } from './nodes.js';

function listen(node: Transport) {
  const heard: string[] = [];
  node.subscribe('news', (message) => {
    heard.push(text(message));
    return text(message) !== 'invalid';
  });
  return heard;
}

test('only valid messages are passed on, once, and never to their publisher', async () => {
  // The ends have no address, so all that they exchange goes through the middle.
  const middle = await startNode();
  const [first, last] = [await startNode({ listen: [], client: true }), await startNode({ listen: [], client: true })];
  const [atFirst, atMiddle, atLast] = [first, middle, last].map(listen);
  for (const end of [first, last]) await end.dial(middle.addresses()[0], patient());
  await eventually(() => {
    first.publish('news', bytes('hello'));
    expect(atLast).toContain('hello');
  });
  const largest = 'x'.repeat(MAX_GOSSIP_BYTES);
  first.publish('news', bytes('invalid'));
  await eventually(() => expect(atMiddle).toContain('invalid'));
  first.publish('news', bytes(largest));
  await eventually(() => expect(atLast.includes(largest)).toBe(true));
  expect(atLast.filter((message) => message !== 'hello').map(({ length }) => length)).toEqual([MAX_GOSSIP_BYTES]);
  expect(atFirst).toEqual([]);
  expect(() => first.publish('news', bytes(`${largest}x`))).toThrow(/over the limit/);
});

test('fourteen nodes on one address can join at once, and all hear a message', async () => {
  const hub = await startNode();
  const nodes = await Promise.all(Array.from({ length: 13 }, () => startNode()));
  const heard = [hub, ...nodes].map(listen);
  await Promise.all(nodes.map((node) => node.dial(hub.addresses()[0], patient())));
  await eventually(() => {
    nodes[12].publish('news', bytes('hello'));
    expect(heard.slice(0, 13).every((messages) => messages.length > 0)).toBe(true);
  });
});
