import { DAY_MS } from '../state/records.js';
import { OUTDATED, type UrlRecord } from '../state/url-record.js';
import { withCookies } from './cookies.js';
import { EXPIRED, MARKED_NOINDEX, type UrlObservation } from './observation.js';

// These rules decide what an attempt that brought no page means for a URL, given its record.

/** A challenge does not last this long, so a noindex tag on a page of scripts alone is then the site's wish. */
const DOUBTED_NOINDEX_MS = 7 * DAY_MS;

/** A redirect to the same URL that sets no new cookie is tried again, since some sites let the second request in. */
export function withoutLoop(url: string, { chain }: UrlRecord, observation: UrlObservation): UrlObservation {
  if (observation.kind !== 'redirect' || observation.to !== url) return observation;
  const hasNewCookie = withCookies(chain?.cookies, url, observation.setCookie) !== chain?.cookies;
  return hasNewCookie ? observation : { kind: 'failed', reason: 'a trap: it redirects to itself', retry: true };
}

/** Obeys the directives that come into force with time, though there is no news of the page. It updates the record. */
export function underDirectives(record: UrlRecord, observation: UrlObservation, now: number): UrlObservation {
  const isDoubted = observation.kind === 'unusable' && observation.noindex === true;
  record.noindexSince = isDoubted ? (record.noindexSince ?? now) : undefined;
  if (isDoubted && record.outcome?.kind !== 'page') return { ...observation, reason: MARKED_NOINDEX.reason };
  if (record.outcome?.kind !== 'page' || observation.kind === 'page' || observation.kind === 'outdated') {
    return observation;
  }
  if (now - (record.noindexSince ?? now) >= DOUBTED_NOINDEX_MS) return MARKED_NOINDEX;
  return (record.unavailableAfter ?? Infinity) <= now ? EXPIRED : observation;
}

/** Whether the URL counts as skipped. Otherwise it has failed, keeps what it had, and is checked again within a day. */
export function isLeftOut({ outcome, emitted }: UrlRecord, observation: UrlObservation): boolean {
  if (outcome?.kind === 'page' || emitted === OUTDATED) return false;
  if (observation.kind === 'wall') return observation.wall === 'login' && outcome?.kind !== 'listing';
  return observation.kind === 'unusable';
}
