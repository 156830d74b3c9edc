import type { OutcomeRecorder } from '../download/outcome-recorder.js';
import type { Frontier } from '../frontier/frontier.js';
import { isLive, type Job } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { HostScheduler } from '../scheduling/host-scheduler.js';
import { rootFor } from '../scope/scope.js';
import { type CrawlRecords, DAY_MS, emptyCounts, KEYS } from '../state/records.js';

const MAX_SEED_REDIRECTS = 100;

/** Follows each job through its rounds and states, and wakes or empties its queues to match. */
export class JobLifecycle {
  private readonly tasks = new Set<Promise<void>>();

  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'first' | 'release'>,
    private readonly recorder: Pick<OutcomeRecorder, 'exclude'>,
    private readonly scheduler: Pick<HostScheduler, 'wake' | 'withHostLocked'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'onError'>,
    private readonly signal: AbortSignal,
  ) {}

  /** Resumes the work that a restart has cut short. */
  resume(): void {
    for (const { job, queued } of this.records.jobs.values()) {
      if (queued > 0 && job.state === 'cancelled') this.emptyQueues(job);
      else if (queued > 0 && job.maxPages !== undefined) this.wakeHosts(job.id);
    }
  }

  isBusy(): boolean {
    return this.tasks.size > 0;
  }

  async done(): Promise<void> {
    await Promise.all(this.tasks);
  }

  set(job: Job): void {
    const { records, world } = this;
    const now = world.clock.now();
    const old = records.jobs.get(job.id);
    const before = old?.job;
    const times = { began: now, ended: 0, since: now };
    const record = old ?? { job, ...times, tally: emptyCounts(job.round), queued: 0, resting: 0, landed: 0 };
    if (before?.round !== job.round) {
      // Pages that another running job has fetched count as fresh, and are not fetched again.
      const running = [...records.jobs.values()].filter((other) => other !== old && other.job.state === 'running');
      const overlap = Math.min(now, ...running.map(({ began }) => began));
      record.since = Math.max(overlap, now - DAY_MS, before?.state === 'running' ? now : record.ended);
      record.began = now;
      record.tally = emptyCounts(job.round);
    }
    if (before?.state === 'running' && job.state !== 'running') record.ended = now;
    record.job = job;
    records.saveJob(record);
    if (!before || record.queued === 0) return;
    if (job.state === 'cancelled') this.emptyQueues(job);
    else if (isLive(job) && (!isLive(before) || before.round !== job.round)) this.wakeHosts(job.id);
  }

  /** Returns the URLs that seeds have redirected to, and forgets those that the job's scope has grown to include. */
  async landings(id: string): Promise<string[]> {
    const { records } = this;
    if (!records.jobs.get(id)?.landed) return [];
    const urls = await records.store.keys(KEYS.seedRedirect(id, ''), MAX_SEED_REDIRECTS);
    const record = records.jobs.get(id);
    if (!record) return [];
    for (const url of urls.filter((each) => rootFor(record.job, each) !== undefined)) {
      records.store.delete(KEYS.seedRedirect(id, url));
      record.landed--;
      records.saveJob(record);
    }
    return urls;
  }

  wakeHosts(job: string): void {
    this.forEachQueue(job, (host) => this.scheduler.wake(host));
  }

  private emptyQueues(job: Job): void {
    const goesOn = (): boolean => !this.signal.aborted && this.records.job(job.id)?.state === 'cancelled';
    this.forEachQueue(job.id, async (host) => {
      if (!goesOn()) return;
      await this.scheduler.withHostLocked(host, async () => {
        for (let url; (url = await this.frontier.first(host, job.id)) !== undefined && goesOn();) {
          this.recorder.exclude(job, url, 'its job was cancelled');
        }
        this.frontier.release(host);
      });
    });
  }

  /** Runs `action` in the background for each host at which the job has URLs queued. */
  private forEachQueue(job: string, action: (host: string) => void | Promise<void>): void {
    const scan = async (): Promise<void> => {
      for await (const host of this.records.store.scan(KEYS.work(job, ''))) {
        if (this.signal.aborted) return;
        if (this.records.host(host).queued[job] > 0) await action(host);
      }
    };
    const task = scan().catch(this.world.onError);
    this.tasks.add(task);
    void task.then(() => this.tasks.delete(task));
  }
}
