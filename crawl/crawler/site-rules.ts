import { MAX_ROBOTS_BYTES, parseRobots, type Robots, robotsVerdict } from '../read/mod.js';
import { AGENT } from '../fetch/mod.js';
import { hostOf, normaliseUrl } from '../url.js';
import { type Job, realmOf } from './job.js';
import { giveUpForNow, obeyCrawlDelay, passingFailure } from './politeness.js';
import type { CrawlerWorld } from './ports.js';
import { KEYS, type Records } from './records.js';
import { DAY_MS } from './refresh-policy.js';
import type { Requests } from './requests.js';
import { originOf } from './url-parts.js';

const MAX_REDIRECTS = 5;
const QUICK_ATTEMPTS = 3;
/** With the waits between them, these take about half a day. */
const MAX_ATTEMPTS = 10;
const MAX_SITEMAPS = 100;

export type RobotsAnswer =
  /** An empty body allows everything. */
  | { kind: 'body'; body: Uint8Array }
  | { kind: 'redirect'; to: string }
  | { kind: 'failed'; reason: string }
  | { kind: 'refused'; reason: string };

const NO_RULES: RobotsAnswer = { kind: 'body', body: new Uint8Array() };

interface RobotsRecord {
  at: number;
  /** Missing while the file cannot be reached. */
  robots?: Robots;
  failure?: string;
  attempts: number;
  /** The pass of each job that has been given the sitemaps. */
  offered: Record<string, number>;
}

export type Permission =
  | { kind: 'allowed' }
  | { kind: 'forbidden'; reason: string }
  | { kind: 'unreachable'; reason: string }
  /** robots.txt must be fetched first. */
  | { kind: 'unknown' };

/** The robots.txt of each origin, as RFC 9309 has it fetched and cached. */
export class SiteRules {
  constructor(
    private readonly records: Records,
    private readonly requests: Requests,
    private readonly world: CrawlerWorld,
  ) {}

  permission(job: Job, url: string): Permission {
    const record = this.current(job, url);
    if (record?.robots) {
      const verdict = robotsVerdict(record.robots, url);
      return verdict.allowed
        ? { kind: 'allowed' }
        : { kind: 'forbidden', reason: `robots.txt forbids it: ${verdict.rule}` };
    }
    if (record?.failure && record.attempts >= MAX_ATTEMPTS) return { kind: 'unreachable', reason: record.failure };
    return { kind: 'unknown' };
  }

  /** Fetches the robots.txt that governs `url`. Resolves with the address guard's reason if it refused the origin. */
  async learn(job: Job, url: string): Promise<string | undefined> {
    const host = hostOf(url);
    let answer = await this.ask(job, `${originOf(url)}/robots.txt`);
    if (answer?.kind === 'refused') return answer.reason;
    for (let hops = 0; answer?.kind === 'redirect'; hops++) {
      const to: string = answer.to;
      const here: boolean = job.private || hostOf(to) === host;
      if (hops === MAX_REDIRECTS) answer = NO_RULES;
      else answer = await (here ? this.ask(job, to) : this.world.peers.fetchRobots(job, to));
    }
    if (!answer) return undefined;

    const now = this.world.clock.now();
    const site = this.records.host(host);
    const record: RobotsRecord = { at: now, attempts: 0, offered: {} };
    if (answer.kind === 'body') {
      const robots = parseRobots(answer.body, AGENT);
      record.robots = { ...robots, sitemaps: robots.sitemaps.slice(0, MAX_SITEMAPS) };
      site.crawlDelayMs = robots.delayMs;
      obeyCrawlDelay(site, now);
    } else {
      record.failure = `robots.txt could not be fetched (${answer.reason})`;
      record.attempts = (this.current(job, url)?.attempts ?? 0) + 1;
      site.failure = record.failure;
      const times = record.attempts - QUICK_ATTEMPTS + 1;
      if (times > 0) giveUpForNow(site, now, record.failure, times);
    }
    this.records.saveHost(host, site);
    this.records.journal.set(keyOf(job, url), record);
    return undefined;
  }

  /** One hop of a robots.txt. Nothing comes back if the crawler is stopping. */
  async ask(job: Job, url: string): Promise<RobotsAnswer | undefined> {
    const answer = await this.requests.send(job, { url, maxBytes: MAX_ROBOTS_BYTES, truncate: true, anyType: true });
    if (answer.kind === 'interrupted') return undefined;
    if (answer.kind === 'refused') return answer;
    if (answer.kind !== 'response') return { kind: 'failed', reason: answer.reason };
    const failure = passingFailure(answer);
    if (failure !== undefined) return { kind: 'failed', reason: failure };
    const to = answer.location === undefined ? undefined : normaliseUrl(answer.location);
    return to === undefined ? { kind: 'body', body: answer.body } : { kind: 'redirect', to };
  }

  /** The sitemaps that the origin names, once for each pass of a job. */
  takeSitemaps(job: Job, url: string): string[] {
    const key = keyOf(job, url);
    const record = this.records.journal.get<RobotsRecord>(key);
    if (!record?.robots?.sitemaps.length || record.offered[job.id] === job.pass) return [];
    record.offered[job.id] = job.pass;
    this.records.journal.set(key, record);
    return record.robots.sitemaps.flatMap((sitemap) => normaliseUrl(sitemap, url) ?? []);
  }

  private current(job: Job, url: string): RobotsRecord | undefined {
    const record = this.records.journal.get<RobotsRecord>(keyOf(job, url));
    if (!record || this.world.clock.now() - record.at >= DAY_MS) return undefined;
    // Whoever crawls a site again may have just mended it.
    const superseded = (job.round > 1 || !record.robots) && record.at < (this.records.jobs.get(job.id)?.since ?? 0);
    return superseded ? undefined : record;
  }
}

function keyOf(job: Job, url: string): string {
  return KEYS.robots(realmOf(job), originOf(url));
}
