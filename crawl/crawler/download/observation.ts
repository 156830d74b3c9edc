import { hash } from 'node:crypto';
import type { FetchOutcome } from '../../fetch/fetcher.js';
import { directivesOf } from '../../read/directives.js';
import { mediaTypeOf } from '../../read/media-type.js';
import type { Page } from '../../read/page.js';
import type { FetchedResource, ReadExtras, ReadResult, ResourceReader } from '../../read/resource.js';
import { wallInHeaders, type WallKind, wallReason } from '../../read/wall-kinds.js';
import { hasCredentials, hostOf, normaliseUrl, pathOf } from '../../url/url.js';
import { contentHashOf } from '../duplicates/deduplicator.js';
import type { OutLinks } from '../frontier/link-store.js';
import { transientFailure } from '../politeness/delays.js';
import type { UrlOutcome, UrlRecord } from '../state/url-record.js';
import type { FetchedContent } from '../traps/trap-detector.js';

/** What one attempt to fetch and read a URL has shown: a page, proof that it is gone, or no news of it. */
export type UrlObservation =
  | ({
      page: Page;
      resource: FetchedResource;
      links: OutLinks;
      unavailableAfter?: number;
      extras?: ReadExtras;
    } & Extract<UrlOutcome, { kind: 'page' }>)
  | { kind: 'listing'; links: OutLinks; modified: Map<string, number>; note?: string }
  /** `overPage` means that the index has a page at the URL, whether or not this crawler has a record of it. */
  | { kind: 'redirect'; to: string; setCookie?: string; temporary?: boolean; overPage?: boolean }
  | { kind: 'unchanged' }
  /** The body is unchanged, but the headers that say how to read it are not, so it must be fetched whole. */
  | { kind: 'outdated' }
  /**
   * There is no page to index, so a page that this crawler emitted is removed. `confirmed` means that the site itself
   * says so. A page that was imported, or that another crawler emitted, is then removed too. `page` is what was
   * served with a directive against indexing it, and `isDoubtful` means that it has the shape of a challenge.
   * `unkept` means that the page could be indexed, and that its job does not want it.
   */
  | {
      kind: 'gone';
      reason: string;
      links?: OutLinks;
      confirmed?: boolean;
      page?: Page;
      expired?: boolean;
      isDoubtful?: boolean;
      unkept?: boolean;
      extras?: ReadExtras;
    }
  /** The response has nothing to index, and a retry would not help. A page that was indexed before stays. */
  | { kind: 'unusable'; reason: string; links?: OutLinks; needsScripts?: boolean; noindex?: boolean }
  /** The site shows something else in place of the page, so a page that was indexed before stays. */
  | { kind: 'wall'; wall: WallKind; reason: string; links?: OutLinks; retry?: boolean }
  | { kind: 'failed'; reason: string; retry: boolean };

type PageResult = Extract<ReadResult, { kind: 'page' }>;

const PAGE_STATUSES = new Set([200, 203]);
const PERMANENT_REDIRECTS = new Set([301, 308]);
export const MARKED_NOINDEX = { kind: 'gone', reason: 'it is marked noindex', confirmed: true } as const;
export const EXPIRED = {
  kind: 'gone',
  reason: 'it is marked unavailable_after a date that has passed',
  expired: true,
} as const;
const MAX_CHALLENGE_LENGTH = 320;
const MAX_GATE_LINKS = 5;
const FRONT_PAGE = /^\/(?:(?:index|default|home)(?:\.\w+)?\/?)?(?:\?.*)?$/i;

function linksOf(url: string, parsed: PageResult): OutLinks {
  const links: OutLinks = new Map();
  if (!parsed.nofollow) {
    for (const { url: to, endorsed } of parsed.page.links) {
      if (endorsed) links.set(to, 'a');
      else if (!links.has(to)) links.set(to, 'n');
    }
    for (const frame of parsed.frames) links.set(frame, 'a');
    for (const listing of parsed.listings) links.set(listing, 's');
  }
  if (parsed.canonical !== undefined && !links.has(parsed.canonical)) links.set(parsed.canonical, 'n');
  links.delete(url);
  if (!hasCredentials(url)) for (const to of links.keys()) if (hasCredentials(to)) links.delete(to);
  return links;
}

/** Only a canonical URL on the same host can be verified. One that names the front page is a template's mistake. */
function verifiableCanonical(url: string, canonical: string | undefined): string | undefined {
  if (canonical === undefined || canonical === url || hostOf(canonical) !== hostOf(url)) return undefined;
  return pathOf(canonical) === '/' && !FRONT_PAGE.test(pathOf(url)) ? undefined : canonical;
}

/** In any language, a challenge has a few words, a script, and its noindex in a tag. */
function isShapedAsChallenge({ headers, body }: FetchedResource, { text }: Page): boolean {
  if (text.length > MAX_CHALLENGE_LENGTH || directivesOf(headers['x-robots-tag'], []).noindex) return false;
  return /<script/i.test(Buffer.from(body).toString('latin1'));
}

/** A challenge, a queue or a sign-in step has a few words, no menu, and a script, a form or a refresh that leads on. */
export function isShapedAsGate({ body }: FetchedResource, { type, text, links }: Page): boolean {
  if (type !== 'html' || text.length > MAX_CHALLENGE_LENGTH || links.length > MAX_GATE_LINKS) return false;
  return /<script|<form|http-equiv=["']?refresh/i.test(Buffer.from(body).toString('latin1'));
}

function fromPage(resource: FetchedResource, parsed: PageResult, now: number): UrlObservation {
  const { url } = resource;
  const { page, needsScripts, noindex, unavailableAfter, extras } = parsed;
  const links = linksOf(url, parsed);
  // A challenge may be no more than a script and a noindex tag, so there that tag is no proof, and no script is run.
  if (needsScripts && !directivesOf(resource.headers['x-robots-tag'], []).noindex) {
    return {
      kind: 'unusable',
      reason: 'it has no text: the page needs scripts',
      links,
      needsScripts: !noindex,
      noindex,
    };
  }
  if (noindex) return { ...MARKED_NOINDEX, links, page, extras, isDoubtful: isShapedAsChallenge(resource, page) };
  if (unavailableAfter !== undefined && unavailableAfter <= now) return { ...EXPIRED, confirmed: true, links };
  if (page.text === '' && page.title === '' && page.images.length === 0) {
    return { kind: 'unusable', reason: 'it has no text', links };
  }
  const canonical = verifiableCanonical(url, parsed.canonical);
  return {
    kind: 'page',
    page,
    resource,
    group: contentHashOf(resource),
    links,
    canonical,
    note: parsed.cut,
    unavailableAfter,
    extras,
  };
}

function fromListing(url: string, parsed: Extract<ReadResult, { kind: 'listing' }>, now: number): UrlObservation {
  const links: OutLinks = new Map();
  const modified = new Map<string, number>();
  for (const entry of parsed.entries) {
    if (entry.url === url || hasCredentials(entry.url)) continue;
    links.set(entry.url, entry.listing ? 's' : 'n');
    // Some sites date every entry with the time of the request, or later, which says nothing about changes.
    if (entry.modified !== undefined && entry.modified < now - 60_000) modified.set(entry.url, entry.modified);
  }
  return { kind: 'listing', links, modified, note: parsed.cut };
}

/** Returns the page that was served, whether or not it may be indexed. */
export function pageIn(observation: UrlObservation): Page | undefined {
  return observation.kind === 'page' || observation.kind === 'gone' ? observation.page : undefined;
}

export function outlineOf({ title, text }: Page): NonNullable<UrlRecord['outline']> {
  return { title: hash('sha256', title, 'base64url').slice(0, 6), length: text.length };
}

/** Finds the wall that a response's headers announce, or that its body shows in spite of a status other than 200. */
async function wallBesideStatus(
  url: string,
  { status, headers, body, errorBody = body }: Extract<FetchOutcome, { kind: 'response' }>,
  read: ResourceReader,
): Promise<WallKind | undefined> {
  const announced = wallInHeaders(headers);
  if (announced !== undefined || PAGE_STATUSES.has(status) || errorBody.length === 0) return announced;
  // A body of another type is the error of an API, or would be costly to read.
  if (!/^(?:$|text\/(?:html|plain)|application\/xhtml)/.test(mediaTypeOf(headers))) return undefined;
  const parsed = await read({ url, status, headers: { 'content-type': 'text/html', ...headers }, body: errorBody });
  return parsed.kind === 'wall' ? parsed.wall : undefined;
}

/** Returns what an observation tells about URLs of its kind. An error tells nothing. */
export function contentOf(observation: UrlObservation): FetchedContent | undefined {
  if (observation.kind === 'page') return { kind: 'page', page: observation.page, links: observation.links.keys() };
  if (observation.kind === 'gone' && observation.unkept && observation.page) {
    return { kind: 'page', page: observation.page, links: observation.links?.keys() ?? [] };
  }
  if (observation.kind === 'redirect') return { kind: 'redirect', to: observation.to };
  // A challenge or a notice passes, and stands in front of real pages.
  if (observation.kind === 'wall') return observation.wall === 'login' ? { kind: 'wall' } : undefined;
  const isNoindex = observation.kind === 'gone' && observation.confirmed && observation.links;
  return isNoindex ? { kind: 'links', links: observation.links?.keys() ?? [] } : undefined;
}

/** Returns a short hash of a response's X-Robots-Tag header, if it has one. */
export function robotsTagOf(headers: Record<string, string>): string | undefined {
  const tag = headers['x-robots-tag'];
  return tag ? hash('sha256', tag, 'base64url').slice(0, 11) : undefined;
}

/**
 * Interprets a 304 for a stored page. Its headers replace the stored ones, and those that it lacks stay as they were. A
 * new `noindex` removes the page, and any other new X-Robots-Tag has it fetched whole.
 */
export function interpretNotModified(
  headers: Record<string, string>,
  stored: { robotsTag?: string; links: () => OutLinks },
): UrlObservation {
  const { noindex, nofollow } = directivesOf(headers['x-robots-tag'], []);
  if (noindex) return { ...MARKED_NOINDEX, links: nofollow ? undefined : stored.links() };
  const tag = robotsTagOf(headers);
  return { kind: tag === undefined || tag === stored.robotsTag ? 'unchanged' : 'outdated' };
}

export async function interpretResponse(
  request: Pick<FetchedResource, 'url' | 'linkBase' | 'listing' | 'selectors' | 'extras'>,
  answer: Exclude<FetchOutcome, { kind: 'refused' }>,
  read: ResourceReader,
  now: number,
): Promise<UrlObservation> {
  if (answer.kind === 'skipped') return { kind: 'unusable', reason: answer.reason };
  if (answer.kind === 'failed') return { kind: 'failed', reason: answer.reason, retry: true };
  const { status, headers, body, location } = answer;
  const failure = transientFailure(answer);
  const wall = await wallBesideStatus(request.url, answer, read);
  if (wall !== undefined) return { kind: 'wall', wall, reason: wallReason(wall, status), retry: failure !== undefined };
  if (failure !== undefined) return { kind: 'failed', reason: failure, retry: true };
  if (status === 304) return { kind: 'unchanged' };
  if (status === 404 || status === 410) return { kind: 'gone', reason: `status ${status}`, confirmed: true };
  if (location !== undefined) {
    const to = normaliseUrl(location);
    if (to === undefined || (hasCredentials(to) && !hasCredentials(request.url))) {
      return { kind: 'unusable', reason: 'it redirects to an address that is not crawled' };
    }
    return { kind: 'redirect', to, setCookie: headers['set-cookie'], temporary: !PERMANENT_REDIRECTS.has(status) };
  }
  if (!PAGE_STATUSES.has(status)) return { kind: 'unusable', reason: `status ${status}` };

  const resource = { ...request, headers, body, fetchedAt: now };
  const parsed = await read(resource);
  switch (parsed.kind) {
    case 'page':
      return fromPage(resource, parsed, now);
    case 'listing':
      return fromListing(request.url, parsed, now);
    case 'redirect':
      return { kind: 'redirect', to: parsed.to, setCookie: headers['set-cookie'] };
    case 'wall': {
      const links: OutLinks = new Map(parsed.links.filter((to) => to !== request.url).map((to) => [to, 'n']));
      return { kind: 'wall', wall: parsed.wall, reason: wallReason(parsed.wall), links };
    }
    case 'unreadable':
      if (directivesOf(headers['x-robots-tag'], []).noindex) return MARKED_NOINDEX;
      return { kind: 'unusable', reason: parsed.reason };
  }
}
