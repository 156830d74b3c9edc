import { hostOf, siteContains } from '../../crawl/mod.js';
import { homeOf, homesOfHost, type PageId, pageId } from '../../index/mod.js';
import {
  GET_HEADERS,
  LIST_VERSIONS,
  type OpenRecord,
  Part,
  RecordKind,
  unanswered,
  type Version,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { checkHeader } from '../pages/entry.js';
import { wholePartition } from '../pages/id-ranges.js';
import type { PageStore } from '../pages/page-store.js';
import { chunks } from '../runtime/grouping.js';

const IDS_AT_ONCE = 1024;
const TIMEOUT_MS = 5000;

export interface FoundHeader {
  record: OpenRecord;
  private: boolean;
}

/** Finds the signed headers of pages, among the swarm's pages and among this node's private ones. */
export class HeaderLookup {
  constructor(
    private readonly swarm: Pick<Swarm, 'rpc' | 'roster' | 'recordSigner'>,
    private readonly own: PageStore,
  ) {}

  async shared(url: string): Promise<OpenRecord | undefined> {
    const id = pageId(url);
    return (await this.read(homeOf(id), [id])).find(({ header }) => header.url === url);
  }

  private(url: string): OpenRecord | undefined {
    return this.own.record(pageId(url));
  }

  async pageTitle(url: string, isPrivate: boolean): Promise<string | undefined> {
    const record = isPrivate ? this.private(url) : await this.shared(url);
    return record?.header.kind === RecordKind.page ? record.header.title : undefined;
  }

  async *ofSite(site: string): AsyncGenerator<FoundHeader> {
    const { rpc, roster } = this.swarm;
    const isInSite = ({ header }: OpenRecord): boolean => siteContains(site, header.url);
    for (const partition of homesOfHost(hostOf(`http://${site}`))) {
      const peer = roster.holders('pages', partition).find((holder) => !rpc.health.isFailing(holder));
      for (let after: Version | undefined; peer !== undefined;) {
        const versions: Version[] =
          (await rpc.call(peer, LIST_VERSIONS, { ...wholePartition(partition), after }).catch(unanswered))?.versions ??
          [];
        const last = versions.at(-1);
        if (!last || (after && last.id <= after.id)) break;
        after = last;
        const ids = versions.flatMap(({ id, part }) => (part === Part.record ? id : []));
        for (const chunk of chunks(ids, IDS_AT_ONCE)) {
          for (const record of await this.read(partition, chunk))
            if (isInSite(record)) yield { record, private: false };
        }
      }
      for await (const record of this.own.records([partition])) if (isInSite(record)) yield { record, private: true };
    }
  }

  private async read(partition: number, ids: PageId[]): Promise<OpenRecord[]> {
    const { rpc, roster, recordSigner } = this.swarm;
    const { health } = rpc;
    for (const peer of roster.holders('pages', partition).toSorted((a, b) => health.penalty(a) - health.penalty(b))) {
      const answer = await rpc.call(peer, GET_HEADERS, { ids }, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
      const records = answer?.headers.flatMap((bytes) => (bytes.length > 0 && checkHeader(recordSigner, bytes)) || []);
      if (records) return records.filter(({ id }) => ids.includes(id));
    }
    return [];
  }
}
