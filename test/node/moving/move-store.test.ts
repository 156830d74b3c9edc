import { MemoryLevel } from 'memory-level';
import { expect, test } from 'vitest';
import { PendingPages, sharedItems } from '../../../node/admin/moving/pending-pages.js';
import { finishMove } from '../../../node/daemon/moves.js';
import { openSavedState } from '../../../node/daemon/saved-state.js';
import { Outbox } from '../../../node/pages/outbox.js';
import { PageStore } from '../../../node/pages/page-store.js';
import type { Store } from '../../../node/runtime/world.js';
import { openStore } from '../../../node/storage/level-store.js';
import { section } from '../../../node/storage/sections.js';
import { createManifest, createSigner, isAuthentic, Manifest, RecordSigner } from '../../../protocol/mod.js';
import { openDaemon, urlsOf } from './daemons.js';

const manifest = createManifest({ layout: 'ifl', replicas: 3, routing: false }, () => 0.5, 'founder');

/** Makes the store drop every write from the nth on. A `clear` at that point deletes only one key. */
function dyingStore() {
  const db = new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
  const life = { writes: Infinity };
  const inner = db as unknown as Record<string, (...args: unknown[]) => Promise<void>>;
  for (const name of ['_put', '_del', '_batch', '_clear']) {
    const write = inner[name].bind(db);
    inner[name] = async (...args) => {
      if (life.writes-- > 0) return write(...args);
      if (name === '_clear') await write({ ...(args[0] as object), limit: 1 });
      throw new Error('killed');
    };
  }
  return { store: db as unknown as Store, life };
}

async function contents(store: Store) {
  const recordSigner = new RecordSigner(createSigner((await openSavedState(store)).key), manifest.id);
  const [outbox, noLuggage] = [
    await Outbox.open(await section(store, 'outbox')),
    await PendingPages.open(dyingStore().store),
  ];
  const shelves = { o: [] as string[], s: [] as string[] };
  for (const name of ['o', 's'] as const) {
    const pages = await PageStore.open(await section(store, name === 's' ? 'sharedPages' : 'privatePages'));
    for await (const { id, header } of sharedItems(pages, outbox, noLuggage)) {
      expect(isAuthentic(recordSigner, pages.record(id)!)).toBe(true);
      shelves[name].push(header.url);
    }
  }
  const pending = [];
  for await (const { header } of (await PendingPages.open(store)).items()) pending.push(header.url);
  const swarm = Manifest.decode((await (await section(store, 'membership')).get(Buffer.from('manifest')))!).id;
  return { swarm, own: shelves.o.sort(), shared: shelves.s, pending: pending.sort() };
}

test('a move that is killed at any write is finished by the next start, with every page', async () => {
  const [shared, withheld, secret] = ['shared', 'withheld', 'secret'].map((name) => urlsOf(`${name}.example`, 3));
  const lone = await openDaemon();
  await lone.add([...shared, ...withheld]);
  await lone.add(secret, true);
  await lone.settled();
  await lone.stop();
  const disk = await openStore(lone.folder);
  await (await openSavedState(disk)).save({ move: { manifest, founding: false, sharing: ['shared.example'] } });
  const rows = await disk.iterator().all();
  await disk.close();

  let kills = 0;
  for (let killed = true; killed; kills++) {
    const { store, life } = dyingStore();
    await store.batch(rows.map(([key, value]) => ({ type: 'put', key, value })));
    life.writes = kills;
    await finishMove(store, await openSavedState(store)).catch((error) => expect(error.message).toBe('killed'));
    killed = life.writes < 0;
    life.writes = Infinity;
    await finishMove(store, await openSavedState(store));
    expect(await contents(store)).toEqual({
      swarm: manifest.id,
      own: [...secret, ...withheld],
      shared: [],
      pending: shared,
    });
  }
  expect(kills).toBeGreaterThan(8);
});
