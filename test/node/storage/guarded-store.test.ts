import { expect, onTestFinished, test, vi } from 'vitest';
import { DURABLY } from '../../../node/runtime/world.js';
import { GuardedStore } from '../../../node/storage/guarded-store.js';
import { subsection } from '../../../node/storage/sections.js';
import { page, publish, urls } from '../../support/corpus.js';
import { startTestNode } from '../../support/swarm.js';
import { finished, serve, shared, tree, until } from '../crawling/support.js';
import { memoryStore, problems } from './support.js';

const MIB = 2 ** 20;
const bytes = (text: string) => Buffer.from(text);

/** Fails as LevelDB does: once a write has met a full disk, all fail until it is opened again. */
async function guarded() {
  const level = memoryStore();
  const disk = { free: Infinity, failsNext: false, failed: false, events: [] as string[] };
  const batch = level.batch.bind(level) as (...args: unknown[]) => Promise<void>;
  level.on('open', () => (disk.failed = false));
  Object.assign(level, {
    approximateSize: async () => 0,
    async batch(operations: object[], options: { sync: boolean }) {
      if (disk.failsNext) {
        Object.assign(disk, { failsNext: false, failed: true, free: 0 });
        // The worst case: the write is in the log, and shows up at the next opening.
        level.once('open', () => void batch(operations));
      }
      if (disk.failed) throw new Error('IO error: No space left on device');
      disk.events.push(options.sync ? 'synced write' : 'write');
      await batch(operations, options);
    },
  });
  const store = new GuardedStore(level, { free: () => disk.free, syncLogs: async () => void disk.events.push('logs') });
  await store.open();
  return { store, disk };
}

test('a synced write waits until the writes before it are on disk', async () => {
  const { store, disk } = await guarded();
  const part = await subsection(store, 'a');
  await part.put(bytes('a'), bytes('1'));
  await part.put(bytes('b'), bytes('2'), DURABLY);
  await store.batch().del(bytes('c')).write(DURABLY);
  expect(disk.events).toEqual(['write', 'logs', 'synced write', 'synced write']);
});

test('a nearly full disk takes only small writes, and a full one none', async () => {
  const { store, disk } = await guarded();
  disk.free = 10 * MIB;
  await store.put(bytes('small'), bytes('1'));
  await expect(store.put(bytes('large'), Buffer.alloc(MIB))).rejects.toMatchObject({ code: 'disk-full' });
  disk.free = 0;
  await expect(store.del(bytes('small'))).rejects.toMatchObject({ code: 'disk-full' });
  expect(await store.keys().all()).toEqual([bytes('small')]);
});

test('a failed write changes nothing, and the store writes again once there is room', async () => {
  const { store, disk } = await guarded();
  const part = await subsection(store, 'a');
  await part.put(bytes('old'), bytes('1'));
  disk.failsNext = true;
  const failing = part.batch([
    { type: 'del', key: bytes('old') },
    { type: 'put', key: bytes('lost'), value: bytes('2') },
  ]);
  await expect(failing).rejects.toMatchObject({ code: 'disk-full' });
  expect(part.getSync(bytes('old'))).toEqual(bytes('1'));
  disk.free = 10 * MIB;
  await expect(part.put(bytes('new'), bytes('3'))).rejects.toMatchObject({ code: 'disk-full' });
  disk.free = Infinity;
  await part.put(bytes('new'), bytes('3'));
  expect(await part.keys().all()).toEqual([bytes('new'), bytes('old')]);
});

test('a write after a compaction has failed succeeds if there is room', async () => {
  const { store, disk } = await guarded();
  disk.failed = true;
  await store.put(bytes('a'), bytes('1'));
  expect(store.getSync(bytes('a'))).toEqual(bytes('1'));
});

test('a disk that fills during a crawl pauses it and leaves search working, and the crawl ends by itself', async () => {
  const { store, disk } = await guarded();
  const error = vi.fn();
  const site = await serve(tree('cedar', 30), { latencyMs: 5 });
  const node = await startTestNode({
    world: (world) => ({
      ...world,
      store,
      log: { ...world.log, error },
      disk: async () => ({ used: 0, free: disk.free }),
      // Ten times as fast, to get through the waits between tries.
      clock: { now: () => world.clock.now() * 10, after: (ms, run) => world.clock.after(ms / 10, run) },
    }),
  });
  onTestFinished(() => void (disk.free = Infinity));
  await publish(node, [page('http://a.test/', 'walnut')]);
  const sixth = site.routes['/p6'];
  site.routes['/p6'] = () => ((disk.failsNext = true), (site.routes['/p6'] = sixth) as string);
  const { id } = await node.crawling.crawl({ seeds: [site.url('/')] });

  await until(() => node.crawling.status().waiting?.includes('disk') === true);
  expect(await urls(node, 'walnut')).toEqual(['http://a.test/']);
  await expect(publish(node, [page('http://a.test/b', 'pear')])).rejects.toMatchObject({ code: 'disk-full' });

  disk.free = Infinity;
  expect(await finished(node, id)).toMatchObject({ state: 'finished', pages: 30 });
  expect(Object.keys(await shared(node))).toHaveLength(31);
  expect(await problems(node)).toEqual([]);
  expect(error.mock.calls.filter(([{ err }]) => !['disk-full', 'busy'].includes(err.code))).toEqual([]);
});
