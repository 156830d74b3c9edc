import { findClusterEnd } from './cluster.js';
import { readEntry } from './entry.js';
import { asFault, type RandomAccessFile, ZimFault } from './file.js';
import type { ZimHeader } from './header.js';

/** libzim leaves 1 or 2 KiB for the header and the media types, and starts the first cluster after that. */
const MAX_PADDING_BYTES = 64 * 1024;
const LEAST_ENTRY_BYTES = 10;

/** These say where an archive's clusters and entries are. Those of a damaged archive may hold only the first of each. */
export interface ZimTables {
  clusterStarts: Float64Array;
  entryCount: number;
  entryStart(index: number): number | Promise<number>;
}

/** Returns the tables that the archive holds, or undefined if they are cut off or overwritten. */
export async function storedTables(file: RandomAccessFile, header: ZimHeader): Promise<ZimTables | undefined> {
  const { entryTable, entryCount, clusterTable, clusterCount } = header;
  const lastRowPointsInside = async (table: number, rows: number): Promise<boolean> => {
    const last = await file.readOffset(table + 8 * (rows - 1));
    return rows === 0 || (last >= header.end && last < (header.checksumAt ?? Infinity));
  };
  if (!(await lastRowPointsInside(entryTable, entryCount)) || !(await lastRowPointsInside(clusterTable, clusterCount)))
    return undefined;
  const clusterStarts = new Float64Array(clusterCount);
  for (let i = 0; i < clusterCount; i++) clusterStarts[i] = await file.readOffset(clusterTable + 8 * i);
  return { clusterStarts, entryCount, entryStart: (index) => file.readOffset(entryTable + 8 * index) };
}

/**
 * Makes the tables again, as far as the file goes. libzim writes the clusters, then the entries, and the tables last,
 * each part straight after the one before. So an archive that is cut off loses its tables first, and its text last.
 */
export async function rebuildTables(file: RandomAccessFile, header: ZimHeader): Promise<ZimTables & { end: number }> {
  const padding = (await file.read(header.end, MAX_PADDING_BYTES)).findIndex((byte) => byte !== 0);
  const starts: number[] = [];
  let at = padding < 0 ? file.size : header.end + padding;
  let isBroken = false;
  while (starts.length < header.clusterCount && at < file.size && !isBroken) {
    starts.push(at);
    const end = await findClusterEnd(file, at);
    isBroken = end === undefined;
    at = end ?? at;
  }
  const directory = at;
  const room = isBroken ? 0 : Math.floor((file.size - directory) / LEAST_ENTRY_BYTES);
  const offsets = new Uint32Array(Math.min(header.entryCount, room));
  let entryCount = 0;
  while (entryCount < offsets.length && at - directory < 2 ** 32) {
    const entry = await readEntry(file, at, header.mediaTypes).catch(asFault);
    if (entry instanceof ZimFault) break;
    offsets[entryCount++] = at - directory;
    at = entry.end;
  }
  return {
    clusterStarts: Float64Array.from(starts),
    entryCount,
    entryStart: (index) => directory + offsets[index],
    end: at,
  };
}
