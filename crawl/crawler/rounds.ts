import { isLive, type Job } from './job.js';
import type { Parts } from './parts.js';
import { emptyTally, KEYS } from './records.js';
import { DAY_MS } from './refresh-policy.js';
import type { Scheduler } from './scheduler.js';
import { rootFor } from './scope.js';

const MAX_LANDINGS = 100;

/** Follows each job through its rounds and states, and wakes or empties its queues to match. */
export class Rounds {
  private readonly chores = new Set<Promise<void>>();

  constructor(
    private readonly parts: Parts,
    private readonly scheduler: Scheduler,
  ) {
    parts.budget.onRoom = (job) => this.inBackground(this.wakeHostsOf(job));
  }

  /** Takes up what a restart has cut short. */
  resume(): void {
    for (const { job, queued } of this.parts.records.jobs.values()) {
      if (queued > 0 && job.state === 'cancelled') this.inBackground(this.emptyQueues(job));
      else if (queued > 0 && job.maxPages !== undefined) this.inBackground(this.wakeHostsOf(job.id));
    }
  }

  isBusy(): boolean {
    return this.chores.size > 0;
  }

  async done(): Promise<void> {
    await Promise.all(this.chores);
  }

  set(job: Job): void {
    const { records, world } = this.parts;
    const now = world.clock.now();
    const old = records.jobs.get(job.id);
    const before = old?.job;
    const record = old ?? {
      job,
      began: now,
      ended: 0,
      since: now,
      tally: emptyTally(job.round),
      queued: 0,
      resting: 0,
      landed: 0,
    };
    if (before?.round !== job.round) {
      // What a job that is still running has fetched belongs to the same crawl, and is not fetched again.
      const running = [...records.jobs.values()].filter((other) => other !== old && other.job.state === 'running');
      const overlap = Math.min(now, ...running.map(({ began }) => began));
      record.since = Math.max(overlap, now - DAY_MS, before?.state === 'running' ? now : record.ended);
      record.began = now;
      record.tally = emptyTally(job.round);
    }
    if (before?.state === 'running' && job.state !== 'running') record.ended = now;
    record.job = job;
    records.saveJob(record);
    if (!before || record.queued === 0) return;
    if (job.state === 'cancelled') this.inBackground(this.emptyQueues(job));
    else if (isLive(job) && (!isLive(before) || before.round !== job.round))
      this.inBackground(this.wakeHostsOf(job.id));
  }

  /** Where seeds have redirected to. Those that the job's scope now holds are told for the last time. */
  async landings(id: string): Promise<string[]> {
    const { records } = this.parts;
    if (!records.jobs.get(id)?.landed) return [];
    const urls = await records.journal.keys(KEYS.landing(id, ''), MAX_LANDINGS);
    const record = records.jobs.get(id);
    if (!record) return [];
    for (const url of urls.filter((each) => rootFor(record.job, each) !== undefined)) {
      records.journal.delete(KEYS.landing(id, url));
      record.landed--;
      records.saveJob(record);
    }
    return urls;
  }

  private async wakeHostsOf(id: string): Promise<void> {
    const { records, signal } = this.parts;
    for await (const host of records.journal.scan(KEYS.work(id, ''))) {
      if (signal.aborted) return;
      if (records.host(host).queued[id] > 0) this.scheduler.wake(host);
    }
  }

  private async emptyQueues(job: Job): Promise<void> {
    const { records, frontier, ledger, signal } = this.parts;
    const goesOn = (): boolean => !signal.aborted && records.jobs.get(job.id)?.job.state === 'cancelled';
    for await (const host of records.journal.scan(KEYS.work(job.id, ''))) {
      if (!records.host(host).queued[job.id]) continue;
      await this.scheduler.without(host, async () => {
        for (let url; (url = await frontier.first(host, job.id)) !== undefined && goesOn();) {
          ledger.exclude(job, url, 'its job was cancelled');
        }
        frontier.release(host);
      });
      if (!goesOn()) return;
    }
  }

  private inBackground(work: Promise<void>): void {
    const chore = work.catch(this.parts.world.onError).then(() => void this.chores.delete(chore));
    this.chores.add(chore);
  }
}
