import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readChecked, writeChecked } from './checked-file.js';

const CHECKPOINT_FILE = 'store.json';

/** Records outside the store what it is known to hold, since a store that has lost its end looks whole. */
export interface StoreCheckpoint {
  /** All writes up to this sequence number were on disk. */
  sequence: number;
  /** Maps each table that was found intact to its size and the time of its last change. */
  checked: Record<string, string>;
  /** After a clean stop, this maps every table and log to its size. */
  closed?: Record<string, number>;
  /** A running node found this damage. It is kept because a compaction may give damaged rows new checksums. */
  damage?: string[];
}

export function readCheckpoint(folder: string): Promise<StoreCheckpoint | undefined> {
  return readChecked(join(folder, CHECKPOINT_FILE));
}

export function writeCheckpoint(folder: string, checkpoint: StoreCheckpoint): Promise<void> {
  return writeChecked(join(folder, CHECKPOINT_FILE), checkpoint);
}

/** Call this before another store takes the place of the folder's. */
export function removeCheckpoint(folder: string): Promise<void> {
  return rm(join(folder, CHECKPOINT_FILE), { force: true });
}
