import { hostOf } from '../../url/url.js';
import { PRIVATE, PUBLIC } from '../model/job.js';
import type { CrawlStore } from '../model/ports.js';
import { KEYS } from './records.js';
import { OUTDATED, type UrlRecord } from './url-record.js';

/**
 * Forgets what was fetched for the URLs whose stored pages are lost. The next crawl would otherwise find them unchanged,
 * and never store them again. No crawler may be running on the store.
 */
export async function forgetLost(
  store: CrawlStore,
  isLost: (url: string, isPrivate: boolean) => boolean,
): Promise<void> {
  for (const keyspace of [PUBLIC, PRIVATE]) {
    const prefix = Buffer.from(KEYS.url(keyspace, ''));
    for await (const [key, value] of store.iterator({ gte: prefix, lt: Buffer.concat([prefix, Buffer.of(0xff)]) })) {
      const url = key.subarray(prefix.length).toString();
      const record = JSON.parse(value.toString()) as UrlRecord;
      if (record.outcome === undefined || record.emitted === undefined || !isLost(url, keyspace === PRIVATE)) continue;
      const batch = store.batch();
      if (record.outcome.kind === 'page') {
        const groupKey = Buffer.from(KEYS.group(keyspace, hostOf(url), record.outcome.group));
        const group = JSON.parse(store.getSync(groupKey)?.toString() ?? '{"members":[]}') as { members: string[] };
        group.members = group.members.filter((member) => member !== url);
        batch.put(groupKey, Buffer.from(JSON.stringify(group)));
      }
      record.outcome = record.etag = record.lastModified = record.contested = undefined;
      record.emitted = OUTDATED;
      record.stale = true;
      await batch.put(key, Buffer.from(JSON.stringify(record))).write();
    }
  }
}
