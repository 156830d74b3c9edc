import { LRUCache } from 'lru-cache';
import { hostOf } from '../../url/url.js';
import { type Frontier, urlOfQueueEntry } from '../frontier/frontier.js';
import type { PageBudget } from '../frontier/page-budget.js';
import { promiseAt } from '../frontier/priority.js';
import { isLive, type Job, keyspaceOf } from '../model/job.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { claimOf, type UrlClaim, type UrlRecord } from '../state/url-record.js';
import type { HostRanking } from '../topic/host-ranking.js';
import type { LinkScorer } from '../topic/link-scorer.js';

const MAX_WOKEN = 32;
/** A host's queue is scored again when it has given this many pages on the topic, and then each time that doubles. */
const FIRST_RESCORING = 2;
const MAX_RESCORED = 5000;
const MAX_RESCORED_HOSTS = 1000;

/** Spends the budget of a job with a topic on its most promising URLs, whichever hosts they are on. */
export class TopicScheduler {
  /** For each job and host, this is the number of pages at which its queue was last scored. */
  private readonly rescoredAt = new LRUCache<string, number>({ max: MAX_RESCORED_HOSTS });

  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'put'>,
    private readonly budget: Pick<PageBudget, 'hasCapacity' | 'review'>,
    private readonly ranking: HostRanking,
    private readonly scorer: Pick<LinkScorer, 'promiseOf'>,
    private readonly wake: (host: string) => void,
  ) {}

  mustWait(job: Job, host: string): boolean {
    return job.topic !== undefined && this.ranking.mustWait(job, host);
  }

  /** Scores a host's first URL by what has been learnt since it was queued, and tells whether its turn has come. */
  isNext(job: Job, url: string, record: UrlRecord, claim: UrlClaim): boolean {
    const before = claim.place ?? 0;
    this.rescore(job, url, record, claim);
    const { place = 0 } = claim;
    if (place > before) return false;
    this.ranking.set(job, hostOf(url), promiseAt(place));
    return !this.mustWait(job, hostOf(url));
  }

  async afterStep(job: Job, host: string): Promise<void> {
    const key = `${job.id} ${job.round} ${host}`;
    const { pages } = this.records.work(job, host);
    if (pages >= Math.max(FIRST_RESCORING, 2 * (this.rescoredAt.get(key) ?? 0))) {
      this.rescoredAt.set(key, pages);
      await this.rescoreQueue(job, host);
    }
    this.wakeLeaders(job.id);
  }

  /** Links from another crawler may be better than any in the swarm, so a lease that was refused is asked for again. */
  afterArrival(id: string): void {
    const job = this.records.job(id);
    if (!job?.topic || !isLive(job)) return;
    this.budget.review(job, false);
    this.wakeLeaders(id);
  }

  /** Has the best hosts visited, if the job may fetch. A host that is in the schedule needs no waking. */
  wakeLeaders(id: string): void {
    const job = this.records.job(id);
    if (!job?.topic || !isLive(job)) return;
    const asleep: string[] = [];
    for (const host of this.ranking.leaders(job)) {
      if (this.records.host(host).wakeAt === undefined && asleep.push(host) === MAX_WOKEN) break;
    }
    if (asleep.length > 0 && this.budget.hasCapacity(job)) for (const host of asleep) this.wake(host);
  }

  private async rescoreQueue(job: Job, host: string): Promise<void> {
    const { records } = this;
    for (const entry of await records.store.keys(KEYS.queue(host, job.id, ''), MAX_RESCORED)) {
      const url = urlOfQueueEntry(entry);
      const record = records.url(keyspaceOf(job), url);
      const claim = claimOf(record, job.id);
      if (claim?.place !== undefined) this.rescore(job, url, record, claim);
      await records.store.waitForCapacity();
    }
  }

  private rescore(job: Job, url: string, record: UrlRecord, claim: UrlClaim): void {
    const promise = claim.cue && this.scorer.promiseOf(job, url, claim.cue);
    if (promise === undefined || promise === claim.promise) return;
    claim.promise = promise;
    this.frontier.put(hostOf(url), url, record, claim);
    this.records.saveUrl(keyspaceOf(job), url, record);
  }
}
