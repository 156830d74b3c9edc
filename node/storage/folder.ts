import { mkdir, open, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { NodeError } from '../runtime/errors.js';

/** This numbers the format of data folders and backups. The steps in admin/upgrade/ migrate every earlier one. */
export const FORMAT = 2;
const FORMAT_FILE = 'rookery.json';
/** A folder with only these files counts as unused. The system leaves them, or the user prepares them for a start. */
const IGNORED_FILES = /^(\..*|lost\+found|desktop\.ini|thumbs\.db|config\.toml.*|swarm\.key|models|models\.json)$/i;

export async function defaultFolder(): Promise<string> {
  const { default: envPaths } = await import('env-paths');
  return envPaths('rookery', { suffix: '' }).data;
}

/** Says whether no node has run on the folder yet, and throws if none can. It writes nothing. */
export async function isUnused(folder: string): Promise<boolean> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [] as string[];
    throw unusable(folder, error);
  });
  if (names.includes(FORMAT_FILE)) {
    await readFormat(folder);
    await checkOwner(folder);
    return false;
  }
  const other = names.find((name) => !IGNORED_FILES.test(name));
  if (other === undefined) return true;
  throw new NodeError(
    'foreign-folder',
    `${folder} is no rookery data folder, and holds other files such as ${other}; give --data a new or empty folder`,
  );
}

/** Root can open a service's folder, but the service could not open the files that root then leaves in it. */
async function checkOwner(folder: string): Promise<void> {
  const { uid } = await stat(join(folder, FORMAT_FILE));
  if (process.getuid?.() !== 0 || uid === 0) return;
  throw new NodeError(
    'bad-folder',
    `${folder} belongs to another user, whom root's files in it would lock out; run this after sudo -u '#${uid}'`,
  );
}

/** Checks the folder's format, or makes it a data folder. */
export async function prepareFolder(folder: string): Promise<void> {
  if (!(await isUnused(folder))) return;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFormat(folder);
  } catch (error) {
    throw unusable(folder, error as NodeJS.ErrnoException);
  }
}

/** Records the current format, after which releases that read only earlier formats refuse the folder. */
export async function writeFormat(folder: string): Promise<void> {
  await writePrivately(join(folder, FORMAT_FILE), { format: FORMAT });
  await syncFolder(folder);
}

/** Writes a JSON file that only this user can read, and that nobody sees half written. */
export async function writePrivately(path: string, value: object): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path)}.${process.pid}`);
  await writeFile(temporary, `${JSON.stringify(value)}\n`, { mode: 0o600, flush: true });
  await rename(temporary, path);
}

/** Flushes a folder's list of files to disk. Windows has no call for that. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

export function unusable(folder: string, cause: NodeJS.ErrnoException): NodeError {
  const why =
    cause.code === 'ENOTDIR'
      ? 'it is a file, or lies inside one; give --data a folder'
      : `${cause.message}; check its permissions and free space, or give --data another folder`;
  return new NodeError('bad-folder', `cannot use the data folder ${folder}: ${why}`, { cause });
}

/** Throws unless this release can open the folder, as it is or after migrating it. */
export async function readFormat(folder: string): Promise<number> {
  const path = join(folder, FORMAT_FILE);
  const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
    throw unusable(folder, error);
  });
  const format = formatIn(text);
  if (typeof format === 'number' && format > FORMAT) throw newerFormat(folder);
  if (typeof format === 'number' && Number.isInteger(format) && format >= 1) return format;
  throw new NodeError('bad-folder', `${path} names no format; restore it from a backup, or give --data another folder`);
}

export function newerFormat(folder: string): NodeError {
  return new NodeError(
    'newer-format',
    `${folder} is from a newer release, and this rookery reads only up to format ${FORMAT}; upgrade rookery, or give --data another folder`,
  );
}

function formatIn(text: string): unknown {
  try {
    return (JSON.parse(text.trim()) as { format?: unknown }).format;
  } catch {
    return undefined;
  }
}
