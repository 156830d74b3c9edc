import { Mutex } from 'async-mutex';
import { codeBytes, firstId, homeOf, MAX_PASSAGES, type PageId, PARTITIONS, SignTable } from '../../index/mod.js';
import { addDigests, openVectors, Part, type VectorRecord } from '../../protocol/mod.js';
import type { Store, StoreWrite, World } from '../runtime/world.js';
import { crc32c } from '../storage/crc32c.js';
import { section } from '../storage/sections.js';
import { ID_BYTES, isPageId, readId, writeId } from './entry.js';
import type { PageStore } from './page-store.js';

const CHECKSUM_BYTES = 4;
const ROWS_PER_READ = 256;
/** A smaller partition is read from its records quickly enough, so its table is not saved. */
const SAVED_FROM_PAGES = 512;
/** A saved table starts with the model, the digest of the pages, the digest of the vectors and their count. */
const SAVED_NUMBERS = 4;

/** Only vectors of this model are kept. */
export interface VectorModel {
  id: number;
  dimensions: number;
}

interface PartitionVectors {
  signs: SignTable;
  /** This counts the pages that have a record, including those whose record holds no vector. */
  embedded: number;
  digest: number;
  /** This is the digest of the pages as of which the table is saved, if it is. */
  savedAt?: number;
}

/**
 * Stores the vectors of a page store's pages. It keeps a record only while the version that the record names is the one
 * that is stored, and drops a record that is damaged, since it can be made or fetched again.
 */
export class VectorStore {
  /** Resolves when the tables are in memory. Counts are too low before that. */
  readonly loaded: Promise<void>;
  private readonly partitions = new Map<number, PartitionVectors>();
  private readonly writes = new Mutex();
  private readonly listeners: (() => void)[] = [];
  /** The records of these pages are being checked or written. */
  private changed = new Set<PageId>();
  private closing = false;
  isLoaded = false;

  private constructor(
    private readonly log: World['log'],
    private readonly records: Store,
    private readonly tables: Store,
    readonly pages: PageStore,
    readonly model: VectorModel,
    isEmpty: boolean,
  ) {
    this.isLoaded = isEmpty;
    this.loaded = isEmpty ? Promise.resolve() : this.inBackground(() => this.load());
    pages.onStamp((id) => this.recheckLater(id));
    pages.onChange((changed) => {
      for (const partition of changed) {
        if (pages.summary(partition).entries === 0) void this.inBackground(() => this.dropIfEmpty(partition));
      }
    });
  }

  static async open(
    { store, log }: Pick<World, 'store' | 'log'>,
    visibility: 'shared' | 'private',
    pages: PageStore,
    model: VectorModel,
  ): Promise<VectorStore> {
    const records = await section(store, `${visibility}Vectors`);
    const isEmpty = (await records.keys({ limit: 1 }).all()).length === 0;
    return new VectorStore(log, records, await section(store, `${visibility}VectorTables`), pages, model, isEmpty);
  }

  get embedded(): number {
    return [...this.partitions.values()].reduce((sum, { embedded }) => sum + embedded, 0);
  }

  embeddedIn(partition: number): number {
    return this.partitions.get(partition)?.embedded ?? 0;
  }

  /** Counts the partition's pages that wait for their vectors. */
  lacking(partition: number): number {
    return Math.max(0, this.pages.summary(partition).pages - this.embeddedIn(partition));
  }

  /** The digest is equal on two replicas exactly when they hold the same vectors. */
  digest(partition: number): number {
    return this.partitions.get(partition)?.digest ?? 0;
  }

  signs(partition: number): SignTable | undefined {
    return this.partitions.get(partition)?.signs;
  }

  /** The listener is called when records have been dropped. */
  onLoss(listener: () => void): void {
    this.listeners.push(listener);
  }

  get(id: PageId): VectorRecord | undefined {
    const value = this.records.getSync(keyOf(id));
    const record = value && this.read(id, value);
    if (value !== undefined && record === undefined) this.recheckLater(id);
    return record && this.isCurrent(record) ? record : undefined;
  }

  /** Lists the records of one partition from this id on. */
  async list(from: PageId, limit: number): Promise<VectorRecord[]> {
    const found: VectorRecord[] = [];
    for await (const [key, value] of this.records.iterator({ ...rangeOf(homeOf(from)), gte: keyOf(from) })) {
      const record = this.read(readId(key, 0), value);
      if (record === undefined) this.recheckLater(readId(key, 0));
      else if (found.push(record) === limit) break;
    }
    return found;
  }

  /** Says whether a record is well formed, and of this store's model. */
  fits({ id, model, codes }: VectorRecord): boolean {
    const count = codes.length / codeBytes(this.model.dimensions);
    return isPageId(id) && model === this.model.id && Number.isInteger(count) && count <= MAX_PASSAGES + 1;
  }

  /**
   * Keeps the records that name a stored version, and returns whether all did. Of two different records for one version,
   * every replica keeps that with the higher stamp.
   */
  write(records: readonly VectorRecord[]): Promise<boolean> {
    return this.writes.runExclusive(async () => {
      const current = records.filter((record) => this.fits(record) && this.isCurrent(record));
      const latest = new Map(current.map((record) => [record.id, record]));
      await this.recheck(latest.keys());
      const changes = [...latest.values()].flatMap((record) => {
        const old = this.stored(record.id);
        return old === undefined || record.stamp > old.stamp ? { id: record.id, old, record } : [];
      });
      await this.apply(changes);
      // A page may have changed while its record was on the way to the disk.
      await this.recheck(latest.keys());
      return current.length === records.length;
    });
  }

  /** Resolves when the vectors of the pages that have changed so far are gone. */
  async settled(): Promise<void> {
    if (this.writes.isLocked()) await this.writes.runExclusive(() => {});
  }

  /** Saves the larger tables, so that the next start need not read every record. The pages must not change any more. */
  async close(): Promise<void> {
    this.closing = true;
    await this.writes.runExclusive(async () => {
      for (const [partition, { signs, embedded, digest, savedAt }] of this.isLoaded ? this.partitions : []) {
        const { pageDigest } = this.pages.summary(partition);
        if (embedded < SAVED_FROM_PAGES || savedAt === pageDigest) continue;
        const head = Buffer.from(Float64Array.of(this.model.id, pageDigest, digest, embedded).buffer);
        // A failure, as on a full disk, is no loss.
        await this.tables.put(Buffer.of(partition), sealed(Buffer.concat([head, signs.encode()]))).catch(() => {});
      }
    });
  }

  private async load(): Promise<void> {
    for (let partition = 0; partition < PARTITIONS; partition++) {
      if (this.closing) return;
      if (!(await this.loadSaved(partition))) await this.loadRecords(partition);
    }
    this.isLoaded = true;
  }

  private async loadSaved(partition: number): Promise<boolean> {
    const value = await this.tables.get(Buffer.of(partition));
    const saved = value && unsealed(value);
    if (saved === undefined) return false;
    const head = new Float64Array(new Uint8Array(saved.subarray(0, SAVED_NUMBERS * 8)).buffer);
    const [model, savedAt, digest, embedded] = head;
    if (model !== this.model.id || savedAt !== this.pages.summary(partition).pageDigest) return false;
    const signs = SignTable.decode(this.model.dimensions, saved.subarray(head.byteLength));
    this.partitions.set(partition, { signs, embedded, digest, savedAt });
    return true;
  }

  /** Reads a partition's records into its table, and deletes those that are damaged or out of date. */
  private async loadRecords(partition: number): Promise<void> {
    const vectors: PartitionVectors = { signs: new SignTable(this.model.dimensions), embedded: 0, digest: 0 };
    await this.tables.del(Buffer.of(partition));
    const { gte: first, lt } = rangeOf(partition);
    for (let gte = first; ;) {
      const rows = await this.records.iterator({ gte, lt, limit: ROWS_PER_READ }).all();
      if (rows.length === ROWS_PER_READ) vectors.signs.reserve(this.pages.summary(partition).pages);
      const deletions: StoreWrite[] = [];
      for (const [key, value] of rows) {
        const record = this.read(readId(key, 0), value);
        if (record !== undefined && this.isCurrent(record)) count(vectors, record, 1);
        else deletions.push({ type: 'del', key });
      }
      if (deletions.length > 0) await this.records.batch(deletions);
      if (rows.length < ROWS_PER_READ) break;
      gte = Buffer.concat([rows[rows.length - 1][0], Buffer.of(0)]);
    }
    if (vectors.embedded > 0) this.partitions.set(partition, vectors);
    else this.partitions.delete(partition);
  }

  private recheckLater(id: PageId): void {
    if (this.isLoaded && !this.partitions.has(homeOf(id))) return;
    if (this.changed.size === 0) {
      void this.inBackground(() => {
        const ids = this.changed;
        this.changed = new Set();
        return this.recheck(ids);
      });
    }
    this.changed.add(id);
  }

  /** Drops those records of these pages that are damaged or out of date. */
  private async recheck(ids: Iterable<PageId>): Promise<void> {
    const outdated: { id: PageId; old: VectorRecord }[] = [];
    const damaged = new Set<number>();
    for (const id of ids) {
      const value = this.records.getSync(keyOf(id));
      const old = value && this.read(id, value);
      if (old !== undefined && !this.isCurrent(old)) outdated.push({ id, old });
      else if (old === undefined && (value !== undefined || this.signs(homeOf(id))?.has(id))) damaged.add(homeOf(id));
    }
    await this.apply(outdated);
    // What a damaged record added to the digest is unknown, so its partition is summed anew.
    for (const partition of damaged) await this.loadRecords(partition);
    if (outdated.length + damaged.size > 0) for (const listener of this.listeners) listener();
  }

  private async apply(changes: { id: PageId; old?: VectorRecord; record?: VectorRecord }[]): Promise<void> {
    if (changes.length === 0) return;
    for (const { id } of changes) await this.forgetSaved(homeOf(id));
    await this.records.batch(
      changes.map(({ id, record }): StoreWrite => {
        return record ? { type: 'put', key: keyOf(id), value: sealed(record.bytes) } : { type: 'del', key: keyOf(id) };
      }),
    );
    for (const { id, old, record } of changes) {
      let vectors = this.partitions.get(homeOf(id));
      vectors ??= { signs: new SignTable(this.model.dimensions), embedded: 0, digest: 0 };
      this.partitions.set(homeOf(id), vectors);
      if (old !== undefined) count(vectors, old, -1);
      if (record !== undefined) count(vectors, record, 1);
    }
  }

  private async dropIfEmpty(partition: number): Promise<void> {
    if (this.partitions.has(partition)) await this.loadRecords(partition);
  }

  private async forgetSaved(partition: number): Promise<void> {
    const vectors = this.partitions.get(partition);
    if (vectors?.savedAt === undefined) return;
    await this.tables.del(Buffer.of(partition));
    vectors.savedAt = undefined;
  }

  private stored(id: PageId): VectorRecord | undefined {
    const value = this.records.getSync(keyOf(id));
    return value && this.read(id, value);
  }

  private read(id: PageId, value: Buffer): VectorRecord | undefined {
    const bytes = unsealed(value);
    const record = bytes && openVectors(bytes);
    return record?.id === id && this.fits(record) ? record : undefined;
  }

  private isCurrent({ id, page }: VectorRecord): boolean {
    const version = this.pages.version(id, Part.record);
    return version?.live === true && version.stamp === page;
  }

  private inBackground(work: () => Promise<void>): Promise<void> {
    return this.writes.runExclusive(work).catch((error: unknown) => {
      if (!this.closing) this.log.error({ err: error }, 'the stored vectors could not be brought up to date');
    });
  }
}

function count(vectors: PartitionVectors, { id, stamp, codes }: VectorRecord, sign: 1 | -1): void {
  vectors.embedded += sign;
  vectors.digest = addDigests(vectors.digest, sign * stamp);
  if (sign < 0) vectors.signs.delete(id);
  else if (codes.length > 0) vectors.signs.set(id, codes);
}

function keyOf(id: PageId): Buffer {
  const key = Buffer.allocUnsafe(ID_BYTES);
  writeId(key, 0, id);
  return key;
}

function rangeOf(partition: number): { gte: Buffer; lt: Buffer } {
  // What follows the partition in a key never starts with 0xff.
  return { gte: keyOf(firstId(partition)), lt: Buffer.of(partition, 0xff) };
}

function sealed(bytes: Uint8Array): Buffer {
  const value = Buffer.allocUnsafe(CHECKSUM_BYTES + bytes.length);
  value.writeUInt32BE(crc32c(bytes));
  value.set(bytes, CHECKSUM_BYTES);
  return value;
}

function unsealed(value: Buffer): Buffer | undefined {
  const bytes = value.subarray(CHECKSUM_BYTES);
  return value.length >= CHECKSUM_BYTES && value.readUInt32BE() === crc32c(bytes) ? bytes : undefined;
}
