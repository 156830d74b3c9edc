// Commands use these functions to work on a data folder directly, without a running node.
import type { Store } from '../runtime/world.js';
import { readCheckpoint } from '../storage/checkpoint.js';
import { hasHadStore } from '../storage/inspect-store.js';
import { openStore } from '../storage/level-store.js';

export { hasStore, saveBackup, unpackBackup, verifyBackup } from '../admin/backup/backup-file.js';
export { readBackup } from '../admin/backup/backup-format.js';
export { requestRebuild } from '../admin/doctor/rebuild.js';
export { repairStore } from '../admin/repair-store.js';
export { requireIntact } from '../admin/doctor/require-intact.js';

/** Says whether a node has run on the folder, even if its store is gone. */
export async function hasRun(folder: string): Promise<boolean> {
  return hasHadStore(folder, await readCheckpoint(folder));
}

/** Opens the store for the time of one call. It fails with `folder-locked` while a node runs there. */
export async function withStore<Result>(folder: string, use: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(folder);
  return use(store).finally(() => store.close());
}
