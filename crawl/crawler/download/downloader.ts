import { hash } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { formatOf } from '../../read/formats.js';
import { hostOf } from '../../url/url.js';
import type { Soft404Detector } from '../duplicates/soft-404.js';
import type { LinkStore, OutLinks } from '../frontier/link-store.js';
import { isGuided, type Job, keyspaceOf } from '../model/job.js';
import { type CrawlerWorld, pause } from '../model/ports.js';
import type { PoliteFetcher } from '../politeness/polite-fetcher.js';
import type { RobotsCache } from '../politeness/robots-cache.js';
import { isOfOlderExtractor } from '../refresh/changes.js';
import type { CrawlRecords } from '../state/records.js';
import type { UrlClaim, UrlRecord } from '../state/url-record.js';
import { cookiesFor } from './cookies.js';
import type { Guidance } from './guidance.js';
import { interpretNotModified, interpretResponse, robotsTagOf, type UrlObservation } from './observation.js';
import type { OutcomeRecorder } from './outcome-recorder.js';
import type { PageRenderer } from './page-renderer.js';
import type { WallGuard } from './wall-guard.js';

/** A host that must wait longer than this ends its visit, so that another host can have one. */
const LONGEST_PAUSE_MS = 10_000;
/** A sitemap or feed counts as long from this size. The byte limit is low because the body may be gzipped. */
const LONG_LISTING = { entries: 2000, bytes: 64 * 1024 };

type QueuedUrl = { job: Job; url: string; record: UrlRecord; claim: UrlClaim };
type Reservation = (fetch: () => Promise<void>) => Promise<void>;

/** Fetches and reads a URL once robots.txt and politeness allow it, and has the outcome recorded. */
export class Downloader {
  /** Long listings are read one at a time, as their entries take many times the memory of their bytes. */
  private readonly longListings = new Mutex();

  constructor(
    private readonly records: CrawlRecords,
    private readonly requests: Pick<PoliteFetcher, 'send' | 'delayFor'>,
    private readonly robots: Pick<RobotsCache, 'permission' | 'download' | 'admitOtherScheme'>,
    private readonly soft404s: Soft404Detector,
    private readonly walls: WallGuard,
    private readonly links: Pick<LinkStore, 'followListing' | 'stored'>,
    private readonly recorder: Pick<OutcomeRecorder, 'record' | 'complete' | 'decline'>,
    private readonly renderer: PageRenderer,
    private readonly guidance: Pick<Guidance, 'review'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'read'>,
    private readonly stopping: AbortSignal,
  ) {}

  /** Waits, or makes one request: for robots.txt, for the soft-404 probe, or at last for the URL through `reserve`. */
  async step(queued: QueuedUrl, signal: AbortSignal, reserve: Reservation): Promise<'long-wait' | void> {
    const { job, url, record, claim } = queued;
    const { recorder, robots, soft404s } = this;
    const permission = robots.permission(job, url);
    if (permission.kind === 'forbidden') return recorder.record(job, url, { kind: 'gone', reason: permission.reason });
    if (permission.kind === 'unreachable') {
      return recorder.record(job, url, { kind: 'failed', reason: permission.reason, retry: false });
    }
    if (claim.seed) robots.admitOtherScheme(job, url);
    const wait = this.requests.delayFor(hostOf(url));
    if (wait > LONGEST_PAUSE_MS) return 'long-wait';
    if (wait > 0) return pause(this.world.clock, Math.ceil(wait), signal);
    if (permission.kind === 'unknown') {
      const refused = await robots.download(job, url);
      return refused === undefined ? undefined : recorder.decline(job, url, refused);
    }
    if (!claim.seed && !record.listing && soft404s.needsProbe(job, url)) {
      return soft404s.probe(job, url, { signal, render: (...probe) => this.renderer.probe(job, ...probe, signal) });
    }
    return reserve(() => this.fetch(queued, signal));
  }

  /** Whether the URL's host is failing, and the next request for the URL is for robots.txt. */
  mustRecheckHost(job: Job, url: string): boolean {
    return this.records.host(hostOf(url)).failure !== undefined && this.robots.permission(job, url).kind === 'unknown';
  }

  /** Completes a URL from its recorded outcome, without a request. */
  async reuse(job: Job, url: string): Promise<void> {
    await this.followStoredListing(job, url);
    this.recorder.complete(this.records.job(job.id) ?? job, url);
  }

  private async fetch({ job, url, record, claim }: QueuedUrl, signal: AbortSignal): Promise<void> {
    const { recorder, world } = this;
    const { selectors } = job;
    const selection = selectors && hash('sha256', JSON.stringify(selectors), 'base64url').slice(0, 11);
    const headers: Record<string, string> = {};
    const kind = record.outcome?.kind;
    const needsBody = isGuided(job) && claim.counted !== job.round;
    if (
      !needsBody &&
      (kind === 'page' || kind === 'listing') &&
      record.selection === selection &&
      !isOfOlderExtractor(record)
    ) {
      if (record.etag !== undefined) headers['if-none-match'] = record.etag;
      if (record.lastModified !== undefined) headers['if-modified-since'] = record.lastModified;
    }
    const cookie = cookiesFor(record.chain?.cookies, url);
    if (cookie !== '') headers.cookie = cookie;

    const early = this.walls.lookahead.take(job, url, cookie);
    const answer = early ?? (await this.requests.send(job, { url, headers, anyType: record.listing }));
    if (answer.kind === 'interrupted') return;
    if (answer.kind === 'refused') return recorder.decline(job, url, answer.reason);
    const response = answer.kind === 'response' ? answer : undefined;

    const process = async (): Promise<void> => {
      if (this.stopping.aborted) return;
      const extras = { linkContexts: job.topic !== undefined, forms: job.formBudget !== undefined };
      const request = { url, listing: record.listing, selectors, ...(isGuided(job) && { extras }) };
      let observation: UrlObservation = await interpretResponse(request, answer, world.read, world.clock.now());
      if (response?.status === 304 && kind === 'page') {
        const links = (): OutLinks => this.links.stored(keyspaceOf(job), url);
        observation = interpretNotModified(response.headers, { robotsTag: record.robotsTag, links });
      }
      const shell = observation.kind === 'unusable' && observation.needsScripts ? observation : undefined;
      if (shell && response) {
        const rendered = await this.renderer.observe(job, { request, response, record }, shell, signal);
        if (rendered && signal.aborted) return;
        observation = rendered ?? observation;
      }
      observation = await this.walls.review(job, url, observation);
      // A review that was cut short may have missed a wall.
      if (this.stopping.aborted) return;
      if (observation.kind === 'page' && !claim.seed && this.soft404s.matches(job, observation.page)) {
        observation = { kind: 'gone', reason: 'a soft 404: a page that cannot exist gives the same answer' };
      }
      if (observation.kind === 'listing')
        await this.links.followListing(job, url, observation.links, observation.modified);
      else if (observation.kind === 'unchanged' || observation.kind === 'failed' || observation.kind === 'wall')
        await this.followStoredListing(job, url);
      // An app's file stays the same while what it shows changes, so its validators are of no use.
      const { etag, 'last-modified': lastModified } = (shell ? undefined : response?.headers) ?? {};
      const robotsTag = response && robotsTagOf(response.headers);
      const latest = this.records.job(job.id) ?? job;
      const { recorded, followed } = this.guidance.review(latest, url, observation);
      recorder.record(latest, url, recorded, { etag, lastModified, selection, robotsTag }, followed);
    };
    const isLong = response !== undefined && response.body.length >= LONG_LISTING.bytes;
    const isLongListing = isLong && (record.listing || formatOf(url, response.headers) === 'listing');
    return isLongListing ? this.longListings.runExclusive(process) : process();
  }

  /** Follows the entries that a sitemap or feed had when it was last read. */
  private async followStoredListing(job: Job, url: string): Promise<void> {
    const { outcome } = this.records.url(keyspaceOf(job), url);
    if (outcome?.kind !== 'listing') return;
    const follow = (): Promise<void> => this.links.followListing(job, url, this.links.stored(keyspaceOf(job), url));
    await (outcome.entries > LONG_LISTING.entries ? this.longListings.runExclusive(follow) : follow());
  }
}
