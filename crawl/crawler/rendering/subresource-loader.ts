import { LRUCache } from 'lru-cache';
import { isPublicAddress } from '../../fetch/address-guard.js';
import type { Subresource, SubresourceRequest } from '../../render/renderer.js';
import { domainOf, hostOf, originOf } from '../../url/url.js';
import type { Job } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import { transientFailure } from '../politeness/delays.js';
import { KeyedSemaphore } from '../politeness/keyed-semaphore.js';
import type { PoliteFetcher } from '../politeness/polite-fetcher.js';
import type { RobotsCache } from '../politeness/robots-cache.js';

const MAX_BYTES = 16 * 1024 * 1024;
const MAX_URL_LENGTH = 16 * 1024;
/** Scripts are cached, since each request costs a delay of politeness and a site's pages share most of them. */
const CACHE = { entries: 2000, bytes: 48 * 1024 * 1024, lifeMs: 3_600_000 };
/** A page does not wait longer than this for a host of another site. */
const LONGEST_FOREIGN_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 60_000;
/** Any page may have a browser send these anywhere. */
const PLAIN_HEADERS = ['accept', 'origin', 'cookie'];

/** A page that is being rendered, and what it could not have. */
export interface LoadingPage {
  job: Job;
  url: string;
  /** The page came from an internal address, or needed credentials. */
  private: boolean;
  /** The first request that failed or was refused, in words for `why`. Those to the page's own site come first. */
  missed?: { what: string; ownSite: boolean };
  /** The first request to the page's own site that a later attempt may get. The page is incomplete without it. */
  incomplete?: string;
}

type MissedLoad = { reason: string; transient?: boolean };

/** Answers the requests of rendered pages as the job's own: under the address guard, robots.txt and politeness. */
export class SubresourceLoader {
  /** Requests wait here and not in the fetcher, so that those of a closed page are never sent. */
  private readonly hosts = new KeyedSemaphore(1);
  private readonly scripts = new LRUCache<string, { at: number; script: Subresource }>({
    max: CACHE.entries,
    maxSize: CACHE.bytes,
    sizeCalculation: ({ script }, key) => key.length + script.body.length + JSON.stringify(script.headers).length,
  });

  constructor(
    private readonly requests: Pick<PoliteFetcher, 'send' | 'delayFor'>,
    private readonly robots: Pick<RobotsCache, 'permission' | 'download'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'fetcher' | 'policy'>,
  ) {}

  async load(page: LoadingPage, request: SubresourceRequest, signal: AbortSignal): Promise<Subresource | undefined> {
    const { origin, hostname, pathname, search } = new URL(request.url);
    const home = new URL(page.url);
    const ownSite = domainOf(hostname) === domainOf(home.hostname);
    // A password in the page's URL is for its origin alone, and a script cannot name one itself.
    const url = (origin === home.origin ? originOf(page.url) : origin) + pathname + search;
    const answer = await this.hosts.run(hostOf(url), () => this.obtain(page, { ...request, url }, ownSite, signal));
    if (signal.aborted) return undefined;
    const failure = 'reason' in answer ? answer.reason : answer.status >= 400 ? `status ${answer.status}` : undefined;
    if (failure !== undefined) {
      const what = `${(origin + pathname).slice(0, 200)} (${failure})`;
      if (!page.missed || (ownSite && !page.missed.ownSite)) page.missed = { what, ownSite };
      if (ownSite && 'reason' in answer && answer.transient) page.incomplete ??= what;
    }
    return 'reason' in answer ? undefined : answer;
  }

  private async obtain(
    page: LoadingPage,
    { url, kind, headers }: SubresourceRequest,
    ownSite: boolean,
    signal: AbortSignal,
  ): Promise<Subresource | MissedLoad> {
    const { job } = page;
    const { clock, fetcher, policy } = this.world;
    if (signal.aborted) return { reason: 'the page was closed' };
    if (url.length > MAX_URL_LENGTH) return { reason: 'its URL is too long' };
    const refusal = policy.refusal(job, hostOf(url));
    if (refusal !== undefined) return { reason: refusal, transient: true };
    const place = await fetcher.resolve(url);
    if (place.kind === 'failed') return { reason: place.reason, transient: true };
    // A private job may reach the operator's intranet, but not on behalf of a page from outside it.
    if (!place.shareable && !page.private) return { reason: 'its address is not public, or it needs credentials' };

    const key = `${job.id} ${job.round} ${headers.origin} ${url}`;
    const cached = kind === 'script' ? this.scripts.get(key) : undefined;
    if (cached && clock.now() - cached.at < CACHE.lifeMs) return cached.script;
    const obstacle = await this.obstacle(job, url, ownSite ? LONGEST_WAIT_MS : LONGEST_FOREIGN_WAIT_MS);
    if (obstacle !== undefined || signal.aborted) return obstacle ?? { reason: 'the page was closed' };

    // Internal services may trust a special header as proof that no foreign page is asking.
    const mayChoose = originOf(url) === originOf(page.url) || isPublicAddress(place.address);
    const sent = Object.entries(headers).filter(([name]) => mayChoose || PLAIN_HEADERS.includes(name));
    const request = { url, headers: Object.fromEntries(sent), anyType: true, maxBytes: MAX_BYTES };
    const answer = await this.requests.send(job, request);
    if (answer.kind === 'interrupted') return { reason: 'the crawler is stopping', transient: true };
    const failure = transientFailure(answer);
    if (failure !== undefined) return { reason: failure, transient: true };
    if (answer.kind !== 'response') return { reason: answer.reason };
    if (answer.private && !page.private) return { reason: 'its address is not public' };
    const { status, body } = answer;
    if (kind === 'script') {
      const { 'set-cookie': _, ...kept } = answer.headers;
      this.scripts.set(key, { at: clock.now(), script: { status, headers: kept, body } });
    }
    return { status, headers: answer.headers, body };
  }

  /** Tells what keeps the URL from being fetched now. It fetches robots.txt if that is not known yet. */
  private async obstacle(job: Job, url: string, longestWaitMs: number): Promise<MissedLoad | undefined> {
    const { robots, requests } = this;
    const mustWait = (): boolean => requests.delayFor(hostOf(url)) > longestWaitMs;
    if (robots.permission(job, url).kind === 'unknown' && !mustWait()) {
      const refused = await robots.download(job, url);
      if (refused !== undefined) return { reason: refused };
    }
    const permission = robots.permission(job, url);
    if (permission.kind === 'forbidden') return { reason: permission.reason };
    if (mustWait()) return { reason: 'its host must be left alone for a while', transient: true };
    return permission.kind === 'allowed' ? undefined : { reason: 'robots.txt could not be fetched', transient: true };
  }
}
