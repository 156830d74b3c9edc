import type { FetchOutcome } from '../fetch/fetcher.js';
import type { Page } from '../page.js';
import type { Reader, Reading, Resource } from '../read/reading.js';
import { hasCredentials, hostOf, normaliseUrl } from '../url.js';
import { groupOf } from './copies.js';
import type { OutLinks } from './links.js';
import { passingFailure } from './politeness.js';
import { pathOf } from './url-parts.js';

/** What one try at a URL has shown. */
export type Finding =
  | { kind: 'page'; page: Page; resource: Resource; group: string; links: OutLinks; canonical?: string; note?: string }
  | { kind: 'listing'; links: OutLinks; modified: Map<string, number>; note?: string }
  | { kind: 'redirect'; to: string; setCookie?: string }
  | { kind: 'unchanged' }
  /**
   * There is no page here, or none to index. One that this crawler emitted is removed. If the site itself has
   * `disowned` it, so is one that was imported or that a lost crawler emitted.
   */
  | { kind: 'gone'; reason: string; links?: OutLinks; disowned?: boolean }
  /** It gave nothing to index, and trying again would not help. One that was indexed stays. */
  | { kind: 'unusable'; reason: string }
  | { kind: 'failed'; reason: string; retry: boolean };

type PageReading = Extract<Reading, { kind: 'page' }>;

const FRONT_PAGE = /^\/(?:(?:index|default|home)(?:\.\w+)?\/?)?(?:\?.*)?$/i;

function linksOf(url: string, reading: PageReading): OutLinks {
  const links: OutLinks = new Map();
  if (!reading.nofollow) {
    for (const { url: to, endorsed } of reading.page.links) {
      if (endorsed) links.set(to, 'a');
      else if (!links.has(to)) links.set(to, 'n');
    }
    for (const frame of reading.frames) links.set(frame, 'a');
    for (const listing of reading.listings) links.set(listing, 's');
  }
  if (reading.canonical !== undefined && !links.has(reading.canonical)) links.set(reading.canonical, 'n');
  links.delete(url);
  if (!hasCredentials(url)) for (const to of links.keys()) if (hasCredentials(to)) links.delete(to);
  return links;
}

/** Only a host's own crawler can see that a canonical holds. One that names the front page is a template's slip. */
function credibleCanonical(url: string, canonical: string | undefined): string | undefined {
  if (canonical === undefined || canonical === url || hostOf(canonical) !== hostOf(url)) return undefined;
  return pathOf(canonical) === '/' && !FRONT_PAGE.test(pathOf(url)) ? undefined : canonical;
}

function fromPage(resource: Resource, reading: PageReading): Finding {
  const { url } = resource;
  const { page } = reading;
  const links = linksOf(url, reading);
  if (reading.noindex) return { kind: 'gone', reason: 'it is marked noindex', links, disowned: true };
  if (reading.needsScripts) return { kind: 'gone', reason: 'it has no text: the page needs scripts', links };
  if (page.text === '' && page.title === '' && page.images.length === 0) {
    return { kind: 'gone', reason: 'it has no text', links };
  }
  const canonical = credibleCanonical(url, reading.canonical);
  return { kind: 'page', page, resource, group: groupOf(resource), links, canonical, note: reading.cut };
}

function fromListing(url: string, reading: Extract<Reading, { kind: 'listing' }>, now: number): Finding {
  const links: OutLinks = new Map();
  const modified = new Map<string, number>();
  for (const entry of reading.entries) {
    if (entry.url === url || hasCredentials(entry.url)) continue;
    links.set(entry.url, entry.listing ? 's' : 'n');
    // Some sites date every entry at the moment of asking, or later.
    if (entry.modified !== undefined && entry.modified < now - 60_000) modified.set(entry.url, entry.modified);
  }
  return { kind: 'listing', links, modified, note: reading.cut };
}

export async function findingOf(
  request: Pick<Resource, 'url' | 'listing' | 'selectors'>,
  answer: Exclude<FetchOutcome, { kind: 'refused' }>,
  read: Reader,
  now: number,
): Promise<Finding> {
  if (answer.kind === 'skipped') return { kind: 'unusable', reason: answer.reason };
  if (answer.kind === 'failed') return { kind: 'failed', reason: answer.reason, retry: true };
  const { status, headers, body, location } = answer;
  const failure = passingFailure(answer);
  if (failure !== undefined) return { kind: 'failed', reason: failure, retry: true };
  if (status === 304) return { kind: 'unchanged' };
  if (status === 404 || status === 410) return { kind: 'gone', reason: `status ${status}`, disowned: true };
  if (location !== undefined) {
    const to = normaliseUrl(location);
    if (to === undefined || (hasCredentials(to) && !hasCredentials(request.url))) {
      return { kind: 'unusable', reason: 'it redirects to an address that is not crawled' };
    }
    return { kind: 'redirect', to, setCookie: headers['set-cookie'] };
  }
  if (status !== 200 && status !== 203) return { kind: 'unusable', reason: `status ${status}` };

  const resource = { ...request, headers, body };
  const reading = await read(resource);
  switch (reading.kind) {
    case 'page':
      return fromPage(resource, reading);
    case 'listing':
      return fromListing(request.url, reading, now);
    case 'redirect':
      return { kind: 'redirect', to: reading.to, setCookie: headers['set-cookie'] };
    case 'unreadable':
      return { kind: 'unusable', reason: reading.reason };
  }
}
