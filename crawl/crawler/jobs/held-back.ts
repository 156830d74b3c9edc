import { BACKING_OFF } from '../politeness/delays.js';
import { rootCauseOf, type SkipCount, skipKindOf } from '../model/skip-reasons.js';
import { urlOfQueueEntry } from '../frontier/frontier.js';
import { type CrawlRecords, KEYS } from '../state/records.js';

/** The search for an example of a URL past the limit ends after this many hosts. */
const MAX_HOSTS_SEARCHED = 1000;

/** The URLs that stay queued when a job has nothing left to do. */
export interface HeldBackUrls {
  /** A reason may have several rows. */
  reasons: SkipCount[];
  /** How many of the URLs are on hosts that have given the job nothing but failures. */
  unreachable: number;
}

/** `waiting` is a sample of the hosts that must wait. The URLs of the others are counted without a cause. */
export async function heldBack(records: CrawlRecords, id: string, waiting: Iterable<string>): Promise<HeldBackUrls> {
  const state = records.jobs.get(id);
  const held: HeldBackUrls = { reasons: [], unreachable: 0 };
  if (!state || state.queued === 0) return held;
  const { job, queued, resting } = state;
  const firstAt = async (host: string): Promise<string | undefined> =>
    (await records.store.keys(KEYS.queue(host, id, ''), 1)).map(urlOfQueueEntry).at(0);

  let unexplained = resting;
  for (const host of Array.from(waiting)) {
    const hostState = records.host(host);
    const count = hostState.queued[id] ?? 0;
    if (!hostState.resting || count === 0) continue;
    const { failure } = hostState;
    const { pages, aliases, skipped } = records.work(job, host);
    const isFailing = failure !== undefined && hostState.reason === BACKING_OFF;
    if (isFailing && pages + aliases + skipped === 0) held.unreachable += count;
    const detail = isFailing ? rootCauseOf(failure) : `its host must wait (${hostState.reason})`;
    const reason = skipKindOf(detail);
    const row = held.reasons.find((other) => other.reason === reason);
    if (row) row.count += count;
    else held.reasons.push({ reason, count, example: await firstAt(host), detail });
    unexplained -= count;
  }
  if (unexplained > 0) held.reasons.push({ reason: 'waiting', count: unexplained });

  if (job.maxPages === undefined || queued === resting) return held;
  const row: SkipCount = { reason: 'max-pages', count: queued - resting };
  for (const host of await records.store.keys(KEYS.work(id, ''), MAX_HOSTS_SEARCHED)) {
    if (records.host(host).queued[id] > 0 && !records.host(host).resting) row.example ??= await firstAt(host);
  }
  held.reasons.push(row);
  return held;
}
