import { hostOf, siteHolds } from '../../crawl/mod.js';
import { homeOf, homesOfHost, type PageId, pageId } from '../../index/mod.js';
import { GET_HEADERS, LIST_VERSIONS, type OpenRecord, Part, unanswered, type Version } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { checkHeader } from '../pages/entry.js';

const IDS_AT_ONCE = 1024;
const TIMEOUT_MS = 5000;

async function readHeaders({ swarm }: Core, partition: number, ids: PageId[]): Promise<OpenRecord[]> {
  const { rpc, roster, notary } = swarm;
  const holders = roster.holders('pages', partition).toSorted((a, b) => rpc.health.penalty(a) - rpc.health.penalty(b));
  for (const peer of holders) {
    const answer = await rpc.call(peer, GET_HEADERS, { ids }, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
    const records = answer?.headers.flatMap((bytes) => (bytes.length > 0 && checkHeader(notary, bytes)) || []);
    if (records) return records.filter(({ id }) => ids.includes(id));
  }
  return [];
}

/** The signed header that the swarm has for a URL. */
export async function sharedHeader(core: Core, url: string): Promise<OpenRecord | undefined> {
  const id = pageId(url);
  return (await readHeaders(core, homeOf(id), [id])).find(({ header }) => header.url === url);
}

export function privateHeader({ own }: Core, url: string): OpenRecord | undefined {
  return own.pages.record(pageId(url));
}

/** The headers of a site's pages, in the swarm and then on this node's private shelf. */
export async function* siteHeaders(core: Core, site: string): AsyncGenerator<{ record: OpenRecord; private: boolean }> {
  const { rpc, roster } = core.swarm;
  const holds = (record: OpenRecord | undefined): record is OpenRecord =>
    !!record && siteHolds(site, record.header.url);
  for (const partition of homesOfHost(hostOf(`http://${site}`))) {
    const peer = roster.holders('pages', partition).find((holder) => !rpc.health.isFailing(holder));
    for (let after: Version | undefined; peer !== undefined;) {
      const versions: Version[] =
        (await rpc.call(peer, LIST_VERSIONS, { partition, after }).catch(unanswered))?.versions ?? [];
      const last = versions.at(-1);
      if (!last || (after && last.id <= after.id)) break;
      after = last;
      const ids = versions.flatMap(({ id, part }) => (part === Part.record ? id : []));
      for (let from = 0; from < ids.length; from += IDS_AT_ONCE) {
        const records = await readHeaders(core, partition, ids.slice(from, from + IDS_AT_ONCE));
        for (const record of records.filter(holds)) yield { record, private: false };
      }
    }
    for (const { id, part } of await core.own.pages.versions(partition)) {
      const record = part === Part.record ? core.own.pages.record(id) : undefined;
      if (holds(record)) yield { record, private: true };
    }
  }
}
