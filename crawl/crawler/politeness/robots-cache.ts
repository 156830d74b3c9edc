import { AGENT } from '../../read/directives.js';
import { MAX_ROBOTS_BYTES, parseRobots, type Robots, robotsVerdict } from '../../read/robots.js';
import { hostOf, normaliseUrl, originOf } from '../../url/url.js';
import { type Job, keyspaceOf, PRIVATE, PUBLIC } from '../model/job.js';
import type { CrawlerWorld, CrawlPeers, RobotsAnswer } from '../model/ports.js';
import { type SkipKind, skipKindOf } from '../model/skip-reasons.js';
import { type CrawlRecords, DAY_MS, KEYS } from '../state/records.js';
import { BACKING_OFF, endBackOff, obeyCrawlDelay, startLongBackOff, transientFailure } from './delays.js';
import type { PoliteFetcher } from './polite-fetcher.js';

const MAX_REDIRECTS = 5;
const QUICK_ATTEMPTS = 3;
/** With the waits between them, these take about half a day. */
const MAX_ATTEMPTS = 10;
const MAX_SITEMAPS = 100;

const WRONG_SCHEME_FAULTS: SkipKind[] = ['handshake', 'certificate', 'cut-off', 'closed-port', 'no-answer'];

const NO_RULES: RobotsAnswer = { kind: 'body', body: new Uint8Array() };

interface RobotsRecord {
  at: number;
  /** The rules are missing while the file cannot be fetched. */
  robots?: Robots;
  failure?: string;
  attempts: number;
  /** Maps each job to the last pass in which it was given the sitemaps. */
  offered: Record<string, number>;
}

/** `unknown` means that robots.txt must be fetched first. */
export type RobotsPermission = { kind: 'allowed' | 'unknown' } | { kind: 'forbidden' | 'unreachable'; reason: string };

/**
 * Fetches and caches the robots.txt of each origin, as RFC 9309 prescribes.
 *
 * A file is kept for a day. A 4xx allows everything. A 5xx, 429, 408 or no answer forbids everything until it passes,
 * and the queued URLs fail when the attempts run out, or at once if the host answers by its other scheme. A redirect to
 * another host is fetched by that host's crawler.
 */
export class RobotsCache {
  constructor(
    private readonly records: CrawlRecords,
    private readonly requests: Pick<PoliteFetcher, 'send'>,
    private readonly world: Pick<CrawlerWorld, 'clock'> & { peers: Pick<CrawlPeers, 'fetchRobots'> },
  ) {}

  permission(job: Job, url: string): RobotsPermission {
    const record = this.current(job, url);
    if (record?.robots) {
      const { allowed, rule } = robotsVerdict(record.robots, url);
      return allowed ? { kind: 'allowed' } : { kind: 'forbidden', reason: `robots.txt forbids it: ${rule}` };
    }
    if (record?.failure && (record.attempts >= MAX_ATTEMPTS || this.isWrongScheme(url, record))) {
      return { kind: 'unreachable', reason: record.failure };
    }
    return { kind: 'unknown' };
  }

  /** Ends a back-off that the host's other scheme has caused, so that a scheme which is yet untried gets one try. */
  admitOtherScheme(job: Job, url: string): void {
    const host = hostOf(url);
    const { failure, reason } = this.records.host(host);
    if (failure === undefined || reason !== BACKING_OFF || this.current(job, url)) return;
    const isOthers = this.ofOtherScheme(url).some((other) => other.failure === failure);
    if (isOthers && WRONG_SCHEME_FAULTS.includes(skipKindOf(failure)))
      endBackOff(this.records.updateHost(host), this.world.clock.now());
  }

  /** Fetches the robots.txt that governs `url`. Resolves with the address guard's reason if it refused the origin. */
  async download(job: Job, url: string): Promise<string | undefined> {
    const host = hostOf(url);
    let answer = await this.fetchOnce(job, `${originOf(url)}/robots.txt`);
    if (answer?.kind === 'refused') return answer.reason;
    for (let hops = 0; answer?.kind === 'redirect'; hops++) {
      const to: string = answer.to;
      const here: boolean = job.private || hostOf(to) === host;
      if (hops === MAX_REDIRECTS) answer = NO_RULES;
      else answer = await (here ? this.fetchOnce(job, to) : this.world.peers.fetchRobots(job, to));
    }
    if (!answer) return undefined;

    const now = this.world.clock.now();
    const hostState = this.records.updateHost(host);
    const record: RobotsRecord = { at: now, attempts: 0, offered: {} };
    if (answer.kind === 'body') {
      const robots = parseRobots(answer.body, AGENT);
      record.robots = { ...robots, sitemaps: robots.sitemaps.slice(0, MAX_SITEMAPS) };
      hostState.crawlDelayMs = robots.delayMs;
      obeyCrawlDelay(hostState, now);
    } else {
      record.failure = `robots.txt could not be fetched (${answer.reason})`;
      record.attempts = (this.current(job, url)?.attempts ?? 0) + 1;
      hostState.failure = record.failure;
      // An attempt that ran out of time was slow, so it is not repeated quickly.
      const times = record.attempts + 1 - (skipKindOf(record.failure) === 'no-answer' ? 1 : QUICK_ATTEMPTS);
      if (this.isWrongScheme(url, record)) endBackOff(hostState, now);
      else if (times > 0) startLongBackOff(hostState, now, record.failure, times);
    }
    this.records.store.set(keyOf(job, url), record);
    return undefined;
  }

  /** Makes one request for a robots.txt, and follows no redirect. Resolves with undefined if the crawler stops. */
  async fetchOnce(job: Job, url: string): Promise<RobotsAnswer | undefined> {
    const answer = await this.requests.send(job, { url, maxBytes: MAX_ROBOTS_BYTES, truncate: true, anyType: true });
    if (answer.kind === 'interrupted') return undefined;
    if (answer.kind === 'refused') return answer;
    if (answer.kind !== 'response') return { kind: 'failed', reason: answer.reason };
    const failure = transientFailure(answer);
    if (failure !== undefined) return { kind: 'failed', reason: failure };
    const to = answer.location === undefined ? undefined : normaliseUrl(answer.location);
    return to === undefined ? { kind: 'body', body: answer.body } : { kind: 'redirect', to };
  }

  /** Returns the sitemaps that the origin's robots.txt names, but only once for each pass of a job. */
  takeSitemaps(job: Job, url: string): string[] {
    const key = keyOf(job, url);
    const record = this.records.store.get<RobotsRecord>(key);
    if (!record?.robots?.sitemaps.length || record.offered[job.id] === job.pass) return [];
    record.offered[job.id] = job.pass;
    this.records.store.set(key, record);
    return record.robots.sitemaps.flatMap((sitemap) => normaliseUrl(sitemap, url) ?? []);
  }

  /** Whether the host answers by its other scheme alone. The failure of this one must then not hold the host up. */
  private isWrongScheme(url: string, { failure = '', at, attempts }: RobotsRecord): boolean {
    if (!WRONG_SCHEME_FAULTS.includes(skipKindOf(failure))) return false;
    // An answer from before the failure counts only after the quick attempts, since the server may be restarting.
    return this.ofOtherScheme(url).some(
      (other) => other.robots && (other.at >= at || (attempts >= QUICK_ATTEMPTS && at - other.at < DAY_MS)),
    );
  }

  private ofOtherScheme(url: string): RobotsRecord[] {
    const origin = `${url.startsWith('https:') ? 'http' : 'https'}://${hostOf(url)}`;
    return [PUBLIC, PRIVATE].flatMap(
      (keyspace) => this.records.store.get<RobotsRecord>(KEYS.robots(keyspace, origin)) ?? [],
    );
  }

  private current(job: Job, url: string): RobotsRecord | undefined {
    const record = this.records.store.get<RobotsRecord>(keyOf(job, url));
    if (!record || this.world.clock.now() - record.at >= DAY_MS) return undefined;
    // An operator who crawls a site again may have just corrected its robots.txt, or given the password for it.
    const mayDiffer = job.round > 1 || !record.robots || job.credentials !== undefined;
    const { began = 0, since = 0 } = this.records.jobs.get(job.id) ?? {};
    const superseded = mayDiffer && record.at < (record.robots && !job.credentials ? since : Math.max(began, since));
    return superseded ? undefined : record;
  }
}

function keyOf(job: Job, url: string): string {
  return KEYS.robots(keyspaceOf(job), originOf(url));
}
