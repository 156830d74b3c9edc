import { openRecord, type OpenRecord, PageHeader, PageRecord } from '../../protocol/mod.js';
import { idKey } from '../pages/counters.js';
import { sizeOf, type UnsignedRecord } from '../pages/outbox.js';
import type { Visibility } from '../pages/repository.js';
import { batches } from '../runtime/grouping.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

const BATCH_PAGES = 256;
const BATCH_BYTES = 2 * 1024 * 1024;

type HiddenPage = Pick<UnsignedRecord, 'id' | 'header' | 'body'>;

/** Keeps the pages and aliases of blocked hosts that no other node has, where no index and no peer can read them. */
export class HiddenPages {
  private constructor(private readonly store: Store) {}

  /** `visibility` is what the pages become when their host is unblocked. */
  static async open(store: Store, visibility: Visibility): Promise<HiddenPages> {
    return new HiddenPages(await section(store, `${visibility}Hidden`));
  }

  has({ id }: Pick<HiddenPage, 'id'>): boolean {
    return this.store.getSync(idKey(id)) !== undefined;
  }

  async add(pages: HiddenPage[]): Promise<void> {
    const valueOf = ({ header, body: { content, links } }: HiddenPage): Buffer =>
      Buffer.from(PageRecord.encode({ header: PageHeader.encode(header), content, links }));
    await this.store.batch(
      pages.map((page) => ({ type: 'put', key: idKey(page.id), value: valueOf(page) })),
      DURABLY,
    );
  }

  async remove(pages: HiddenPage[]): Promise<void> {
    await this.store.batch(
      pages.map(({ id }) => ({ type: 'del', key: idKey(id) })),
      DURABLY,
    );
  }

  /** Yields, in batches, the pages whose URLs `accepts` takes. */
  where(accepts: (url: string) => boolean): AsyncGenerator<(HiddenPage & { body: OpenRecord })[]> {
    return inPageBatches(this.records(), accepts);
  }

  private async *records(): AsyncGenerator<OpenRecord> {
    for await (const value of this.store.values()) yield openRecord(value);
  }
}

/** Groups the records that `accepts` takes into batches of a bounded size. */
export function inPageBatches(
  records: AsyncIterable<OpenRecord>,
  accepts: (url: string, record: OpenRecord) => boolean,
): AsyncGenerator<(HiddenPage & { body: OpenRecord })[]> {
  async function* accepted(): AsyncGenerator<HiddenPage & { body: OpenRecord }> {
    for await (const body of records)
      if (accepts(body.header.url, body)) yield { id: body.id, header: body.header, body };
  }
  return batches(accepted(), BATCH_PAGES, BATCH_BYTES, sizeOf);
}
