import { LRUCache } from 'lru-cache';
import { isNearBest, MAX_PROMISE } from '../../topic/promise.js';
import type { Job } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { CrawlRecords } from '../state/records.js';

/** A job forgets its least promising hosts beyond this many. A new link to such a host brings it back. */
const MAX_HOSTS = 50_000;
const MAX_JOBS = 64;
/** The other hosts do not wait for one that must be left alone for longer than this. */
const LONGEST_AWAITED_MS = 2 * 60_000;

interface RankedHosts {
  promises: Map<string, number>;
  byPromise: Set<string>[];
}

/**
 * Ranks the hosts of each job with a topic by their best queued URL, so that the budget goes to the best links of all
 * hosts. A host's promise may be too high until its next turn. After a restart, each host's first turn ranks it again.
 */
export class HostRanking {
  private readonly jobs = new LRUCache<string, RankedHosts>({ max: MAX_JOBS });

  constructor(
    private readonly records: CrawlRecords,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers' | 'policy'>,
  ) {}

  /** Notes that a URL with this promise was queued at the host. */
  raise(job: Job, host: string, promise: number): void {
    if (promise > (this.jobs.get(job.id)?.promises.get(host) ?? -1)) this.set(job, host, promise);
  }

  /** Notes the promise of the host's first URL. */
  set(job: Job, host: string, promise: number): void {
    let ranked = this.jobs.get(job.id);
    if (!ranked) {
      ranked = { promises: new Map(), byPromise: Array.from({ length: MAX_PROMISE + 1 }, () => new Set<string>()) };
      this.jobs.set(job.id, ranked);
    }
    forget(ranked, host);
    ranked.promises.set(host, promise);
    ranked.byPromise[promise].add(host);
    if (ranked.promises.size <= MAX_HOSTS) return;
    const [worst] = ranked.byPromise.find(({ size }) => size > 0) ?? [];
    forget(ranked, worst);
  }

  /** Returns the highest promise among the hosts that can be fetched from soon. */
  best(job: Job): number | undefined {
    if (!job.topic || this.world.policy.pauseReason() !== undefined) return undefined;
    for (const [host, promise] of this.inOrder(job)) if (this.isAvailable(job, host)) return promise;
    return undefined;
  }

  /** Whether another host has a better URL, which must go first. */
  mustWait(job: Job, host: string): boolean {
    const promise = this.jobs.get(job.id)?.promises.get(host);
    return promise !== undefined && !isNearBest(promise, this.best(job));
  }

  /** Yields the hosts that need not wait, the best first. */
  *leaders(job: Job): Generator<string> {
    const best = this.best(job);
    for (const [host, promise] of this.inOrder(job)) {
      if (!isNearBest(promise, best)) return;
      if (this.isCrawledHere(job, host)) yield host;
    }
  }

  private *inOrder({ id }: Job): Generator<[host: string, promise: number]> {
    const ranked = this.jobs.get(id);
    for (let promise = MAX_PROMISE; ranked && promise >= 0; promise--) {
      for (const host of ranked.byPromise[promise]) {
        if (this.records.host(host).queued[id] > 0) yield [host, promise];
        else forget(ranked, host);
      }
    }
  }

  private isAvailable(job: Job, host: string): boolean {
    const { failure, readyAt } = this.records.host(host);
    const isSoon = failure === undefined && readyAt - this.world.clock.now() <= LONGEST_AWAITED_MS;
    return isSoon && this.isCrawledHere(job, host);
  }

  private isCrawledHere(job: Job, host: string): boolean {
    return job.private || this.records.host(host).guest === true || this.world.peers.owns(job, host, 0);
  }
}

function forget({ promises, byPromise }: RankedHosts, host: string): void {
  byPromise[promises.get(host) ?? 0].delete(host);
  promises.delete(host);
}
