import { statfsSync } from 'node:fs';
import { mkdir, open, readdir, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { LRUCache } from 'lru-cache';
import type { Store, World } from '../runtime/world.js';
import { readCheckpoint, type StoreCheckpoint, writeCheckpoint } from './checkpoint.js';
import { folderLocked, levelCause, lockFolder } from './folder-lock.js';
import { unusable } from './folder.js';
import { type Disk, GuardedStore } from './guarded-store.js';
import { readIdentity } from './identity.js';
import { damagedStore, hasHadStore, inspectStore, STORE_FOLDER } from './inspect-store.js';
import { installRepaired } from './salvage.js';
import { StoreMonitor } from './store-monitor.js';

const MIB = 1024 * 1024;
const DISK_READING_MS = 1000;
/** Every table of a store up to this size is read at each start. */
const SMALL_STORE_BYTES = 64 * MIB;

/** Locks the folder, checks its store and opens it. A damaged store is refused, and none of its files is changed. */
export async function openStore(folder: string): Promise<Store> {
  const unlock = await lockFolder(folder);
  try {
    await installRepaired(folder);
    const last = await readCheckpoint(folder);
    const checkpoint = await requireUndamaged(folder, last);
    const counts = last?.closed && (await readIdentity(folder))?.counts;
    // Opening replaces files, so a kill must not leave the list of those that were there at the last stop.
    if (last?.closed) await writeCheckpoint(folder, { ...last, closed: undefined });
    const store = await openLevel(folder, checkpoint === undefined);
    const monitor = new StoreMonitor(folder, store, checkpoint ?? { sequence: 0, checked: {} }, counts);
    store.beforeClose = () => monitor.finish();
    store.afterClose = () => monitor.recordStop().finally(unlock);
    await monitor.saveCheckpoint().catch(async (error: unknown) => {
      await store.close();
      throw error;
    });
    return store;
  } catch (error) {
    await unlock();
    throw error instanceof Error && 'syscall' in error ? unusable(folder, error as NodeJS.ErrnoException) : error;
  }
}

/** Returns what the store was found to hold, or undefined if the folder never had one. */
async function requireUndamaged(
  folder: string,
  last: StoreCheckpoint | undefined,
): Promise<StoreCheckpoint | undefined> {
  if (!(await hasHadStore(folder, last))) return undefined;
  // A run that did not stop cleanly may have been ended by a damaged table.
  const isTrusted = last?.closed && Object.values(last.closed).reduce((a, b) => a + b, 0) > SMALL_STORE_BYTES;
  const { damage, sequence, checked } = await inspectStore(
    folder,
    last && (isTrusted ? last : { ...last, checked: {} }),
  );
  if (damage.length > 0) throw damagedStore(folder, damage);
  return { sequence, checked };
}

/** Opens the folder's LevelDB with no checks. The caller must hold the folder's lock. */
export async function openLevel(folder: string, createIfMissing: boolean): Promise<GuardedStore> {
  const path = join(folder, STORE_FOLDER);
  // It holds the key and private pages, and the folder around it may be readable by others.
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: NodeJS.ErrnoException) => {
    throw unusable(folder, error);
  });
  const level = new Level<Buffer, Buffer>(path, {
    createIfMissing,
    keyEncoding: 'buffer',
    valueEncoding: 'buffer',
    // Pages are keyed by hash, so every flush overlaps all the others: fewer, larger ones mean less compaction.
    writeBufferSize: 16 * MIB,
    maxFileSize: 8 * MIB,
    // Pages and postings come compressed. Plain blocks are read in place from the mapped files, and need no cache.
    compression: false,
    cacheSize: 4 * MIB,
  });
  try {
    await level.open();
  } catch (error) {
    const cause = levelCause(error);
    if (cause.code === 'LEVEL_LOCKED') throw folderLocked(folder);
    throw cause.code === 'LEVEL_CORRUPTION' ? damagedStore(folder, [cause.message]) : unusable(folder, cause);
  }
  const store = new GuardedStore(level as unknown as Store, diskUnder(path));
  await store.open();
  return store;
}

function diskUnder(path: string): Disk {
  return {
    free() {
      const { bavail, bsize } = statfsSync(path);
      return bavail * bsize;
    },
    async syncLogs() {
      const logs = (await readdir(path)).filter((name) => name.endsWith('.log'));
      await Promise.all(logs.map((name) => syncLog(join(path, name))));
    },
  };
}

async function syncLog(path: string): Promise<void> {
  // LevelDB deletes a log only once its contents are on disk in a table.
  const log = await open(path, 'r+').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (log !== undefined) await log.datasync().finally(() => log.close());
}

/** Writers check the disk before each batch, so a measurement is cached for a moment. */
export function diskGauge(folder: string): World['disk'] {
  const readings = new LRUCache<string, { used: number; free: number }>({
    max: 1,
    ttl: DISK_READING_MS,
    fetchMethod: measure,
  });
  return () => readings.forceFetch(join(folder, STORE_FOLDER));
}

async function measure(path: string): Promise<{ used: number; free: number }> {
  const [names, { bavail, bsize }] = await Promise.all([readdir(path), statfs(path)]);
  // A compaction may delete a file after it was listed.
  const files = await Promise.all(names.map((name) => stat(join(path, name)).catch(() => undefined)));
  return { used: files.reduce((sum, file) => sum + (file?.size ?? 0), 0), free: bavail * bsize };
}
