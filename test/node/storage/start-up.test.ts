import { expect, test } from 'vitest';
import type { Store } from '../../../node/runtime/world.js';
import { seededRandom } from '../../sim/random.js';
import { page, publish, randomWords } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';

type Methods = Record<string, (...args: unknown[]) => unknown>;

function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, part) => sum + sizeOf(part), 0);
  return value instanceof Uint8Array || typeof value === 'string' ? value.length : 0;
}

function watch(target: unknown, names: string[], see: (result: unknown) => void): void {
  const methods = target as Methods;
  for (const name of names) {
    const method = methods[name].bind(methods);
    methods[name] = (...args) => {
      const result = method(...args);
      if (result instanceof Promise) result.then(see, () => {});
      else see(result);
      return result;
    };
  }
}

/** Counts the bytes that are read from a store and its sublevels. */
function meter(store: Store): { bytes: number } {
  const read = { bytes: 0 };
  const add = (value: unknown) => void (read.bytes += sizeOf(value));
  watch(store, ['get', 'getSync', 'getMany'], add);
  watch(store, ['iterator', 'keys', 'values'], (iterator) => watch(iterator, ['next', 'nextv', 'all'], add));
  return read;
}

// What a start reads bounds both its time and what it keeps in memory.
test('with ten times the pages, a start reads only a few more bytes for each', async () => {
  const random = seededRandom(3);
  let read = { bytes: 0 };
  let node = await startTestNode({ world: (world) => ((read = meter(world.store)), world) });
  let stored = 0;
  const startWith = async (pages: number) => {
    const more = Array.from({ length: pages - stored }, () =>
      page(`http://host${stored % 4}.test/${stored++}`, randomWords(random, 300)),
    );
    await publish(node, more);
    await settle(node);
    node = await node.restart();
    await settle(node);
    expect((await node.observer.status()).pages.local).toBe(pages);
    return read.bytes;
  };
  const [few, many] = [await startWith(200), await startWith(2000)];
  expect(many).toBeGreaterThan(few);
  expect((many - few) / 1800).toBeLessThan(64);
});
