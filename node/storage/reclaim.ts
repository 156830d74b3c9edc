import { Chore } from '../chore.js';
import type { Core } from '../core.js';
import { GuardedStore } from './guarded-store.js';

const AFTER_REMOVAL_MS = 2000;
/** A compaction rewrites the whole store, which a few removals are not worth. */
const SHARE_KEPT = 0.99;

/**
 * LevelDB frees the space of removed pages only as it takes new writes. A node that is past its quota takes few, so it
 * would stay paused however much its operator removed.
 */
export function reclaimSpace({ world, settings, shared, own }: Core): Chore {
  const count = (): number => shared.pages.pages + own.pages.pages;
  let most = count();
  const chore = new Chore(world, 'freeing disk space', async () => {
    const { store } = world;
    if (!(store instanceof GuardedStore) || (await world.disk()).used < settings.maxDiskBytes) return undefined;
    most = count();
    await store.compactRange(Buffer.of(0), Buffer.of(0xff), { keyEncoding: 'buffer' });
    return undefined;
  });
  for (const { pages } of [shared, own]) {
    pages.onChange(() => {
      most = Math.max(most, count());
      if (count() < most * SHARE_KEPT) chore.wake(AFTER_REMOVAL_MS);
    });
  }
  return chore;
}
