import { setImmediate } from 'node:timers/promises';
import { hostNumber, type OutLinkWriter, packNumbers, pageId } from '../../index/mod.js';
import { addDigests, LinkExtract, RecordKind, unpackLinks } from '../../protocol/mod.js';
import { graphStamp } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import type { Store } from '../runtime/world.js';

const LINKS_AT_ONCE = 5000;

/** Keeps each partition's links in the form that an epoch reads, so that it opens only the partitions that changed. */
export class ExtractCache {
  constructor(
    private readonly pages: PageStore,
    private readonly store: Store,
  ) {}

  /** Returns the extract that `refresh` last stored. */
  get(partition: number): LinkExtract {
    return LinkExtract.decode(this.store.getSync(Buffer.of(partition)) ?? new Uint8Array());
  }

  async refresh(partition: number, writer: OutLinkWriter): Promise<LinkExtract> {
    const kept = this.get(partition);
    if (kept.digest === this.pages.summary(partition).graphDigest) return kept;
    const extract = await this.extract(partition, writer);
    await this.store.put(Buffer.of(partition), Buffer.from(LinkExtract.encode(extract)));
    return extract;
  }

  /** Deletes the extracts of partitions that have left this node. */
  async prune(): Promise<void> {
    const gone = (await this.store.keys().all()).filter((key) => this.pages.summary(key[0]).entries === 0);
    await this.store.batch(gone.map((key) => ({ type: 'del', key })));
  }

  private async extract(partition: number, writer: OutLinkWriter): Promise<LinkExtract> {
    const pages: number[] = [];
    const aliases: number[] = [];
    const removed: number[] = [];
    // The digest is summed over the records as they are read, since a crawl may be writing to the partition.
    let digest = 0;
    let work = 0;
    for await (const record of this.pages.records([partition])) {
      const { id } = record;
      digest = addDigests(digest, graphStamp(record));
      const { kind, url, target } = record.header;
      if (kind === RecordKind.alias) aliases.push(id, pageId(target));
      else if (kind === RecordKind.removed) removed.push(id);
      else {
        const host = hostNumber(url);
        const links = unpackLinks(record);
        pages.push(id, host);
        writer.add(id, host, links);
        work += links.length;
      }
      work += 20;
      if (work < LINKS_AT_ONCE) continue;
      work = 0;
      await setImmediate();
    }
    const links = writer.take();
    return { digest, pages: packNumbers(pages), aliases: packNumbers(aliases), removed: packNumbers(removed), links };
  }
}
