import type { FetchOutcome } from '../../fetch/fetcher.js';
import type { HostRecord } from '../state/records.js';

/** A host is left alone for this many times the duration of its last request, counted from the end of that request. */
const ADAPTIVE_FACTOR = 10;
const FIRST_BACK_OFF_MS = 500;
/** After this many failures in a row a host is taken to be down, and is tried again only after minutes. */
const QUICK_RETRIES = 5;
const LONG_BACK_OFF_MS = 5 * 60_000;
const MAX_BACK_OFF_MS = 6 * 3_600_000;
const MAX_ASKED_WAIT_MS = 7 * 86_400_000;

export const BACKING_OFF = 'backing off';

/** Describes the failure if it is one that a later attempt may not meet. */
export function transientFailure(outcome: FetchOutcome): string | undefined {
  if (outcome.kind === 'failed') return outcome.reason;
  if (outcome.kind !== 'response') return undefined;
  const { status } = outcome;
  return status >= 500 || status === 429 || status === 408 ? `status ${status}` : undefined;
}

/** A date is compared with the server's own Date header, because its clock may differ from this node's. */
function retryAfterMs(headers: Record<string, string>, now: number): number {
  const value = headers['retry-after']?.split('\n', 1)[0].trim() ?? '';
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  // The oldest form of an HTTP date names no zone, and means GMT.
  const until = Date.parse(/\d\d:\d\d:\d\d \d{4}$/.test(value) ? `${value} GMT` : value);
  return until - Math.min(now, Date.parse(headers.date) || now) || 0;
}

function backOffMs(failures: number): number {
  if (failures === 0) return 0;
  if (failures <= QUICK_RETRIES) return FIRST_BACK_OFF_MS * 2 ** (failures - 1);
  return Math.min(MAX_BACK_OFF_MS, LONG_BACK_OFF_MS * 2 ** (failures - QUICK_RETRIES - 1));
}

/** Blocks requests to the host for `ms` from `now`, unless it is already blocked for longer. */
export function postpone(host: HostRecord, now: number, ms: number, reason?: string): void {
  const until = now + Math.min(ms, MAX_ASKED_WAIT_MS);
  if (until <= host.readyAt) return;
  host.readyAt = until;
  host.reason = reason;
}

export function obeyCrawlDelay(host: HostRecord, now: number): void {
  if (host.crawlDelayMs) postpone(host, now, host.crawlDelayMs, `Crawl-delay: ${host.crawlDelayMs / 1000}`);
}

/** Starts a long back-off without the quick retries. `times` counts how often in a row this has happened. */
export function startLongBackOff(host: HostRecord, now: number, failure: string, times: number): void {
  host.failure = failure;
  host.failedAt = now;
  postpone(host, now, backOffMs(QUICK_RETRIES + times), BACKING_OFF);
}

/** A wall that comes with a status of success is a failure too, and each one in a row doubles the wait. */
export function backOffFromWall(host: HostRecord, now: number, failure: string): void {
  if (!host.walls) return;
  host.failure = failure;
  host.failedAt = now;
  postpone(host, now, backOffMs(host.walls), BACKING_OFF);
}

/** Forgets the host's failures, and lets a request start at `soonest`. A wait that the host asked for is kept. */
export function endBackOff(host: HostRecord, soonest: number): void {
  host.failures = 0;
  host.walls = undefined;
  if (host.reason === BACKING_OFF) host.readyAt = Math.min(host.readyAt, soonest + (host.crawlDelayMs ?? 0));
}

/** Sets when the next request may start, after one that ran from `start` to `end`. */
export function delayNext(host: HostRecord, outcome: FetchOutcome, start: number, end: number, delayMs: number): void {
  host.failure = transientFailure(outcome);
  if (host.failure !== undefined) host.failedAt = end;
  // A 500 concerns one page, so it does not lengthen the back-off. Other failures concern the whole host.
  const pageFault = outcome.kind === 'response' && outcome.status === 500;
  host.failures = host.failure === undefined ? 0 : pageFault ? Math.max(1, host.failures) : host.failures + 1;
  host.readyAt = 0;
  const adaptiveMs = delayMs === 0 ? 0 : Math.max(delayMs, ADAPTIVE_FACTOR * (end - start));
  postpone(host, end, adaptiveMs, host.failure === undefined ? 'the delay between requests' : BACKING_OFF);
  obeyCrawlDelay(host, end);
  const asked = outcome.kind === 'response' && outcome.status >= 300 ? retryAfterMs(outcome.headers, end) : 0;
  // Retry-After replaces the back-off, which is only a guess at the same thing.
  if (asked > 0) postpone(host, end, asked, 'Retry-After');
  else postpone(host, end, backOffMs(host.failures), BACKING_OFF);
}
