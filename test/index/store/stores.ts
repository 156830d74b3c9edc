import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Level } from 'level';
import { afterAll, beforeAll } from 'vitest';
import type { IndexStore } from '../../../index/store/mod.js';

const BUFFERS = { keyEncoding: 'buffer', valueEncoding: 'buffer' };

/** One LevelDB for the test file. Each call of the result gives an empty store within it. */
export function levelStores(): () => IndexStore {
  let folder: string;
  let level: Level<Buffer, Buffer>;
  let made = 0;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'rookery-index-'));
    level = new Level(folder, BUFFERS);
    await level.open();
  });
  afterAll(async () => {
    await level.close();
    await rm(folder, { recursive: true });
  });
  return () => level.sublevel<Buffer, Buffer>(`store${made++}`, BUFFERS);
}

/** A view of a store that counts its writes, and whose writes fail once `writesLeft` have been made. */
export function failing(store: IndexStore) {
  const power = { writesLeft: Infinity };
  const view = new Proxy(store, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]) =>
        (name === 'batch' || name === 'clear') && power.writesLeft-- <= 0
          ? Promise.reject(new Error('the disk has gone'))
          : member.apply(target, args);
    },
  });
  return { view, power };
}

export async function storedBytes(store: IndexStore) {
  return (await store.values().all()).reduce((sum, value) => sum + value.length, 0);
}
