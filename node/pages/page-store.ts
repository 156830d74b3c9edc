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
  Refusal,
  type Version,
} from '../../protocol/mod.js';
import { DURABLY, type Store, type StoreWrite } from '../runtime/world.js';
import { crc32c } from '../storage/crc32c.js';
import { SUMMARY_TABLE as SUMMARY } from '../storage/identity.js';
import { type Entry, ID_BYTES, isNewer, readId, writeId } from './entry.js';
import { type IdRanges, spansOf, wholePartition } from './id-ranges.js';

/** Every key starts with one of these bytes or with the summaries', which names its table. The partition follows. */
export const ENTRY_TABLE = 0x62;
const LOG = 0x6c;
export const VERSION_TABLE = 0x76;
const NUMBER_BYTES = 6;
/** One call of `changes` reads at most this many log positions. */
const LOG_STRIDE = 4096;
const VERSIONS_PER_BATCH = 256;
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
  /** This is the CRC32C of the entry's bytes when they were stored. */
  checksum: number;
}

/** It is told of each read of a damaged entry, and returns true if another replica is expected to send the entry. */
export type DamageListener = (version: StoredVersion) => boolean;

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
  private readonly stampListeners: ((id: PageId, change: number) => void)[] = [];
  private readonly writes = new Mutex();
  private readonly ranks = new LRUCache<PageId, number>({ max: CACHED_RANKS });
  private damageListener: DamageListener = () => false;

  private constructor(
    private readonly store: Store,
    private readonly summaries: PartitionSummary[],
  ) {}

  static async open(store: Store): Promise<PageStore> {
    const summaries = Array.from({ length: PARTITIONS }, () => EMPTY);
    for (const [key, value] of await store.iterator({ gte: Buffer.of(SUMMARY), lt: Buffer.of(SUMMARY + 1) }).all()) {
      summaries[key[1]] = readSummary(value);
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

  /** The listener is told what each stored entry has added to its partition's digest. */
  onStamp(listener: (id: PageId, change: number) => void): void {
    this.stampListeners.push(listener);
  }

  onDamage(listener: DamageListener): void {
    this.damageListener = listener;
  }

  version(id: PageId, part: Part): StoredVersion | undefined {
    const key = entryKey(VERSION_TABLE, id, part);
    const value = this.store.getSync(key);
    return value && readVersion(key, value);
  }

  /** Returns undefined for an entry that is damaged, as for one that is not held. */
  bytes(id: PageId, part: Part): Uint8Array | undefined {
    const version = this.version(id, part);
    const bytes = version && this.intactBytes(version);
    if (version !== undefined && bytes === undefined) this.damageListener(version);
    return bytes;
  }

  /** Returns those of the entries whose bytes are missing or are not those that were stored. */
  damaged(versions: StoredVersion[]): StoredVersion[] {
    return versions.filter(({ id, part }) => this.bytes(id, part) === undefined && this.version(id, part));
  }

  record(id: PageId): OpenRecord | undefined {
    const bytes = this.bytesOrRefusal(id, Part.record);
    return bytes && openRecord(bytes);
  }

  /** Returns undefined for a record that is damaged, even while it is being fetched again. */
  readableRecord(id: PageId): OpenRecord | undefined {
    const bytes = this.bytes(id, Part.record);
    return bytes && openRecord(bytes);
  }

  profile(id: PageId): LinkProfile | undefined {
    const bytes = this.bytesOrRefusal(id, Part.profile);
    return bytes && LinkProfile.decode(bytes);
  }

  linkRank(id: PageId): LinkRank | undefined {
    const bytes = this.bytesOrRefusal(id, Part.rank);
    return bytes && LinkRank.decode(bytes);
  }

  /** Returns the stored rank, or 0 if there is none. It is cached, as a search reads one for each candidate page. */
  rank(id: PageId): number {
    if (this.summaries[homeOf(id)].rankDigest === 0) return 0;
    let rank = this.ranks.get(id);
    if (rank === undefined) this.ranks.set(id, (rank = this.linkRank(id)?.rank ?? 0));
    return rank;
  }

  /** Lists a partition's versions, ordered by id and then by part. */
  async versions(partition: number, after?: Pick<Version, 'id' | 'part'>, limit = Infinity): Promise<StoredVersion[]> {
    const { gte, lt } = range(VERSION_TABLE, partition);
    const start = after === undefined ? { gte } : { gt: entryKey(VERSION_TABLE, after.id, after.part) };
    const rows = await this.store.iterator({ ...start, lt, limit }).all();
    return rows.map(([key, value]) => readVersion(key, value));
  }

  /** Yields the versions in these ranges in small batches, ordered by id and then by part. */
  async *versionsIn(ranges: IdRanges, after?: Pick<Version, 'id' | 'part'>): AsyncGenerator<StoredVersion[]> {
    for (const { first, last } of spansOf(ranges)) {
      if (after !== undefined && after.id > last) continue;
      const lte = entryKey(VERSION_TABLE, last, PARTS[PARTS.length - 1]);
      // A key without its part sorts before all the keys of that id.
      let gt = entryKey(VERSION_TABLE, first, Part.record).subarray(0, -1);
      if (after !== undefined && after.id >= first) gt = entryKey(VERSION_TABLE, after.id, after.part);
      for (;;) {
        const rows = await this.store.iterator({ gt, lte, limit: VERSIONS_PER_BATCH }).all();
        yield rows.map(([key, value]) => readVersion(key, value));
        if (rows.length < VERSIONS_PER_BATCH) break;
        gt = rows[rows.length - 1][0];
      }
    }
  }

  /** Yields the records of these partitions in the order of their ids. */
  async *records(partitions: Iterable<number> = this.occupied): AsyncGenerator<OpenRecord> {
    for (const partition of partitions) {
      for await (const versions of this.versionsIn(wholePartition(partition))) {
        for (const { id, part } of versions) {
          const record = part === Part.record ? this.record(id) : undefined;
          if (record !== undefined) yield record;
        }
      }
    }
  }

  /** Returns the entries changed after a log position, oldest first, and the position from which to read on. */
  changes(partition: number, after: number, limit: number): { changes: StoredVersion[]; position: number } {
    const end = Math.min(this.summaries[partition].head, after + LOG_STRIDE);
    const changes: StoredVersion[] = [];
    let position = after;
    while (position < end && changes.length < limit) {
      const change = this.changeAt(partition, ++position);
      if (change !== undefined) changes.push(change);
    }
    return { changes, position };
  }

  /** Returns the entry at a position of a partition's log, unless it has changed again since. */
  changeAt(partition: number, position: number): StoredVersion | undefined {
    const key = this.store.getSync(logKey(partition, position));
    const value = key && this.store.getSync(key);
    return key && value && readVersion(key, value);
  }

  /** Keeps those entries that are newer than what is held, or that replace a damaged one. They are on disk when this resolves. */
  write(entries: readonly Entry[]): Promise<void> {
    return this.writes.runExclusive(async () => {
      const operations: StoreWrite[] = [];
      const summaries = new Map<number, PartitionSummary>();
      const written = new Map<string, StoredVersion>();
      const stamps: [id: PageId, change: number][] = [];
      for (const entry of entries) {
        const name = `${entry.id}${entry.part}`;
        const old = written.get(name) ?? this.version(entry.id, entry.part);
        if (old !== undefined && !isNewer(entry, old) && (written.has(name) || !this.heals(entry, old))) continue;
        const home = homeOf(entry.id);
        const summary = advance(summaries.get(home) ?? this.summaries[home], old, entry);
        summaries.set(home, summary);
        stamps.push([entry.id, entry.stamp - (old?.stamp ?? 0)]);
        const position = entry.part === Part.rank ? 0 : summary.head;
        const checksum = crc32c(entry.bytes);
        written.set(name, { ...entry, position, checksum });
        const key = entryKey(VERSION_TABLE, entry.id, entry.part);
        const bytes = Buffer.from(entry.bytes.buffer, entry.bytes.byteOffset, entry.bytes.length);
        operations.push(
          { type: 'put', key: entryKey(ENTRY_TABLE, entry.id, entry.part), value: bytes },
          { type: 'put', key, value: packVersion({ ...entry, position, checksum }) },
        );
        if (position === 0) continue;
        if (old !== undefined) operations.push({ type: 'del', key: logKey(home, old.position) });
        operations.push({ type: 'put', key: logKey(home, position), value: key });
      }
      await this.commit(operations, summaries);
      for (const listener of this.stampListeners) for (const [id, change] of stamps) listener(id, change);
    });
  }

  /** Deletes a partition's entries, unless `stillSafe` says no once the writes under way have ended. */
  drop(partition: number, stillSafe: () => boolean): Promise<boolean> {
    return this.writes.runExclusive(async () => {
      if (!stillSafe()) return false;
      const operations: StoreWrite[] = [];
      for (const table of [ENTRY_TABLE, LOG, VERSION_TABLE]) {
        for (const key of await this.store.keys(range(table, partition)).all()) operations.push({ type: 'del', key });
      }
      await this.commit(operations, new Map([[partition, { ...EMPTY, head: this.summaries[partition].head }]]));
      return true;
    });
  }

  /** Moves the heads of logs that have lost their ends forward, so that no position that a follower has read is reused. */
  skipTo(heads: Map<number, number>): Promise<void> {
    return this.writes.runExclusive(() => {
      const ahead = [...heads].filter(([partition, head]) => head > this.summaries[partition].head);
      return this.commit([], new Map(ahead.map(([at, head]) => [at, { ...this.summaries[at], head }])));
    });
  }

  /** Resolves when the writes asked for so far have ended. */
  async written(): Promise<void> {
    await this.writes.runExclusive(() => {});
  }

  private intactBytes({ id, part, checksum }: StoredVersion): Uint8Array | undefined {
    const bytes = this.store.getSync(entryKey(ENTRY_TABLE, id, part));
    return bytes && crc32c(bytes) === checksum ? bytes : undefined;
  }

  /** While a damaged entry is being fetched again, a reader must not conclude that there is none. */
  private bytesOrRefusal(id: PageId, part: Part): Uint8Array | undefined {
    const version = this.version(id, part);
    const bytes = version && this.intactBytes(version);
    if (version === undefined || bytes !== undefined || !this.damageListener(version)) return bytes;
    throw new Refusal('not-ready', 'the copy here is damaged, and is being fetched again');
  }

  /** A damaged entry gives way to its own version, and to an older one if no replica can send its own. */
  private heals(entry: Entry, held: StoredVersion): boolean {
    return this.intactBytes(held) === undefined && (entry.stamp === held.stamp || !this.damageListener(held));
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
    const changed = differing('head', 'pageDigest', 'linkDigest');
    const relinked = differing('graphDigest');
    if (differing('rankDigest').size > 0 || changed.size === 0) this.ranks.clear();
    for (const [partition, summary] of summaries) this.summaries[partition] = summary;
    if (changed.size > 0) for (const listener of this.listeners) listener(changed);
    if (relinked.size > 0) for (const listener of this.graphListeners) listener();
  }
}

export function readSummary(value: Buffer): PartitionSummary {
  return summaryOf(unpack(value));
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

export function entryKey(table: number, id: PageId, part: Part): Buffer {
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

export function readVersion(key: Buffer, value: Buffer): StoredVersion {
  const [counter, stamp, position, live, graph, checksum] = unpack(value);
  const part = PARTS[key[ID_BYTES + 1]];
  return { id: readId(key, 1), part, counter, stamp, position, live: live === 1, graph, checksum };
}

export function packVersion({ counter, stamp, position, live, graph, checksum }: StoredVersion): Buffer {
  return pack([counter, stamp, position, Number(live), graph, checksum]);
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
