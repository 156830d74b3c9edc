import type { Job } from './job.js';
import type { CrawlerWorld } from './ports.js';
import type { Records } from './records.js';

interface Lease {
  round: number;
  /** How many pages this crawler may use in all, or -1 if that is not known, as after a restart. */
  allowed: number;
  /** Fetches under way, each of which may become a page. */
  reserved: number;
  /** Some host was turned away since the lease last grew. */
  wanted: boolean;
  renewing?: Promise<void>;
}

/** This crawler's share of each job's `maxPages`. Only pages count: what turns out to be anything else is refunded. */
export class Budget {
  private readonly leases = new Map<string, Lease>();
  /** Told when a job that was turned away may go on. */
  onRoom: (job: string) => void = () => {};

  constructor(
    private readonly records: Records,
    private readonly world: CrawlerWorld,
  ) {}

  /** Whether a page may be taken now. If not, more is asked for. */
  hasRoom(job: Job): boolean {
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

  /** Gives back what an idle crawler holds, and asks again for one that was turned away. */
  review(job: Job, idle: boolean): void {
    if (job.maxPages === undefined) return;
    const lease = this.leaseOf(job);
    if (lease.renewing || (idle ? lease.allowed === this.used(job) : !lease.wanted)) return;
    this.renew(job, lease, (lease.wanted = !idle));
  }

  private used(job: Job): number {
    return this.records.jobs.get(job.id)?.tally.pages ?? 0;
  }

  private leaseOf(job: Job): Lease {
    let lease = this.leases.get(job.id);
    if (!lease || lease.round < job.round) {
      this.leases.set(job.id, (lease = { round: job.round, allowed: -1, reserved: 0, wanted: false }));
    }
    return lease;
  }

  private offer(job: Job, lease: Lease): void {
    if (!lease.wanted || this.used(job) + lease.reserved >= lease.allowed) return;
    lease.wanted = false;
    this.onRoom(job.id);
  }

  private renew(job: Job, lease: Lease, wantsMore: boolean): void {
    if (lease.renewing) return;
    // The dealer takes this figure for all that is held, so no more may be used until it has answered.
    lease.allowed = this.used(job) + lease.reserved;
    lease.renewing = this.world.peers
      .lease(job, lease.allowed, wantsMore)
      .then((allowed) => void (lease.allowed = allowed))
      // The next review asks again.
      .catch(() => void (lease.allowed = -1))
      .then(() => {
        lease.renewing = undefined;
        this.offer(job, lease);
      });
  }
}
