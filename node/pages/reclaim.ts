import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { GuardedStore } from '../storage/guarded-store.js';
import type { PageStore } from './page-store.js';

const AFTER_REMOVAL_MS = 2000;
/** A compaction rewrites the whole store, which a few removals are not worth. */
const SHARE_KEPT = 0.99;

/**
 * Compacts the store after removals when it is over its quota. LevelDB frees space only as it takes new writes, and a
 * node over its quota takes few, so it would stay paused however much its operator removed.
 */
export function reclaimSpace(world: World, maxDiskBytes: number, stores: PageStore[]): BackgroundTask {
  const count = (): number => stores.reduce((sum, { pages }) => sum + pages, 0);
  let most = count();
  const task = new BackgroundTask(world, 'freeing disk space', async () => {
    const { store } = world;
    if (!(store instanceof GuardedStore) || (await world.disk()).used < maxDiskBytes) return;
    most = count();
    await compactAll(store);
  });
  for (const pages of stores) {
    pages.onChange(() => {
      most = Math.max(most, count());
      if (count() < most * SHARE_KEPT) task.wake(AFTER_REMOVAL_MS);
    });
  }
  return task;
}

/** LevelDB rewrites its deepest tables only to merge others into them, so it is given one that spans all keys. */
async function compactAll(store: GuardedStore): Promise<void> {
  const [first, last] = [Buffer.of(0), Buffer.of(0xff)];
  // This only writes out the buffer, where pages may lie together with their deletions.
  await store.compactRange(first, first, {});
  await store.batch([first, last].map((key) => ({ type: 'del', key })));
  await store.compactRange(first, last, {});
}
