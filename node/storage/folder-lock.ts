import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { NodeError } from '../runtime/errors.js';
import { unusable } from './folder.js';

const LOCK_FOLDER = '.lock';

/** A process loses its lock on a file when it closes any descriptor of that file, so it must never try twice. */
const held = new Set<string>();

/**
 * Keeps every other node out of a data folder, and returns the function that lets them in again. The store's own lock
 * comes too late, as LevelDB changes a store while it opens it. Node cannot lock a file, so an empty LevelDB does it.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const path = join(folder, LOCK_FOLDER);
  const { dev, ino } = await mkdir(path, { recursive: true, mode: 0o700 })
    .then(() => stat(path, { bigint: true }))
    .catch((error: NodeJS.ErrnoException) => Promise.reject(unusable(folder, error)));
  const name = `${dev}:${ino}`;
  if (held.has(name)) throw folderLocked(folder);
  held.add(name);
  try {
    const lock = new Level(path);
    await lock.open().catch(async (error: unknown) => {
      if (levelCause(error).code === 'LEVEL_LOCKED') throw error;
      // Its files hold nothing, so damaged ones are simply made again.
      for (const file of await readdir(path)) if (file !== 'LOCK') await rm(join(path, file), { force: true });
      await lock.open();
    });
    let released: Promise<void> | undefined;
    return () => (released ??= lock.close().finally(() => held.delete(name)));
  } catch (error) {
    held.delete(name);
    throw levelCause(error).code === 'LEVEL_LOCKED' ? folderLocked(folder) : unusable(folder, levelCause(error));
  }
}

export function levelCause(error: unknown): NodeJS.ErrnoException {
  return ((error as Error).cause ?? error) as NodeJS.ErrnoException;
}

export function folderLocked(folder: string): NodeError {
  return new NodeError(
    'folder-locked',
    `another rookery is using ${folder}; end it with "rookery stop", or give --data another folder`,
  );
}
