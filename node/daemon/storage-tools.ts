// Commands use these functions to work on a data folder directly, without a running node.
import type { Store } from '../runtime/world.js';
import { openStore } from '../storage/level-store.js';

export { hasStore, saveBackup, unpackBackup, verifyBackup } from '../admin/backup/backup-file.js';
export { readBackup } from '../admin/backup/backup-format.js';
export { requestRebuild } from '../admin/doctor/rebuild.js';

/** Opens the store for the time of one call. It fails with `folder-locked` while a node runs there. */
export async function withStore<Result>(folder: string, use: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(folder);
  return use(store).finally(() => store.close());
}
