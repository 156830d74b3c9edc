import { type PageId, pageId } from '../../index/mod.js';
import { type PageBody, PageHeader, PageRecord } from '../../protocol/mod.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { idKey } from './counters.js';

const MAX_DRAFTS = 4096;
const MAX_BYTES = 16 * 1024 * 1024;

/** A record that has no counter and no signature yet. It gets them when the replicas have said what they hold. */
export interface UnsignedRecord {
  id: PageId;
  header: PageHeader;
  body: PageBody;
  /** The counter that it was last sent with, which a further try uses again. */
  counter?: number;
  /** Told whether the replicas took it. It is not stored, so it does not outlive the process. */
  settle?: (refusal?: string) => void;
}

/** Writes that some reachable replica does not have yet, on disk and mirrored in memory. A URL's latest one counts. */
export class Outbox {
  private readonly drafts = new Map<PageId, UnsignedRecord>();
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
    return this.drafts.size;
  }

  get full(): boolean {
    return this.drafts.size >= MAX_DRAFTS || this.bytes >= MAX_BYTES;
  }

  /** Oldest first. */
  all(): UnsignedRecord[] {
    return [...this.drafts.values()];
  }

  /** Calls of `add` and `remove` must not overlap. */
  async add(drafts: readonly UnsignedRecord[]): Promise<void> {
    await this.store.batch(
      drafts.map(({ id, header, body }) => {
        const record = PageRecord.encode({
          header: PageHeader.encode(header),
          content: body.content,
          links: body.links,
        });
        return { type: 'put' as const, key: idKey(id), value: Buffer.from(record) };
      }),
    );
    for (const draft of drafts) this.remember(draft);
  }

  /** Puts all that was added on disk, for a writer that cannot wait for the replicas. */
  async sync(): Promise<void> {
    await this.store.del(Buffer.alloc(1), DURABLY);
  }

  /** Passes over a draft that a later one has replaced. */
  async remove(drafts: readonly UnsignedRecord[]): Promise<void> {
    const current = drafts.filter((draft) => this.drafts.get(draft.id) === draft);
    await this.store.batch(current.map(({ id }) => ({ type: 'del' as const, key: idKey(id) })));
    for (const draft of current) this.forget(draft);
  }

  private remember(draft: UnsignedRecord): void {
    const replaced = this.drafts.get(draft.id);
    if (replaced !== undefined) {
      this.forget(replaced);
      const own = draft.settle;
      draft.settle = (refusal) => [replaced.settle, own].forEach((settle) => settle?.(refusal));
    }
    this.drafts.set(draft.id, draft);
    this.bytes += sizeOf(draft);
  }

  private forget(draft: UnsignedRecord): void {
    this.drafts.delete(draft.id);
    this.bytes -= sizeOf(draft);
  }
}

export function sizeOf({ header, body }: UnsignedRecord): number {
  return (
    body.content.length + body.links.length + 3 * (header.url.length + header.title.length + header.target.length) + 200
  );
}
