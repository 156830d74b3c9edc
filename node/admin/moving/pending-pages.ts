import { openRecord, type OpenRecord, PageHeader, PageRecord, RecordKind } from '../../../protocol/mod.js';
import { idKey } from '../../pages/counters.js';
import { type Outbox, sizeOf, type UnsignedRecord } from '../../pages/outbox.js';
import type { PageStore } from '../../pages/page-store.js';
import { batches } from '../../runtime/grouping.js';
import { DURABLY, type Store } from '../../runtime/world.js';
import { section } from '../../storage/sections.js';

const BATCH_ITEMS = 512;
const BATCH_BYTES = 2 * 1024 * 1024;

/** A page or an alias, with no signature. */
export type PendingPage = Pick<UnsignedRecord, 'id' | 'header' | 'body'>;

/**
 * Stores the pages that a node brought to a swarm until the swarm has them. Unlike the outbox, it keeps none in memory.
 */
export class PendingPages {
  private constructor(private readonly store: Store) {}

  static async open(store: Store): Promise<PendingPages> {
    return new PendingPages(await section(store, 'pendingPages'));
  }

  async count(): Promise<number> {
    let count = 0;
    for await (const _ of this.store.keys()) count++;
    return count;
  }

  /** Yields the pages as they were when the iteration began. */
  async *items(): AsyncGenerator<PendingPage & { body: OpenRecord }> {
    for await (const value of this.store.values()) {
      const record = openRecord(value);
      yield { id: record.id, header: record.header, body: record };
    }
  }

  add(items: PendingPage[]): Promise<void> {
    const valueOf = ({ header, body: { content, links } }: PendingPage): Buffer =>
      Buffer.from(PageRecord.encode({ header: PageHeader.encode(header), content, links }));
    return this.store.batch(
      items.map((item) => ({ type: 'put', key: idKey(item.id), value: valueOf(item) })),
      DURABLY,
    );
  }

  remove(items: PendingPage[]): Promise<void> {
    return this.store.batch(
      items.map((item) => ({ type: 'del', key: idKey(item.id) })),
      DURABLY,
    );
  }
}

/** Yields every shared page and alias that a node has, each once and in its latest version. */
export async function* sharedItems(
  pages: PageStore,
  outbox: Outbox,
  pending: PendingPages,
): AsyncGenerator<PendingPage> {
  const drafts = outbox.all();
  const seen = new Set(drafts.map(({ id }) => id));
  yield* drafts.filter(({ header }) => header.kind !== RecordKind.removed);
  for await (const item of pending.items()) {
    if (!seen.has(item.id)) yield item;
    seen.add(item.id);
  }
  for await (const record of pages.records()) {
    const { id, header } = record;
    if (!seen.has(id) && header.kind !== RecordKind.removed) yield { id, header, body: record };
  }
}

export function inBatches<T extends PendingPage>(items: AsyncIterable<T>): AsyncGenerator<T[]> {
  return batches(items, BATCH_ITEMS, BATCH_BYTES, sizeOf);
}
