import { hasCredentials } from '../../crawl/mod.js';
import { homeOf, pageId, PartitionSet } from '../../index/mod.js';
import type { LineBatch, LineItem } from '../json-lines/batch.js';
import { parseLines } from '../json-lines/line.js';
import { type PreparedPage, preparePage, withoutPasswords } from './prepared-page.js';

export interface ImportedLines extends LineBatch {
  allPrivate: boolean;
  /** This is the encoded set of the partitions whose shared pages this node indexes. */
  homes: Uint8Array;
}

export async function prepareLines(lines: ImportedLines): Promise<LineItem<PreparedPage>[]> {
  const homes = PartitionSet.decode(lines.homes);
  const items: LineItem<PreparedPage>[] = [];
  for (const item of parseLines(lines)) {
    if (!('page' in item)) {
      items.push(item);
      continue;
    }
    const page =
      lines.allPrivate || item.private || hasCredentials(item.page.url)
        ? await preparePage(item.page, true)
        : await preparePage(withoutPasswords(item.page), homes.has(homeOf(pageId(item.page.url))));
    items.push(typeof page === 'string' ? { fault: page } : { ...item, page });
  }
  return items;
}
