import { RecordKind } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { PageCount } from './contract.js';
import type { HeaderLookup } from './headers.js';

/** Each header has a signature to check, so a count stops here. */
const MAX_COUNTED = 5000;

/** Counts the pages of these sites that this node shows. No site may lie within another. */
export async function countPages(
  headers: Pick<HeaderLookup, 'ofSite'>,
  blocklist: Pick<Blocklist, 'hides'>,
  sites: string[],
): Promise<PageCount> {
  let pages = 0;
  for (const site of sites) {
    for await (const { record } of headers.ofSite(site)) {
      if (record.header.kind !== RecordKind.page || blocklist.hides(record.header.url)) continue;
      if (pages === MAX_COUNTED) return { pages, isExact: false };
      pages++;
    }
  }
  return { pages, isExact: true };
}
