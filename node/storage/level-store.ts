import { statfsSync } from 'node:fs';
import { mkdir, open, readdir, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { LRUCache } from 'lru-cache';
import { NodeError } from '../runtime/errors.js';
import type { Store, World } from '../runtime/world.js';
import { unusable } from './folder.js';
import { type Disk, GuardedStore } from './guarded-store.js';

export const STORE_FOLDER = 'store';
const MIB = 1024 * 1024;
const DISK_READING_MS = 1000;

/** Opens the folder's LevelDB. Its lock also keeps other nodes out of the whole folder. */
export async function openStore(folder: string): Promise<Store> {
  const path = join(folder, STORE_FOLDER);
  // It holds the key and private pages, and the folder around it may be readable by others.
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: NodeJS.ErrnoException) => {
    throw unusable(folder, error);
  });
  const level = new Level<Buffer, Buffer>(path, {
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
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    if (cause.code === 'LEVEL_LOCKED') {
      throw new NodeError(
        'folder-locked',
        `another rookery is using ${folder}; end it with "rookery stop", or give --data another folder`,
      );
    }
    if (cause.code !== 'LEVEL_CORRUPTION') throw unusable(folder, cause);
    throw new NodeError(
      'damaged-store',
      `the store in ${folder} is damaged (${cause.message}); restore a backup into a new --data folder`,
    );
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
