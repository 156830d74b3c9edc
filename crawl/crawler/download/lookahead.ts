import { hostOf } from '../../url/url.js';
import { type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { PoliteFetcher, RequestOutcome } from '../politeness/polite-fetcher.js';
import type { RobotsCache } from '../politeness/robots-cache.js';
import { exclusion } from '../scope/scope.js';
import { cookiesFor, withCookies } from './cookies.js';
import { interpretResponse, type UrlObservation } from './observation.js';

const MAX_HOPS = 5;
/** The host's visit waits for a look ahead, so none is taken if the host asks for a longer delay. */
const LONGEST_WAIT_MS = 60_000;
const ANSWER_LIFE_MS = 60_000;
const MAX_ANSWERS = 32;
const MAX_KEPT_BYTES = 1024 * 1024;

/** Where a chain of redirects ends. There is no observation if that URL may not be asked for here and now. */
export interface Landing {
  url: string;
  observation?: UrlObservation;
  /** The URL was not asked for only because its host must wait, or because the crawler is stopping. */
  isPutOff?: boolean;
}

/** Fetches URLs of a host out of turn, and records nothing. An answer is kept for its URL's own turn, if that comes soon. */
export class Lookahead {
  private readonly answers = new Map<string, { at: number; answer: RequestOutcome }>();

  constructor(
    private readonly requests: Pick<PoliteFetcher, 'send' | 'delayFor'>,
    private readonly robots: Pick<RobotsCache, 'permission' | 'download'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'read'>,
  ) {}

  /** Returns the answer that a look ahead got for the URL, once. */
  take(job: Job, url: string, cookie: string): RequestOutcome | undefined {
    const answer = this.kept(keyOf(job, url, cookie));
    this.answers.delete(keyOf(job, url, cookie));
    return answer;
  }

  /** Follows redirects from `start` as long as they stay on `host`, since other hosts have crawlers of their own. */
  async follow(job: Job, host: string, start: string, jar?: string): Promise<Landing> {
    let url = start;
    for (let hops = 0; hops <= MAX_HOPS; hops++) {
      if (hostOf(url) !== host || isExcluded(job, url)) return { url };
      if (this.requests.delayFor(host) > LONGEST_WAIT_MS) return { url, isPutOff: true };
      if (this.robots.permission(job, url).kind === 'unknown') await this.robots.download(job, url);
      if (this.robots.permission(job, url).kind !== 'allowed') return { url };
      const answer = await this.ask(job, url, cookiesFor(jar, url));
      if (answer.kind === 'interrupted' || answer.kind === 'refused') {
        return { url, isPutOff: answer.kind === 'interrupted' };
      }
      const { read, clock } = this.world;
      const observation = await interpretResponse({ url, selectors: job.selectors }, answer, read, clock.now());
      if (observation.kind !== 'redirect') return { url, observation };
      jar = withCookies(jar, url, observation.setCookie);
      url = observation.to;
    }
    return { url, observation: { kind: 'failed', reason: 'its redirects never end', retry: false } };
  }

  private async ask(job: Job, url: string, cookie: string): Promise<RequestOutcome> {
    const key = keyOf(job, url, cookie);
    const kept = this.kept(key);
    if (kept) return kept;
    const answer = await this.requests.send(job, { url, headers: cookie === '' ? {} : { cookie } });
    if (answer.kind === 'response' && answer.body.length <= MAX_KEPT_BYTES) {
      this.answers.set(key, { at: this.world.clock.now(), answer });
      if (this.answers.size > MAX_ANSWERS) this.answers.delete(this.answers.keys().next().value!);
    }
    return answer;
  }

  private kept(key: string): RequestOutcome | undefined {
    const kept = this.answers.get(key);
    return kept && this.world.clock.now() - kept.at < ANSWER_LIFE_MS ? kept.answer : undefined;
  }
}

function keyOf(job: Job, url: string, cookie: string): string {
  return `${keyspaceOf(job)}${job.id} ${job.round} ${url} ${cookie}`;
}

/** A wall often lies outside a job's folder, so only the patterns to exclude hold. */
function isExcluded(job: Job, url: string): boolean {
  const anywhere: Job = { ...job, scope: 'web', include: [] };
  return exclusion(anywhere, { url, depth: 0, drift: 0, hops: 0, passed: 0 }) !== undefined;
}
