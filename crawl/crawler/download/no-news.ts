import { wallReason } from '../../read/wall-kinds.js';
import { DAY_MS } from '../state/records.js';
import { OUTDATED, type UrlRecord } from '../state/url-record.js';
import { withCookies } from './cookies.js';
import { EXPIRED, isShapedAsGate, MARKED_NOINDEX, outlineOf, type UrlObservation } from './observation.js';

// These rules decide what an attempt that brought no page means for a URL, given its record.

/** A challenge does not last this long, so what only looks like one is then taken as the site's wish. */
const DOUBT_MS = 7 * DAY_MS;
const DOUBTED_PAGE = {
  kind: 'unusable',
  reason: `${wallReason('challenge')} or the like, to judge by its few words and its script or form`,
} as const;

/** A redirect to the same URL that sets no new cookie is tried again, since some sites let the second request in. */
export function withoutLoop(url: string, { chain }: UrlRecord, observation: UrlObservation): UrlObservation {
  if (observation.kind !== 'redirect' || observation.to !== url) return observation;
  const hasNewCookie = withCookies(chain?.cookies, url, observation.setCookie) !== chain?.cookies;
  return hasNewCookie ? observation : { kind: 'failed', reason: 'a trap: it redirects to itself', retry: true };
}

/** Obeys the directives that come into force with time, though there is no news of the page. It updates the record. */
export function underDirectives(record: UrlRecord, seen: UrlObservation, now: number): UrlObservation {
  const isHeld = mayBeGate(record, seen) && now - (record.doubtedSince ?? now) < DOUBT_MS;
  const observation = isHeld ? DOUBTED_PAGE : seen;
  const isDoubted = seen.kind === 'unusable' && seen.noindex === true;
  record.doubtedSince = isDoubted || isHeld ? (record.doubtedSince ?? now) : undefined;
  if (isDoubted && record.outcome?.kind !== 'page') return { ...seen, reason: MARKED_NOINDEX.reason };
  if (record.outcome?.kind !== 'page' || observation.kind === 'page' || observation.kind === 'outdated') {
    return observation;
  }
  if (now - (record.doubtedSince ?? now) >= DOUBT_MS) return MARKED_NOINDEX;
  return (record.unavailableAfter ?? Infinity) <= now ? EXPIRED : observation;
}

/** Tells whether a stored page has lost its title and half of its text to something that asks the visitor to act or wait. */
function mayBeGate({ outcome, outline }: UrlRecord, seen: UrlObservation): boolean {
  if (seen.kind !== 'page' || outcome?.kind !== 'page' || !outline || outcome.group === seen.group) return false;
  const { title, length } = outlineOf(seen.page);
  return title !== outline.title && 2 * length < outline.length && isShapedAsGate(seen.resource, seen.page);
}

/** Whether the URL counts as skipped. Otherwise it has failed, keeps what it had, and is checked again within a day. */
export function isLeftOut({ outcome, emitted }: UrlRecord, observation: UrlObservation): boolean {
  if (outcome?.kind === 'page' || emitted === OUTDATED) return false;
  if (observation.kind === 'wall') return observation.wall === 'login' && outcome?.kind !== 'listing';
  return observation.kind === 'unusable';
}
