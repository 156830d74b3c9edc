import type { FetchOutcome } from '../../fetch/fetcher.js';
import { hostOf } from '../../url/url.js';
import type { Job } from '../model/job.js';
import type { CrawlerWorld, RobotsAnswer } from '../model/ports.js';
import type { CrawlRecords } from '../state/records.js';
import type { PoliteFetcher } from './polite-fetcher.js';
import { RobotsCache } from './robots-cache.js';

/** A sample is given up if its host must wait longer than this. */
const LONGEST_WAIT_MS = 10_000;

/** Samples are fetched with the rights of another member's job, since other members chose their URLs. */
const SAMPLING: Job = {
  id: 'sample',
  round: 1,
  pass: 1,
  state: 'running',
  scope: 'web',
  roots: [],
  include: [],
  exclude: [],
  private: false,
  own: false,
  typed: [],
};

export type SampleResponse = Extract<FetchOutcome, { kind: 'response' }>;

/** Fetches single URLs outside any job, under the crawler's own robots.txt rules, delays and limits. */
export class SampleFetcher {
  private readonly robots: RobotsCache;

  constructor(
    records: CrawlRecords,
    private readonly requests: Pick<PoliteFetcher, 'sendUncounted' | 'delayFor'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'policy'>,
  ) {
    const send: PoliteFetcher['send'] = (job, request) => requests.sendUncounted(job, request);
    // No other member knows of a sample, so a robots.txt that redirects to another host is followed from here.
    const fetchRobots = async (job: Job, url: string): Promise<RobotsAnswer> => {
      const answer = this.mayFetch(url) ? await this.robots.fetchOnce(job, url) : undefined;
      return answer ?? { kind: 'failed', reason: 'it redirects to a host that cannot be asked at present' };
    };
    this.robots = new RobotsCache(records, { send }, { clock: world.clock, peers: { fetchRobots } });
  }

  /** Resolves with undefined if the URL may not be fetched at present, or if there was no response. */
  async fetch(url: string): Promise<SampleResponse | undefined> {
    const { robots } = this;
    if (!this.mayFetch(url)) return undefined;
    if (robots.permission(SAMPLING, url).kind === 'unknown') await robots.download(SAMPLING, url);
    if (robots.permission(SAMPLING, url).kind !== 'allowed' || !this.mayFetch(url)) return undefined;
    const outcome = await this.requests.sendUncounted(SAMPLING, { url });
    return outcome.kind === 'response' ? outcome : undefined;
  }

  private mayFetch(url: string): boolean {
    const { policy } = this.world;
    const host = hostOf(url);
    if (policy.refusal(SAMPLING, host) !== undefined || policy.pauseReason() !== undefined) return false;
    return this.requests.delayFor(host) <= LONGEST_WAIT_MS;
  }
}
