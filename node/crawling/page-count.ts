import { hostOf, siteContains } from '../../crawl/mod.js';
import { homesOfHost } from '../../index/mod.js';
import { RecordKind } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Publisher } from '../replication/publisher.js';
import type { PageCount } from './contract.js';
import type { HeaderLookup } from './headers.js';

/** Each header has a signature to check, so a count stops here. */
export const MAX_COUNTED = 5000;

/** Counts the pages of these sites that this node shows. No site may lie within another. */
export async function countPages(
  headers: Pick<HeaderLookup, 'ofSite'>,
  publisher: Pick<Publisher, 'waitingImports'>,
  blocklist: Pick<Blocklist, 'hides'>,
  sites: string[],
): Promise<PageCount> {
  let pages = 0;
  for (const site of sites) {
    const waiting = new Set<string>();
    for (const { kind, url } of publisher.waitingImports(homesOfHost(hostOf(`http://${site}`)))) {
      if (kind === RecordKind.page && siteContains(site, url) && !blocklist.hides(url)) waiting.add(url);
    }
    pages += waiting.size;
    for await (const { record, private: isPrivate } of headers.ofSite(site)) {
      const { kind, url } = record.header;
      if (kind !== RecordKind.page || blocklist.hides(url) || (!isPrivate && waiting.has(url))) continue;
      if (pages >= MAX_COUNTED) return { pages, isExact: false };
      pages++;
    }
  }
  return { pages, isExact: true };
}
