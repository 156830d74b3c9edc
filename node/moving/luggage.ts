import { PARTITIONS } from '../../index/mod.js';
import { openRecord, type OpenRecord, PageHeader, PageRecord, Part, RecordKind } from '../../protocol/mod.js';
import { idKey } from '../pages/counters.js';
import { type Draft, type Outbox, sizeOf } from '../pages/outbox.js';
import type { PageStore } from '../pages/page-store.js';
import { DURABLY, section, type Store } from '../world.js';

const BATCH_ITEMS = 512;
const BATCH_BYTES = 2 * 1024 * 1024;

/** A page or an alias, with no signature. */
export type Item = Pick<Draft, 'id' | 'header' | 'body'>;

/** The pages that a node has brought to a swarm, until the swarm has them. Unlike the outbox, it is on disk alone. */
export class Luggage {
  private constructor(private readonly store: Store) {}

  static async open(store: Store): Promise<Luggage> {
    return new Luggage(await section(store, 'dm'));
  }

  async count(): Promise<number> {
    let count = 0;
    for await (const _ of this.store.keys()) count++;
    return count;
  }

  /** As they were when the reading began. */
  async *items(): AsyncGenerator<Item & { body: OpenRecord }> {
    for await (const value of this.store.values()) {
      const record = openRecord(value);
      yield { id: record.id, header: record.header, body: record };
    }
  }

  add(items: Item[]): Promise<void> {
    const valueOf = ({ header, body: { content, links } }: Item): Buffer =>
      Buffer.from(PageRecord.encode({ header: PageHeader.encode(header), content, links }));
    return this.store.batch(
      items.map((item) => ({ type: 'put', key: idKey(item.id), value: valueOf(item) })),
      DURABLY,
    );
  }

  remove(items: Item[]): Promise<void> {
    return this.store.batch(
      items.map((item) => ({ type: 'del', key: idKey(item.id) })),
      DURABLY,
    );
  }
}

/** Every shared page and alias that a node has, each once and in its latest version. */
export async function* sharedItems(pages: PageStore, outbox: Outbox, luggage: Luggage): AsyncGenerator<Item> {
  const drafts = outbox.all();
  const seen = new Set(drafts.map(({ id }) => id));
  yield* drafts.filter(({ header }) => header.kind !== RecordKind.removed);
  for await (const item of luggage.items()) {
    if (!seen.has(item.id)) yield item;
    seen.add(item.id);
  }
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const { id, part } of await pages.versions(partition)) {
      const record = part === Part.record && !seen.has(id) ? pages.record(id) : undefined;
      if (record && record.header.kind !== RecordKind.removed) yield { id, header: record.header, body: record };
    }
  }
}

export async function* inBatches<T extends Item>(items: AsyncIterable<T>): AsyncGenerator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for await (const item of items) {
    bytes += sizeOf(item);
    if (batch.push(item) < BATCH_ITEMS && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
