import { type PageId, pageId } from '../../index/mod.js';
import { type PageBody, PageHeader, PageRecord, RecordKind } from '../../protocol/mod.js';
import { DURABLY, type Store, type StoreWrite } from '../runtime/world.js';
import { idKey } from './counters.js';
import type { SigningListener } from './early-analyses.js';

const MAX_RECORDS = 4096;
const MAX_BYTES = 16 * 1024 * 1024;
const MAX_SINGLE_COPIES = 1_000_000;
/** A record on disk has no signature, and that field holds this mark if its page is unshared. */
const UNSHARED_MARK = Uint8Array.of(1);

/** This record has no counter and no signature yet. It gets them when the replicas have said what they hold. */
export interface UnsignedRecord {
  id: PageId;
  header: PageHeader;
  body: PageBody;
  /** This is the counter that the record was last sent with, which a retry uses again. */
  counter?: number;
  /** It is true once one member has stored the record, under `counter` or a higher one. */
  stored?: boolean;
  /** It is true if this node wrote the page's first version, and no version has had a second copy. */
  unshared?: boolean;
  /** It is called once the replicas have taken or refused the record. It does not survive a restart. */
  onOutcome?: (refusal?: string) => void;
  onSigned?: SigningListener;
}

/**
 * Keeps the latest write for each URL until enough members have it. Unsent writes are on disk and in memory. Those
 * that one member has stored are on disk only, so that far more of them can wait for their second copy.
 */
export class Outbox {
  private readonly records = new Map<PageId, UnsignedRecord>();
  private readonly storedOnce = new Map<PageId, RecordKind>();
  private readonly unsharedIds = new Set<PageId>();
  /** These unsent writes are in memory only, and no earlier write of their pages is on disk. */
  private readonly unsaved = new Set<PageId>();
  private bytes = 0;

  private constructor(private readonly store: Store) {}

  static async open(store: Store): Promise<Outbox> {
    const outbox = new Outbox(store);
    for await (const value of store.values()) {
      const record = decodeRecord(value);
      if (record.stored) outbox.storedOnce.set(record.id, record.header.kind);
      else outbox.remember(record);
      if (record.unshared) outbox.unsharedIds.add(record.id);
    }
    return outbox;
  }

  /** Counts the unsent writes. */
  get size(): number {
    return this.records.size;
  }

  /** These writes wait for their second copy. */
  get singleCopies(): ReadonlyMap<PageId, RecordKind> {
    return this.storedOnce;
  }

  /** Every version of these pages has had a single copy, and no more. */
  get unshared(): ReadonlySet<PageId> {
    return this.unsharedIds;
  }

  get full(): boolean {
    return this.records.size >= MAX_RECORDS || this.bytes >= MAX_BYTES || this.storedOnce.size >= MAX_SINGLE_COPIES;
  }

  /** Lists the unsent writes with the oldest first. */
  all(): UnsignedRecord[] {
    return [...this.records.values()];
  }

  /** Finds the unsent write of a page. */
  get(id: PageId): UnsignedRecord | undefined {
    return this.records.get(id);
  }

  /** Reads those of these writes that still wait for their second copy, each when it is asked for. */
  *readSingleCopies(ids: Iterable<PageId>): Generator<UnsignedRecord> {
    for (const id of ids) {
      const value = this.storedOnce.has(id) ? this.store.getSync(idKey(id)) : undefined;
      const record = value && decodeRecord(value);
      if (record?.stored) yield record;
    }
  }

  /**
   * Calls that change the outbox must not overlap. Writes that `maySkipDisk` stay in memory until `save` is called, by
   * when the replicas usually have them.
   */
  async add(records: readonly UnsignedRecord[], maySkipDisk = false): Promise<void> {
    for (const record of records) if (this.unsharedIds.has(record.id)) record.unshared = true;
    const isOnDisk = (id: PageId): boolean =>
      this.storedOnce.has(id) || (this.records.has(id) && !this.unsaved.has(id));
    const saved = new Set(records.filter(({ id }) => !maySkipDisk || isOnDisk(id)));
    await this.store.batch([...saved].map((record) => putRecord(record, 0)));
    for (const record of records) {
      this.remember(record);
      this.unsaved[saved.has(record) ? 'delete' : 'add'](record.id);
    }
  }

  /** Makes all that was added survive the end of this process. */
  async save(): Promise<void> {
    await this.store.batch([...this.unsaved].map((id) => putRecord(this.records.get(id)!, 0)));
    this.unsaved.clear();
  }

  /** Puts all that was added on disk, for a writer that cannot wait for the replicas. */
  async sync(): Promise<void> {
    await this.save();
    await this.store.del(Buffer.alloc(1), DURABLY);
  }

  /** Notes that one member has stored these writes. It ignores a write that a later one has replaced. */
  async markStored(records: readonly UnsignedRecord[]): Promise<void> {
    const current = records.filter((record) => this.records.get(record.id) === record);
    if (current.length === 0) return;
    await this.store.batch(
      current.map((record) => putRecord(record, record.counter ?? 0)),
      DURABLY,
    );
    for (const record of current) {
      this.forget(record);
      this.storedOnce.set(record.id, record.header.kind);
      this.unsharedIds[record.unshared ? 'add' : 'delete'](record.id);
    }
  }

  /** Ignores a record that a later one has replaced. */
  async remove(records: readonly UnsignedRecord[]): Promise<void> {
    const current = records.filter((record) =>
      record.stored ? this.storedOnce.has(record.id) : this.records.get(record.id) === record,
    );
    const saved = current.filter(({ id }) => !this.unsaved.has(id));
    await this.store.batch(saved.map(({ id }) => ({ type: 'del' as const, key: idKey(id) })));
    for (const record of current) {
      this.unsharedIds.delete(record.id);
      if (record.stored) this.storedOnce.delete(record.id);
      else this.forget(record);
    }
  }

  private remember(record: UnsignedRecord): void {
    const replaced = this.records.get(record.id);
    if (replaced !== undefined) {
      this.forget(replaced);
      replaced.onSigned?.();
      const own = record.onOutcome;
      record.onOutcome = (refusal) => [replaced.onOutcome, own].forEach((onOutcome) => onOutcome?.(refusal));
    }
    this.storedOnce.delete(record.id);
    this.records.set(record.id, record);
    this.bytes += sizeOf(record);
  }

  private forget(record: UnsignedRecord): void {
    this.records.delete(record.id);
    this.unsaved.delete(record.id);
    this.bytes -= sizeOf(record);
  }
}

/** On disk, the counter is 0 for an unsent write, and otherwise the one under which a member has stored it. */
function putRecord({ id, header, body: { content, links }, unshared }: UnsignedRecord, counter: number): StoreWrite {
  const mark = unshared ? { signature: UNSHARED_MARK } : {};
  const record = PageRecord.encode({ header: PageHeader.encode({ ...header, counter }), content, links, ...mark });
  return { type: 'put', key: idKey(id), value: Buffer.from(record) };
}

function decodeRecord(value: Buffer): UnsignedRecord {
  const body = PageRecord.decode(value);
  const header = PageHeader.decode(body.header);
  return {
    id: pageId(header.url),
    header,
    body,
    ...(header.counter > 0 && { counter: header.counter, stored: true }),
    ...(body.signature.length > 0 && { unshared: true }),
  };
}

export function sizeOf({ header, body }: UnsignedRecord): number {
  return (
    body.content.length + body.links.length + 3 * (header.url.length + header.title.length + header.target.length) + 200
  );
}
