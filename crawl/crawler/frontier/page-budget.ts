import type { Job } from '../model/job.js';
import type { CrawlPeers } from '../model/ports.js';
import { budgetUsed } from '../state/account.js';
import type { CrawlRecords } from '../state/records.js';
import type { HostRanking } from '../topic/host-ranking.js';

interface PageLease {
  round: number;
  /** How many pages this crawler may use in all, or -1 if that is not known, as after a restart. */
  allowed: number;
  /** Fetches under way, each of which may become a page. */
  reserved: number;
  /** A host was refused a page since the lease last grew. */
  wanted: boolean;
  renewing?: Promise<void>;
}

/** Tracks this crawler's lease on each job's `maxPages`. A fetch that yields no page counts as a fraction of one. */
export class PageBudget {
  private readonly leases = new Map<string, PageLease>();

  constructor(
    private readonly records: CrawlRecords,
    private readonly peers: Pick<CrawlPeers, 'lease'>,
    private readonly ranking: Pick<HostRanking, 'best'>,
    /** It is called when a job that was refused a page may go on. */
    private readonly onCapacity: (job: string) => void,
  ) {}

  /** Whether the job may fetch another page. If it may not, a larger lease is requested. */
  hasCapacity(job: Job): boolean {
    if (job.maxPages === undefined) return true;
    const lease = this.leaseOf(job);
    if (this.used(job) + lease.reserved < lease.allowed) return true;
    if (!lease.wanted) this.renew(job, lease, (lease.wanted = true));
    return false;
  }

  /** Holds one page of the lease while `task` runs. */
  async reserve(job: Job, task: () => Promise<void>): Promise<void> {
    if (job.maxPages === undefined) return task();
    const lease = this.leaseOf(job);
    lease.reserved++;
    try {
      await task();
    } finally {
      lease.reserved--;
      this.offer(job, lease);
    }
  }

  /** Returns the unused part of an idle crawler's lease, and repeats a request for more that was not granted. */
  review(job: Job, idle: boolean): void {
    if (job.maxPages === undefined) return;
    const lease = this.leaseOf(job);
    if (lease.renewing || (idle ? lease.allowed === this.used(job) : !lease.wanted)) return;
    this.renew(job, lease, (lease.wanted = !idle));
  }

  private used(job: Job): number {
    const state = this.records.jobs.get(job.id);
    return state ? budgetUsed(state) : 0;
  }

  private leaseOf(job: Job): PageLease {
    let lease = this.leases.get(job.id);
    if (!lease || lease.round < job.round) {
      this.leases.set(job.id, (lease = { round: job.round, allowed: -1, reserved: 0, wanted: false }));
    }
    return lease;
  }

  private offer(job: Job, lease: PageLease): void {
    if (!lease.wanted || this.used(job) + lease.reserved >= lease.allowed) return;
    lease.wanted = false;
    this.onCapacity(job.id);
  }

  private renew(job: Job, lease: PageLease, wantsMore: boolean): void {
    if (lease.renewing) return;
    // The job's owner takes this figure for the whole lease, so no more may be used until it has answered.
    lease.allowed = this.used(job) + lease.reserved;
    lease.renewing = this.peers
      .lease(job, lease.allowed, wantsMore, this.ranking.best(job))
      .then((allowed) => void (lease.allowed = allowed))
      // The next review asks again.
      .catch(() => void (lease.allowed = -1))
      .then(() => {
        lease.renewing = undefined;
        this.offer(job, lease);
      });
  }
}
