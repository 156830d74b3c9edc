// What commands do to a data folder themselves, with no node between.
import { openStore } from '../daemon/store.js';
import type { Store } from '../world.js';

export { hasStore, saveBackup, unpackBackup, verifyBackup } from './backup-file.js';
export { readBackup } from './backup-format.js';
export { askForRebuild } from './rebuild.js';

/** Fails with `folder-locked` while a node runs there. */
export async function withStore<Result>(folder: string, use: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(folder);
  return use(store).finally(() => store.close());
}
