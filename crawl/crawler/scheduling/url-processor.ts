import { hostOf } from '../../url/url.js';
import type { Downloader } from '../download/downloader.js';
import type { OutcomeRecorder } from '../download/outcome-recorder.js';
import type { FormFiller } from '../forms/form-filler.js';
import type { PageBudget } from '../frontier/page-budget.js';
import type { HostStateTransfer } from '../handover/handover.js';
import { isGuided, isLive, type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld, CrawlSettings } from '../model/ports.js';
import { skipKindOf, UNKEPT_REASONS } from '../model/skip-reasons.js';
import type { CrawlRecords } from '../state/records.js';
import { claimOf, type UrlClaim, type UrlRecord } from '../state/url-record.js';
import type { TrapDetector } from '../traps/trap-detector.js';
import type { TopicScheduler } from './topic-scheduler.js';

const REMOVAL_REASONS = {
  removed: 'it was removed by whoever had it crawled',
  deleted: "it was deleted, and the job's owner is not there to say whether it may return",
};

type Obstacle = 'long-wait' | 'lease-used-up';

/** Applies the operator's policy and a job's budgets to a queued URL, and has it downloaded if they allow. */
export class UrlProcessor {
  constructor(
    private readonly records: CrawlRecords,
    private readonly budget: Pick<PageBudget, 'hasCapacity' | 'reserve'>,
    private readonly recorder: Pick<OutcomeRecorder, 'decline' | 'exclude'>,
    private readonly downloader: Downloader,
    private readonly traps: Pick<TrapDetector, 'withholds' | 'revive'>,
    private readonly topics: TopicScheduler,
    private readonly forms: Pick<FormFiller, 'isSubmission'>,
    private readonly handover: Pick<HostStateTransfer, 'takeOver'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers' | 'policy'>,
    private readonly settings: Pick<CrawlSettings, 'hostBudget'>,
  ) {}

  /** Returns the jobs that have URLs at the host and may take one now. */
  runnableJobs(host: string, exhausted: Set<string>): Job[] {
    const { queued, guest, failure } = this.records.host(host);
    const jobs = Object.entries(queued).flatMap(([id, count]) => {
      const job = this.records.job(id);
      if (count === 0 || !job || !isLive(job) || (exhausted.has(id) && !this.budget.hasCapacity(job))) return [];
      if (this.topics.mustWait(job, host)) return [];
      // A host that has been assigned to another crawler waits to be handed over.
      return job.private || guest || this.world.peers.owns(job, host, 0) ? job : [];
    });
    if (failure === undefined || jobs.length < 2) return jobs;
    // At a failing host the newest job goes first, since it may have corrected the address that failed.
    const began = ({ id }: Job): number => this.records.jobs.get(id)?.began ?? 0;
    return [jobs.reduce((newest, job) => (began(job) > began(newest) ? job : newest))];
  }

  /** Takes the next step that the URL needs. The URL stays first in its queue until its last step is done. */
  async step(job: Job, url: string, signal: AbortSignal): Promise<Obstacle | void> {
    const obstacle = await this.process(job, url, signal);
    if (job.topic) await this.topics.afterStep(job, hostOf(url));
    return obstacle;
  }

  private async process(job: Job, url: string, signal: AbortSignal): Promise<Obstacle | void> {
    const { records, recorder, budget, downloader, world, settings } = this;
    const host = hostOf(url);
    const record = records.url(keyspaceOf(job), url);
    const claim = claimOf(record, job.id);
    if (claim?.place === undefined) return;
    const refusal = world.policy.refusal(job, host);
    if (refusal !== undefined) return recorder.decline(job, url, refusal);
    if (!job.private && !records.host(host).contacted) return this.handover.takeOver(host);

    const isNew = claim.counted !== job.round;
    const { pages, aliases, skipped, failed } = records.work(job, host);
    if (isNew && pages + aliases + skipped + failed >= settings.hostBudget) {
      return recorder.exclude(job, url, `the job has taken its ${settings.hostBudget} URLs from this host`);
    }
    if (isNew && job.topic && !this.topics.isNext(job, url, record, claim)) return;
    if (!this.forms.isSubmission(job, url) && this.traps.withholds(job, url, record, claim)) return;
    // robots.txt takes no lease. While a seed waited for one, an older job could put its failing host to rest.
    const goesAhead = claim.seed && job.state === 'running' && downloader.mustRecheckHost(job, url);
    if (isNew && !budget.hasCapacity(job) && !goesAhead) return 'lease-used-up';
    const removal = await world.peers.removal(job, url, record.checked !== undefined);
    if (removal !== undefined) return recorder.exclude(job, url, REMOVAL_REASONS[removal]);
    const { checked = -1 } = record;
    // A fetch time in the future means that the clock was set back, and does not prove freshness.
    const isFresh = checked >= this.freshSince(job, record, claim) && checked <= world.clock.now();
    const mayReuse = isGuided(job) ? !isNew : !wasUnwanted(record);
    if (isFresh && mayReuse && !record.stale && !record.attempts) return downloader.reuse(job, url);
    // Another host may have taken the last of the lease meanwhile.
    if (isNew && !budget.hasCapacity(job) && !goesAhead) return 'lease-used-up';
    const queued = { job, url, record, claim };
    const obstacle = await downloader.step(queued, signal, (fetch) => (isNew ? budget.reserve(job, fetch) : fetch()));
    await this.traps.revive(keyspaceOf(job), host);
    return obstacle;
  }

  /** Jobs that overlap share their fetches, but not a failure that the newer one may have been started to mend. */
  private freshSince(job: Job, { outcome, failure }: UrlRecord, { seed }: UrlClaim): number {
    const { began = 0, since = 0 } = this.records.jobs.get(job.id) ?? {};
    const gaveNothing = failure !== undefined || outcome?.kind === 'skipped';
    return gaveNothing && (seed || job.credentials) ? Math.max(began, since) : since;
  }
}

/** Whether the page was left out only because the job that read it did not want it. */
function wasUnwanted({ outcome }: UrlRecord): boolean {
  return outcome?.kind === 'skipped' && skipKindOf(outcome.reason) in UNKEPT_REASONS;
}
