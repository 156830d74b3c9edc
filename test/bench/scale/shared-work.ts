import type { Page } from '../../../crawl/mod.js';
import { inlineWork, type Work } from '../../../node/workers/work.js';
import { openRecord } from '../../../protocol/mod.js';

/**
 * Packs and analyses each page once, for all nodes of all swarms. Both depend on the page alone and take no simulated
 * time, so no message changes. A URL must always bring the same page.
 */
export function sharedWork(): Work {
  const packed = new Map<Page, ReturnType<Work['pack']>>();
  const analysed = new Map<string, ReturnType<Work['analyse']>>();
  return {
    ...inlineWork,
    pack: (page) => once(packed, page, () => inlineWork.pack(page)),
    analyse: (record) => once(analysed, openRecord(record).header.url, () => inlineWork.analyse(record)),
  };
}

function once<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}
