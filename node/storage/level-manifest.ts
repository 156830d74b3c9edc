import { LevelReader } from './level-bytes.js';
import { readLog } from './level-log.js';

/** These are the tags of the fields in LevelDB's db/version_edit.cc. */
const TAGS = { comparator: 1, log: 2, nextFile: 3, sequence: 4, pointer: 5, deleted: 6, added: 7, previousLog: 9 };

/** A MANIFEST file says which other files make up the store. */
export interface LevelManifest {
  /** The writes of this log and of all later ones are in no table yet. */
  log: number;
  sequence: number;
  /** Maps each table's number to its size. */
  tables: Map<number, number>;
}

/** Returns undefined if the file is damaged. */
export function readManifest(bytes: Buffer): LevelManifest | undefined {
  const { records, damagedAt } = readLog(bytes);
  if (damagedAt !== undefined) return undefined;
  const tables = new Map<number, number>();
  const numbers = new Map<number, number>();
  for (const record of records) {
    for (const reader = new LevelReader(record); !reader.done;) {
      const tag = reader.varint();
      if (tag === TAGS.comparator) reader.slice();
      else numbers.set(tag, reader.varint());
      if (tag === TAGS.pointer) reader.slice();
      if (tag === TAGS.deleted) tables.delete(reader.varint());
      if (tag !== TAGS.added) continue;
      tables.set(reader.varint(), reader.varint());
      // The table's smallest and largest keys follow.
      reader.slice();
      reader.slice();
    }
  }
  const [log, sequence] = [numbers.get(TAGS.log), numbers.get(TAGS.sequence)];
  return log === undefined || sequence === undefined ? undefined : { log, sequence, tables };
}
