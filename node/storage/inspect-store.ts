import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { NodeError } from '../runtime/errors.js';
import { count } from '../runtime/figures.js';
import { ifMissing, readIfPresent } from './checked-file.js';
import type { StoreCheckpoint } from './checkpoint.js';
import { readFormat } from './folder.js';
import { readIdentity } from './identity.js';
import { checkLog } from './level-log.js';
import { type LevelManifest, readManifest } from './level-manifest.js';
import { isIntactTable } from './level-table.js';

export const STORE_FOLDER = 'store';
export const REPAIR_ADVICE =
  'run "rookery doctor --repair", which keeps the damaged files, saves what can be read and says what was lost';
const SHOWN_DAMAGE = 3;

export interface Inspection extends Pick<StoreCheckpoint, 'sequence' | 'checked'> {
  /** Each item names a file and what is wrong with it. */
  damage: string[];
  /** It is true if every write is known to be in an intact table or log, whatever else is damaged. */
  complete: boolean;
  /** These tables and logs may hold current data. An obsolete one could bring deleted rows back. */
  files: string[];
}

export async function storeFiles(folder: string): Promise<string[]> {
  return ((await readdir(join(folder, STORE_FOLDER)).catch(ifMissing)) ?? []).sort();
}

export function isDataFile(name: string): boolean {
  return /^\d+\.(ldb|log)$/.test(name);
}

/** Says whether the folder has a store, or shows that it once had one. */
export async function hasHadStore(folder: string, checkpoint: StoreCheckpoint | undefined): Promise<boolean> {
  if (checkpoint !== undefined || (await storeFiles(folder)).some(isDataFile)) return true;
  // A folder of format 1 has neither a checkpoint nor an identity file.
  return (await readIdentity(folder)) !== undefined || (await readFormat(folder).catch(() => undefined)) === 1;
}

/**
 * Checks the store's files against their checksums and against the checkpoint, and changes nothing. LevelDB would skip
 * damaged writes in silence, and delete the tables that a damaged manifest does not list. A table that the checkpoint
 * lists as checked is read only if it has changed.
 */
export async function inspectStore(folder: string, checkpoint: StoreCheckpoint | undefined): Promise<Inspection> {
  const path = join(folder, STORE_FOLDER);
  const names = await storeFiles(folder);
  if (names.length === 0)
    return { damage: ['store/ is missing or empty'], complete: false, files: [], sequence: 0, checked: {} };
  const { manifest, damage: ofManifest } = await findManifest(path, names);
  // The manifest of a store that was stopped cleanly can be done without.
  const closed = checkpoint?.closed && new Map(Object.entries(checkpoint.closed));
  const listed = manifest && filesOf(manifest);
  const isStale = listed !== undefined && closed !== undefined && (await isOlder(path, listed, closed));
  if (isStale) ofManifest.push('store/MANIFEST is cut off or out of date');
  const expected = isStale ? closed : (listed ?? closed);
  const ofData = [...(checkpoint?.damage ?? [])];
  for (const name of expected?.keys() ?? []) if (!names.includes(name)) ofData.push(`store/${name} is missing`);

  const checked: Inspection['checked'] = {};
  const tables = names.filter((name) => name.endsWith('.ldb') && expected?.has(name) !== false);
  const stats = await Promise.all(tables.map((name) => stat(join(path, name)).catch(ifMissing)));
  for (const [i, name] of tables.entries()) {
    const file = stats[i];
    const stamp = `${file?.size} ${file?.ctimeMs}`;
    const size = expected?.get(name) ?? file?.size;
    if (file?.size !== size) ofData.push(`store/${name} has ${file?.size ?? 0} bytes of ${size}`);
    else if (checkpoint?.checked[name] === stamp || (await isIntactTable(join(path, name)).catch(ifMissing)))
      checked[name] = stamp;
    else ofData.push(`store/${name} fails its checksums`);
  }

  const known = checkpoint?.sequence ?? 0;
  const logs = names.filter((name) => name.endsWith('.log') && parseInt(name) >= (manifest?.log ?? 0));
  const { last, skipped } = await inspectLogs(path, logs, known, ofData);
  const sequence = Math.max(last, manifest?.sequence ?? 0);
  const sizesHold = closed !== undefined && (await hasFiles(path, closed));
  const lacking = skipped + (manifest !== undefined && !isStale ? Math.max(0, known - sequence) : 0);
  if (lacking > 0) ofData.push(`the store is older than it was, and lacks ${count(lacking, 'write')}`);
  const complete = ofData.length === 0 && (sizesHold || (manifest !== undefined && !isStale));
  // If files are missing, the manifest may have lost the record of those that took their place.
  const isListed = expected !== undefined && [...expected.keys()].every((name) => names.includes(name));
  const files = isListed ? [...tables, ...logs] : names.filter(isDataFile);
  return { damage: [...new Set([...ofManifest, ...ofData])], complete, files, sequence, checked };
}

export function describeDamage(damage: string[]): string {
  const more = damage.length > SHOWN_DAMAGE ? `, and ${damage.length - SHOWN_DAMAGE} more` : '';
  return damage.slice(0, SHOWN_DAMAGE).join(', and ') + more;
}

export function damagedStore(folder: string, damage: string[]): NodeError {
  const problem = `the store in ${folder} is damaged (${describeDamage(damage)})`;
  return new NodeError('damaged-store', `${problem}; ${REPAIR_ADVICE}`);
}

async function findManifest(path: string, names: string[]): Promise<{ manifest?: LevelManifest; damage: string[] }> {
  const current = (await readIfPresent(join(path, 'CURRENT')))?.toString();
  const named = /^(MANIFEST-\d+)\n$/.exec(current ?? '')?.[1];
  const damage = named === undefined ? [`store/CURRENT is ${current === undefined ? 'missing' : 'unreadable'}`] : [];
  const name = named ?? names.findLast((file) => file.startsWith('MANIFEST-')) ?? 'MANIFEST';
  const bytes = await readIfPresent(join(path, name));
  const manifest = bytes && readManifest(bytes);
  if (manifest === undefined) damage.push(`store/${name} is ${bytes ? 'cut off or altered' : 'missing'}`);
  return { manifest, damage };
}

/** Maps the files that a manifest needs to their sizes. It gives none for the log, which grows. */
function filesOf({ tables, log }: LevelManifest): Map<string, number | undefined> {
  const nameOf = (number: number, ending: string): string => `${String(number).padStart(6, '0')}.${ending}`;
  const files = new Map<string, number | undefined>([...tables].map(([table, size]) => [nameOf(table, 'ldb'), size]));
  return log === 0 ? files : files.set(nameOf(log, 'log'), undefined);
}

/** Says whether a manifest needs files that were gone at the last stop, while all those of that stop are there. */
async function isOlder(path: string, listed: Map<string, unknown>, closed: Map<string, number>): Promise<boolean> {
  return [...listed.keys()].some((name) => !closed.has(name)) && hasFiles(path, closed);
}

async function hasFiles(path: string, sizes: Map<string, number>): Promise<boolean> {
  const found = [...sizes].map(async ([name, size]) => (await stat(join(path, name)).catch(ifMissing))?.size === size);
  return (await Promise.all(found)).every(Boolean);
}

/** Returns the last sequence number in the logs, and how many of the writes up to `known` they skip. */
async function inspectLogs(
  path: string,
  logs: string[],
  known: number,
  damage: string[],
): Promise<{ last: number; skipped: number }> {
  let [last, skipped] = [0, 0];
  for (const name of logs.toSorted((a, b) => parseInt(a) - parseInt(b))) {
    const bytes = await readIfPresent(join(path, name));
    const { batches, damagedAt } = bytes === undefined ? { batches: [], damagedAt: 0 } : await checkLog(bytes);
    if (damagedAt !== undefined) damage.push(`store/${name} fails its checksum at byte ${damagedAt}`);
    for (const batch of batches) {
      if (last > 0) skipped += Math.max(0, Math.min(batch.first - 1, known) - last);
      last = Math.max(last, batch.last);
    }
  }
  return { last, skipped };
}
