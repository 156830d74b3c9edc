import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { systemClock } from '../../../protocol/mod.js';
import { revokeOpenTickets } from '../../membership/tickets.js';
import { NodeError } from '../../runtime/errors.js';
import { DURABLY, type Store } from '../../runtime/world.js';
import { removeCheckpoint } from '../../storage/checkpoint.js';
import { readFormat, syncFolder, unusable, writeFormat } from '../../storage/folder.js';
import { IDENTITY_FILE } from '../../storage/identity.js';
import { STORE_FOLDER } from '../../storage/inspect-store.js';
import { openStore } from '../../storage/level-store.js';
import { exists, unusedKeepingFolder } from '../../storage/salvage.js';
import { FILE_MARK, readBackup, type Row, SIGNATURE, writeBackup } from './backup-format.js';

/** A backup carries these files of the data folder, and restoring one can write no others. */
const USER_FILES = ['config.toml', 'swarm.key', 'models.json'];
const UNPACKING_FOLDER = '.restoring';
const BATCH_BYTES = 1024 * 1024;

/** Saves the rows and the user's files, and returns the size. An existing file is replaced only by a whole backup. */
export async function saveBackup(
  folder: string,
  rows: AsyncIterable<Row>,
  file: string,
  signal: AbortSignal,
): Promise<number> {
  const temporary = join(dirname(file), `.${basename(file)}.${process.pid}`);
  try {
    await requireReplaceable(file);
    const format = await readFormat(folder);
    const output = createWriteStream(temporary, { flags: 'wx', mode: 0o600, flush: true });
    await pipeline(writeBackup(withUserFiles(folder, rows), format), output, { signal });
    await rename(temporary, file);
    await syncFolder(dirname(file));
    return (await stat(file)).size;
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    signal.throwIfAborted();
    throw fileFailure(`cannot write ${file}`, error);
  }
}

/** Reads a backup to its end, and throws unless it is whole. */
export async function verifyBackup(file: string, signal: AbortSignal): Promise<void> {
  try {
    if (!(await stat(file)).isFile()) throw new NodeError('bad-file', `${file} is not a file; name the backup itself`);
    for await (const _ of readBackup(createReadStream(file))) signal.throwIfAborted();
  } catch (error) {
    throw fileFailure(`cannot read ${file}`, error);
  }
}

/**
 * Restores a backup into a folder that has no store. The store appears whole or not at all. It returns the number of
 * open invitations, which are revoked because they may have been used since.
 */
export async function unpackBackup(file: string, folder: string, signal: AbortSignal): Promise<number> {
  let revoked: number;
  const unpacking = join(folder, UNPACKING_FOLDER);
  try {
    await mkdir(unpacking, { recursive: true, mode: 0o700 });
    const store = await openStore(unpacking);
    let files: Map<string, Buffer>;
    try {
      files = await fill(store, file, signal);
      revoked = await revokeOpenTickets(store, systemClock);
    } finally {
      await store.close();
    }
    // The store itself records how far it has been migrated, so the next start upgrades an earlier release's.
    await writeFormat(folder);
    for (const [name, contents] of files) {
      const path = join(folder, name);
      if (!(await exists(path))) await writeFile(path, contents, { mode: 0o600, flush: true });
    }
    await setIdentityAside(folder);
    await removeCheckpoint(folder);
    for (const name of [STORE_FOLDER, IDENTITY_FILE]) await rename(join(unpacking, name), join(folder, name));
    await syncFolder(folder);
  } catch (error) {
    // Another restore is using the folder, so its files must stay.
    if (error instanceof NodeError && error.code === 'folder-locked') throw error;
    await rm(unpacking, { recursive: true, force: true }).catch(() => {});
    throw isSystemError(error) ? unusable(folder, error) : error;
  }
  await rm(unpacking, { recursive: true });
  return revoked;
}

export function hasStore(folder: string): Promise<boolean> {
  return exists(join(folder, STORE_FOLDER));
}

/** A folder whose store is gone may hold the only copy of another node's key. */
async function setIdentityAside(folder: string): Promise<void> {
  if (!(await exists(join(folder, IDENTITY_FILE)))) return;
  const keeping = await unusedKeepingFolder(folder);
  await mkdir(keeping, { mode: 0o700 });
  await rename(join(folder, IDENTITY_FILE), join(keeping, IDENTITY_FILE));
}

async function fill(store: Store, file: string, signal: AbortSignal): Promise<Map<string, Buffer>> {
  // A restore that was killed may have left rows behind.
  await store.clear();
  const files = new Map<string, Buffer>();
  const puts: { type: 'put'; key: Buffer; value: Buffer }[] = [];
  let bytes = 0;
  for await (const [key, value] of readBackup(createReadStream(file))) {
    if (bytes >= BATCH_BYTES) {
      signal.throwIfAborted();
      await store.batch(puts.splice(0), DURABLY);
      bytes = 0;
    }
    bytes += key.length + value.length;
    if (key[0] !== FILE_MARK.charCodeAt(0)) puts.push({ type: 'put', key, value });
    else if (USER_FILES.includes(key.toString().slice(1))) files.set(key.toString().slice(1), value);
  }
  await store.batch(puts, DURABLY);
  return files;
}

async function* withUserFiles(folder: string, rows: AsyncIterable<Row>): AsyncGenerator<Row> {
  yield* rows;
  for (const name of USER_FILES) {
    const path = join(folder, name);
    if (await exists(path)) yield [Buffer.from(FILE_MARK + name), await readFile(path)];
  }
}

/** Throws if the file exists and is neither an earlier backup nor empty. */
async function requireReplaceable(file: string): Promise<void> {
  if (!(await exists(file))) return;
  if ((await stat(file)).isFile()) {
    const handle = await open(file);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(SIGNATURE.length)).finally(() => handle.close());
    if (bytesRead === 0 || buffer.toString() === SIGNATURE) return;
  }
  throw new NodeError('bad-file', `${file} exists and is no backup, so it is left alone; name another file`);
}

const WHY: Record<string, string | undefined> = {
  ENOENT: 'there is no such file or folder; check the path',
  ENOSPC: 'the disk is full; free some space, or name a file on another disk',
};

function fileFailure(what: string, cause: unknown): unknown {
  if (!isSystemError(cause)) return cause;
  const why = WHY[cause.code ?? ''] ?? `the system says ${cause.code}; check the path and its permissions`;
  return new NodeError('bad-file', `${what}: ${why}`, { cause });
}

function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}
