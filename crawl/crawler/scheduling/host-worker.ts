import type { Deduplicator } from '../duplicates/deduplicator.js';
import type { Frontier } from '../frontier/frontier.js';
import type { HostStateTransfer } from '../handover/handover.js';
import { isLive } from '../model/job.js';
import { type CrawlClock, pause } from '../model/ports.js';
import type { CrawlRecords } from '../state/records.js';
import type { UrlProcessor } from './url-processor.js';

/** A visit ends after this many steps if other hosts are waiting for one. */
const STEPS_PER_VISIT = 100;
const BLOCKED_RETRY_MS = 1000;

/** Slows the crawl when its output is not taken fast enough, or when the operator's policy stops it. */
export interface CrawlBackpressure {
  waitForCapacity(): Promise<void>;
  isBlocked(): boolean;
}

/** A visit is one stretch of work on one host. When its signal fires, the request under way is still finished. */
interface HostVisit {
  host: string;
  signal: AbortSignal;
  /** The worker adds a job here when its next URL cannot be fetched because the job's lease of pages is used up. */
  exhausted: Set<string>;
  othersWait: () => boolean;
}

/** Works off a host's queues one URL at a time, taking the host's jobs in turn. */
export class HostWorker {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'first'>,
    private readonly duplicates: Pick<Deduplicator, 'settle'>,
    private readonly handover: Pick<HostStateTransfer, 'takeOver'>,
    private readonly processor: UrlProcessor,
    private readonly backpressure: CrawlBackpressure,
    private readonly clock: CrawlClock,
  ) {}

  async run({ host, signal, exhausted, othersWait }: HostVisit): Promise<void> {
    const { records } = this;
    for (let steps = 0; !signal.aborted && (steps < STEPS_PER_VISIT || !othersWait()); steps++) {
      await records.store.waitForCapacity();
      await this.backpressure.waitForCapacity();
      if (records.host(host).offered) await this.handover.takeOver(host);
      const jobs = this.processor.runnableJobs(host, exhausted);
      if (this.mustSettle(host, jobs.length === 0)) await this.settle(host);
      else if (jobs.length === 0) return;
      else if (this.backpressure.isBlocked()) await pause(this.clock, BLOCKED_RETRY_MS, signal);
      else {
        const { id } = jobs[steps % jobs.length];
        const url = await this.frontier.first(host, id);
        const job = records.job(id);
        if (url === undefined || !job || !isLive(job)) continue;
        const obstacle = await this.processor.step(job, url, signal);
        if (obstacle === 'long-wait') return this.settle(host);
        if (obstacle === 'lease-used-up') exhausted.add(id);
      }
    }
  }

  private mustSettle(host: string, idle: boolean): boolean {
    const { queued, settleAt } = this.records.host(host);
    return Object.values(queued).includes(0) || (settleAt !== undefined && (idle || settleAt <= this.clock.now()));
  }

  private async settle(host: string): Promise<void> {
    await this.duplicates.settle(host);
    const queued = Object.entries(this.records.host(host).queued).filter(([, count]) => count > 0);
    this.records.updateHost(host, { queued: Object.fromEntries(queued) });
  }
}
