import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { homeOf, type PageId, PARTITIONS, PartitionSet } from '../../index/mod.js';
import {
  addDigests,
  LinkProfile,
  LinkRank,
  openRecord,
  type OpenRecord,
  Part,
  type Version,
} from '../../protocol/mod.js';
import { DURABLY, type Store, type StoreWrite } from '../runtime/world.js';
import { type Entry, ID_BYTES, isNewer, readId, writeId } from './entry.js';

/** Every key starts with one of these four bytes, which names its table. The partition follows. */
export const ENTRY_TABLE = 0x62;
const SUMMARY = 0x63;
const LOG = 0x6c;
const VERSION = 0x76;
const NUMBER_BYTES = 6;
/** One call of `changes` reads at most this many log positions. */
const LOG_STRIDE = 4096;
const CACHED_RANKS = 10_000;

export type PartitionSummary = {
  pageDigest: number;
  linkDigest: number;
  rankDigest: number;
  /** This digest covers what link analysis reads in the records. */
  graphDigest: number;
  pages: number;
  entries: number;
  /** This is the position of the latest change in the partition's log. It never decreases. */
  head: number;
};

export interface StoredVersion extends Version {
  live: boolean;
  graph: number;
  /** This is the change's position in the log. It is 0 for a link rank, which is neither logged nor indexed. */
  position: number;
}

const SUMMARY_FIELDS = ['pageDigest', 'linkDigest', 'pages', 'entries', 'head', 'rankDigest', 'graphDigest'] as const;
const EMPTY = summaryOf([]);
/** A key ends with the index of its part in this list. */
export const PARTS: readonly Part[] = [Part.record, Part.profile, Part.rank];
const DIGESTS = { record: 'pageDigest', profile: 'linkDigest', [Part.rank]: 'rankDigest' } as const;

/**
 * Stores the newest version of each entry, by partition. Each partition has a log that names every record and profile
 * once, at its latest change. Indexes are built by following that log.
 */
export class PageStore {
  private readonly listeners: ((partitions: PartitionSet) => void)[] = [];
  private readonly graphListeners: (() => void)[] = [];
  private readonly writes = new Mutex();
  private readonly ranks = new LRUCache<PageId, number>({ max: CACHED_RANKS });

  private constructor(
    private readonly store: Store,
    private readonly summaries: PartitionSummary[],
  ) {}

  static async open(store: Store): Promise<PageStore> {
    const summaries = Array.from({ length: PARTITIONS }, () => EMPTY);
    for (const [key, value] of await store.iterator({ gte: Buffer.of(SUMMARY), lt: Buffer.of(SUMMARY + 1) }).all()) {
      summaries[key[1]] = summaryOf(unpack(value));
    }
    return new PageStore(store, summaries);
  }

  summary(partition: number): Readonly<PartitionSummary> {
    return this.summaries[partition];
  }

  /** The digest is equal on two replicas exactly when they hold the same entries. */
  digest(partition: number): number {
    return addDigests(this.logDigest(partition), this.summaries[partition].rankDigest);
  }

  /** This digest covers only the logged entries, which are records and profiles. */
  logDigest(partition: number): number {
    const { pageDigest, linkDigest } = this.summaries[partition];
    return addDigests(pageDigest, linkDigest);
  }

  get pages(): number {
    return this.summaries.reduce((sum, { pages }) => sum + pages, 0);
  }

  get occupied(): PartitionSet {
    return PartitionSet.where((partition) => this.summaries[partition].entries > 0);
  }

  onChange(listener: (partitions: PartitionSet) => void): void {
    this.listeners.push(listener);
  }

  /** The listener is called when links, or the set of pages, have changed. */
  onGraphChange(listener: () => void): void {
    this.graphListeners.push(listener);
  }

  version(id: PageId, part: Part): StoredVersion | undefined {
    const key = entryKey(VERSION, id, part);
    const value = this.store.getSync(key);
    return value && readVersion(key, value);
  }

  bytes(id: PageId, part: Part): Uint8Array | undefined {
    return this.store.getSync(entryKey(ENTRY_TABLE, id, part));
  }

  record(id: PageId): OpenRecord | undefined {
    const bytes = this.bytes(id, Part.record);
    return bytes && openRecord(bytes);
  }

  profile(id: PageId): LinkProfile | undefined {
    const bytes = this.bytes(id, Part.profile);
    return bytes && LinkProfile.decode(bytes);
  }

  linkRank(id: PageId): LinkRank | undefined {
    const bytes = this.bytes(id, Part.rank);
    return bytes && LinkRank.decode(bytes);
  }

  /** Returns the stored rank, or 0 if there is none. It is cached, as a search reads one for each candidate page. */
  rank(id: PageId): number {
    let rank = this.ranks.get(id);
    if (rank === undefined) this.ranks.set(id, (rank = this.linkRank(id)?.rank ?? 0));
    return rank;
  }

  /** Lists a partition's versions, ordered by id and then by part. */
  async versions(partition: number, after?: Pick<Version, 'id' | 'part'>, limit = Infinity): Promise<StoredVersion[]> {
    const { gte, lt } = range(VERSION, partition);
    const start = after === undefined ? { gte } : { gt: entryKey(VERSION, after.id, after.part) };
    const rows = await this.store.iterator({ ...start, lt, limit }).all();
    return rows.map(([key, value]) => readVersion(key, value));
  }

  /** Yields the records of these partitions in the order of their ids. */
  async *records(partitions: Iterable<number> = this.occupied): AsyncGenerator<OpenRecord> {
    for (const partition of partitions) {
      for (const { id, part } of await this.versions(partition)) {
        const record = part === Part.record ? this.record(id) : undefined;
        if (record !== undefined) yield record;
      }
    }
  }

  /** Returns the entries changed after a log position, oldest first, and the position from which to read on. */
  changes(partition: number, after: number, limit: number): { changes: StoredVersion[]; position: number } {
    const end = Math.min(this.summaries[partition].head, after + LOG_STRIDE);
    const changes: StoredVersion[] = [];
    let position = after;
    while (position < end && changes.length < limit) {
      const key = this.store.getSync(logKey(partition, ++position));
      const value = key && this.store.getSync(key);
      if (key !== undefined && value !== undefined) changes.push(readVersion(key, value));
    }
    return { changes, position };
  }

  /** Keeps those entries that are newer than what is held. They are on disk when this resolves. */
  write(entries: readonly Entry[]): Promise<void> {
    return this.writes.runExclusive(async () => {
      const operations: StoreWrite[] = [];
      const summaries = new Map<number, PartitionSummary>();
      const written = new Map<string, StoredVersion>();
      for (const entry of entries) {
        const name = `${entry.id}${entry.part}`;
        const old = written.get(name) ?? this.version(entry.id, entry.part);
        if (!isNewer(entry, old)) continue;
        const home = homeOf(entry.id);
        const summary = advance(summaries.get(home) ?? this.summaries[home], old, entry);
        summaries.set(home, summary);
        const position = entry.part === Part.rank ? 0 : summary.head;
        written.set(name, { ...entry, position });
        const key = entryKey(VERSION, entry.id, entry.part);
        const bytes = Buffer.from(entry.bytes.buffer, entry.bytes.byteOffset, entry.bytes.length);
        operations.push(
          { type: 'put', key: entryKey(ENTRY_TABLE, entry.id, entry.part), value: bytes },
          { type: 'put', key, value: pack([entry.counter, entry.stamp, position, Number(entry.live), entry.graph]) },
        );
        if (position === 0) continue;
        if (old !== undefined) operations.push({ type: 'del', key: logKey(home, old.position) });
        operations.push({ type: 'put', key: logKey(home, position), value: key });
      }
      await this.commit(operations, summaries);
    });
  }

  /** Deletes a partition's entries, unless `stillSafe` says no once the writes under way have ended. */
  drop(partition: number, stillSafe: () => boolean): Promise<boolean> {
    return this.writes.runExclusive(async () => {
      if (!stillSafe()) return false;
      const operations: StoreWrite[] = [];
      for (const table of [ENTRY_TABLE, LOG, VERSION]) {
        for (const key of await this.store.keys(range(table, partition)).all()) operations.push({ type: 'del', key });
      }
      await this.commit(operations, new Map([[partition, { ...EMPTY, head: this.summaries[partition].head }]]));
      return true;
    });
  }

  /** Resolves when the writes asked for so far have ended. */
  async written(): Promise<void> {
    await this.writes.runExclusive(() => {});
  }

  private async commit(operations: StoreWrite[], summaries: Map<number, PartitionSummary>): Promise<void> {
    if (summaries.size === 0) return;
    for (const [partition, summary] of summaries) {
      const value = pack(SUMMARY_FIELDS.map((field) => summary[field]));
      operations.push({ type: 'put', key: Buffer.of(SUMMARY, partition), value });
    }
    await this.store.batch(operations, DURABLY);
    const differing = (...fields: (keyof PartitionSummary)[]): PartitionSet =>
      PartitionSet.of(
        [...summaries].flatMap(([at, summary]) => (fields.some((f) => summary[f] !== this.summaries[at][f]) ? at : [])),
      );
    const changed = differing('pageDigest', 'linkDigest');
    const relinked = differing('graphDigest');
    if (differing('rankDigest').size > 0) this.ranks.clear();
    for (const [partition, summary] of summaries) this.summaries[partition] = summary;
    if (changed.size > 0) for (const listener of this.listeners) listener(changed);
    if (relinked.size > 0) for (const listener of this.graphListeners) listener();
  }
}

function summaryOf(numbers: number[]): PartitionSummary {
  return Object.fromEntries(SUMMARY_FIELDS.map((field, i) => [field, numbers[i] ?? 0])) as PartitionSummary;
}

function advance(summary: PartitionSummary, old: StoredVersion | undefined, entry: Entry): PartitionSummary {
  const digest = DIGESTS[entry.part];
  return {
    ...summary,
    [digest]: addDigests(summary[digest], entry.stamp - (old?.stamp ?? 0)),
    pages: summary.pages + Number(entry.live) - Number(old?.live ?? false),
    entries: summary.entries + Number(old === undefined),
    graphDigest: addDigests(summary.graphDigest, entry.graph - (old?.graph ?? 0)),
    head: summary.head + Number(entry.part !== Part.rank),
  };
}

function entryKey(table: number, id: PageId, part: Part): Buffer {
  const key = Buffer.allocUnsafe(ID_BYTES + 2);
  key[0] = table;
  writeId(key, 1, id);
  key[ID_BYTES + 1] = PARTS.indexOf(part);
  return key;
}

function logKey(partition: number, position: number): Buffer {
  return Buffer.concat([Buffer.of(LOG, partition), pack([position])]);
}

function range(table: number, partition: number): { gte: Buffer; lt: Buffer } {
  // What follows the partition in a key never starts with 0xff.
  return { gte: Buffer.of(table, partition), lt: Buffer.of(table, partition, 0xff) };
}

function readVersion(key: Buffer, value: Buffer): StoredVersion {
  const [counter, stamp, position, live, graph] = unpack(value);
  const part = PARTS[key[ID_BYTES + 1]];
  return { id: readId(key, 1), part, counter, stamp, position, live: live === 1, graph };
}

function pack(numbers: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(numbers.length * NUMBER_BYTES);
  numbers.forEach((number, i) => bytes.writeUIntBE(number, i * NUMBER_BYTES, NUMBER_BYTES));
  return bytes;
}

function unpack(bytes: Buffer): number[] {
  return Array.from({ length: bytes.length / NUMBER_BYTES }, (_, i) =>
    bytes.readUIntBE(i * NUMBER_BYTES, NUMBER_BYTES),
  );
}
