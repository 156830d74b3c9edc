import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import type { Store, StoreWrite } from '../runtime/world.js';
import { ifMissing, readIfPresent } from './checked-file.js';
import { removeCheckpoint } from './checkpoint.js';
import { syncFolder } from './folder.js';
import { STORE_FOLDER } from './inspect-store.js';
import type { LevelWrite } from './level-bytes.js';
import { readLog, writesOfBatch } from './level-log.js';
import { writesOfTable } from './level-table.js';

/** A repair builds its store in the first folder, which gets the second name once that store is whole. */
export const REPAIRING_FOLDER = '.repairing';
export const REPAIRED_FOLDER = '.repaired';
const WRITES_AT_ONCE = 1024;

/** Copies into `target` the newest write of each key that has the right checksum. It only reads the folder's store. */
export async function salvageRows(folder: string, files: string[], target: Store): Promise<void> {
  // The sequence number that each key has reached is kept on disk, as a large store has too many for memory.
  const sequences = new Level<Buffer, string>(join(folder, REPAIRING_FOLDER, 'sequences'), { keyEncoding: 'buffer' });
  await sequences.open();
  const pending = new Map<string, LevelWrite>();
  const flush = async (): Promise<void> => {
    const writes = [...pending.values()];
    pending.clear();
    await sequences.batch(writes.map(({ key, sequence }) => ({ type: 'put', key, value: String(sequence) })));
    await target.batch(
      writes.map(({ key, value }): StoreWrite => (value ? { type: 'put', key, value } : { type: 'del', key })),
    );
  };
  try {
    for (const name of files) {
      const bytes = (await readIfPresent(join(folder, STORE_FOLDER, name))) ?? Buffer.alloc(0);
      for (const write of name.endsWith('.log') ? writesOfLog(bytes) : writesOfTable(bytes)) {
        const key = write.key.toString('latin1');
        const reached = pending.get(key)?.sequence ?? Number(sequences.getSync(write.key) ?? -1);
        if (write.sequence > reached) pending.set(key, write);
        if (pending.size >= WRITES_AT_ONCE) await flush();
      }
      await flush();
    }
  } finally {
    await sequences.close();
  }
}

/** Names a folder for the files that a repair or a restore replaces. */
export async function unusedKeepingFolder(folder: string): Promise<string> {
  for (let number = 1; ; number++) {
    const path = join(folder, `damaged-${number}`);
    if (!(await exists(path))) return path;
  }
}

/** Puts a repaired store in the place of the damaged one, if there is one. It can be run again at any point. */
export async function installRepaired(folder: string): Promise<void> {
  const [repaired, store] = [join(folder, REPAIRED_FOLDER, STORE_FOLDER), join(folder, STORE_FOLDER)];
  if (await exists(repaired)) {
    const keeping = await unusedKeepingFolder(folder);
    if (await exists(store)) await rename(store, keeping);
    else await mkdir(keeping, { mode: 0o700 });
    await removeCheckpoint(folder);
    await syncFolder(folder);
    await rename(repaired, store);
    await syncFolder(folder);
  }
  await rm(join(folder, REPAIRED_FOLDER), { recursive: true, force: true });
}

export async function exists(path: string): Promise<boolean> {
  return (await stat(path).catch(ifMissing)) !== undefined;
}

function* writesOfLog(bytes: Buffer): Generator<LevelWrite> {
  for (const batch of readLog(bytes).records) yield* writesOfBatch(batch);
}
