import { type PageId, pageId } from '../../index/mod.js';
import { type PageBody, PageHeader, PageRecord } from '../../protocol/mod.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { idKey } from './counters.js';

const MAX_RECORDS = 4096;
const MAX_BYTES = 16 * 1024 * 1024;

/** This record has no counter and no signature yet. It gets them when the replicas have said what they hold. */
export interface UnsignedRecord {
  id: PageId;
  header: PageHeader;
  body: PageBody;
  /** This is the counter that the record was last sent with, which a retry uses again. */
  counter?: number;
  /** It is called once the replicas have taken or refused the record. It does not survive a restart. */
  onOutcome?: (refusal?: string) => void;
}

/** Queues the writes that the replicas do not have yet, on disk and in memory. It keeps the latest one for each URL. */
export class Outbox {
  private readonly records = new Map<PageId, UnsignedRecord>();
  private bytes = 0;

  private constructor(private readonly store: Store) {}

  static async open(store: Store): Promise<Outbox> {
    const outbox = new Outbox(store);
    for await (const value of store.values()) {
      const record = PageRecord.decode(value);
      const header = PageHeader.decode(record.header);
      outbox.remember({ id: pageId(header.url), header, body: record });
    }
    return outbox;
  }

  get size(): number {
    return this.records.size;
  }

  get full(): boolean {
    return this.records.size >= MAX_RECORDS || this.bytes >= MAX_BYTES;
  }

  /** Lists the records with the oldest first. */
  all(): UnsignedRecord[] {
    return [...this.records.values()];
  }

  /** Calls of `add` and `remove` must not overlap. */
  async add(records: readonly UnsignedRecord[]): Promise<void> {
    await this.store.batch(
      records.map(({ id, header, body }) => {
        const record = PageRecord.encode({
          header: PageHeader.encode(header),
          content: body.content,
          links: body.links,
        });
        return { type: 'put' as const, key: idKey(id), value: Buffer.from(record) };
      }),
    );
    for (const record of records) this.remember(record);
  }

  /** Puts all that was added on disk, for a writer that cannot wait for the replicas. */
  async sync(): Promise<void> {
    await this.store.del(Buffer.alloc(1), DURABLY);
  }

  /** Ignores a record that a later one has replaced. */
  async remove(records: readonly UnsignedRecord[]): Promise<void> {
    const current = records.filter((record) => this.records.get(record.id) === record);
    await this.store.batch(current.map(({ id }) => ({ type: 'del' as const, key: idKey(id) })));
    for (const record of current) this.forget(record);
  }

  private remember(record: UnsignedRecord): void {
    const replaced = this.records.get(record.id);
    if (replaced !== undefined) {
      this.forget(replaced);
      const own = record.onOutcome;
      record.onOutcome = (refusal) => [replaced.onOutcome, own].forEach((onOutcome) => onOutcome?.(refusal));
    }
    this.records.set(record.id, record);
    this.bytes += sizeOf(record);
  }

  private forget(record: UnsignedRecord): void {
    this.records.delete(record.id);
    this.bytes -= sizeOf(record);
  }
}

export function sizeOf({ header, body }: UnsignedRecord): number {
  return (
    body.content.length + body.links.length + 3 * (header.url.length + header.title.length + header.target.length) + 200
  );
}
