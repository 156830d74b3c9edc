import type { Parts } from './parts.js';
import { type HostRecord, KEYS, sortable } from './records.js';
import { Slots } from './slots.js';
import { Visit } from './visit.js';

/** Only these hosts take memory. The rest wait on disk, in the order in which they became ready. */
const MAX_VISITS = 256;
/** A job does not wait for a host that is to be left alone for longer. */
const LONG_WAIT_MS = 2 * 60_000;
const MAX_WAITING = 1000;
const AFTER_FAULT_MS = 5000;
const TIME_DIGITS = 12;

/** Lets hosts take turns. A host with work is always in the schedule, also during its visit, so a restart finds it. */
export class Scheduler {
  private readonly visits = new Map<string, { visit: Visit; done: Promise<void> }>();
  /** Hosts that must not be visited just now, and how many callers say so. */
  private readonly held = new Map<string, number>();
  /** Some of the hosts that have work and must wait. */
  readonly waiting: Set<string> = new Set();
  private readonly tasks = new Slots(1);
  /** Whether a host that is ready may be waiting on disk. */
  private crowded = false;
  private timer?: { at: number; cancel: () => void };
  private filling?: Promise<void>;
  private fillAgain = false;

  constructor(private readonly parts: Parts) {}

  async load(): Promise<void> {
    for (const host of await this.parts.records.journal.keys(KEYS.resting(''), MAX_WAITING)) this.waiting.add(host);
  }

  /** Starts visits for the hosts whose time has come. */
  fill(): void {
    if (this.parts.signal.aborted) return;
    this.fillAgain = this.filling !== undefined;
    this.filling ??= this.startDue()
      .catch((error: unknown) => {
        this.parts.world.onError(error);
        this.fillAt(this.parts.world.clock.now() + AFTER_FAULT_MS);
      })
      .then(() => {
        this.filling = undefined;
        if (this.fillAgain) this.fill();
      });
  }

  /** The host may have work. Even one that must wait gets a visit, as not all work needs a request. */
  wake(host: string): void {
    if (this.visits.has(host)) return;
    const { records, world } = this.parts;
    const site = records.host(host);
    const now = world.clock.now();
    if (site.wakeAt === undefined || site.wakeAt > now) this.schedule(host, site, now);
    if (this.crowded || this.visits.size >= MAX_VISITS) this.crowded = true;
    else this.start(host);
  }

  /** How many hosts are being visited on the job's behalf. */
  visitsFor(job: string): number {
    return [...this.visits.keys()].filter((host) => job in this.parts.records.host(host).queued).length;
  }

  isBusy(): boolean {
    const soon = [...this.waiting].some((host) => !this.parts.records.host(host).resting);
    return soon || this.visits.size + this.held.size > 0 || this.crowded || this.filling !== undefined;
  }

  /** Runs `task` while the host has no visit. */
  async without<Value>(host: string, task: () => Promise<Value>): Promise<Value> {
    this.held.set(host, (this.held.get(host) ?? 0) + 1);
    try {
      const running = this.visits.get(host);
      running?.visit.end();
      await running?.done;
      return await this.tasks.run(host, task);
    } finally {
      const left = (this.held.get(host) ?? 1) - 1;
      if (left > 0) this.held.set(host, left);
      else this.held.delete(host);
      this.wake(host);
    }
  }

  async stop(): Promise<void> {
    this.timer?.cancel();
    for (const { visit } of this.visits.values()) visit.end();
    await Promise.all([this.filling, ...[...this.visits.values()].map(({ done }) => done)]);
  }

  private async startDue(): Promise<void> {
    const limit = MAX_VISITS + this.held.size + 1;
    const entries = await this.parts.records.journal.keys(KEYS.schedule(''), limit);
    const wasCrowded = this.crowded;
    this.crowded = false;
    for (const entry of entries) {
      const [at, host] = [parseInt(entry.slice(0, TIME_DIGITS), 16), entry.slice(TIME_DIGITS)];
      if (this.visits.has(host) || this.parts.records.host(host).wakeAt !== at) continue;
      if (at > this.parts.world.clock.now()) {
        this.fillAt(at);
        break;
      }
      this.crowded = this.visits.size >= MAX_VISITS;
      if (this.crowded) return;
      this.start(host);
    }
    // Hosts that were put off while the schedule was being read may not be in what was read.
    if (wasCrowded || (entries.length === limit && !this.timer)) this.fillAgain = true;
  }

  private fillAt(at: number): void {
    if (this.parts.signal.aborted || (this.timer && this.timer.at <= at)) return;
    const { clock } = this.parts.world;
    this.timer?.cancel();
    const cancel = clock.after(Math.max(1, Math.ceil(at - clock.now())), () => {
      this.timer = undefined;
      this.fill();
    });
    this.timer = { at, cancel };
  }

  private start(host: string): void {
    if (this.parts.signal.aborted || this.held.has(host)) return;
    const visit = new Visit(host, this.parts, () => this.crowded);
    const done = visit.run().then(
      () => this.finish(host, visit, 0),
      (error: unknown) => {
        if (!this.parts.signal.aborted) this.parts.world.onError(error);
        this.finish(host, visit, AFTER_FAULT_MS);
      },
    );
    this.visits.set(host, { visit, done });
    this.waiting.delete(host);
    this.rest(host, this.parts.records.host(host), false);
  }

  private finish(host: string, visit: Visit, faultMs: number): void {
    const { records, frontier, world, signal } = this.parts;
    this.visits.delete(host);
    frontier.release(host);
    if (signal.aborted) return;
    const site = records.host(host);
    const now = world.clock.now();
    const unsettled = site.offered || site.settleAt !== undefined || Object.values(site.queued).includes(0);
    if (unsettled || visit.runnableJobs().length > 0) {
      const at = Math.max(now + faultMs, unsettled ? 0 : site.readyAt);
      this.schedule(host, site, at);
      this.rest(host, site, at - now > LONG_WAIT_MS);
      if (at > now && this.waiting.size < MAX_WAITING) this.waiting.add(host);
      this.fillAt(at);
    } else {
      this.schedule(host, site, undefined);
    }
    if (this.crowded) this.fill();
  }

  private schedule(host: string, site: HostRecord, at: number | undefined): void {
    const { records } = this.parts;
    if (site.wakeAt !== undefined) records.journal.delete(KEYS.schedule(sortable(site.wakeAt, TIME_DIGITS) + host));
    site.wakeAt = at === undefined ? undefined : Math.floor(at);
    if (site.wakeAt !== undefined) records.journal.setRaw(KEYS.schedule(sortable(site.wakeAt, TIME_DIGITS) + host), '');
    records.saveHost(host, site);
  }

  private rest(host: string, site: HostRecord, resting: boolean): void {
    if (resting === (site.resting ?? false)) return;
    const { records } = this.parts;
    site.resting = resting;
    records.saveHost(host, site);
    if (resting) records.journal.setRaw(KEYS.resting(host), '');
    else records.journal.delete(KEYS.resting(host));
    for (const [id, count] of Object.entries(site.queued)) {
      const job = records.jobs.get(id);
      if (!job) continue;
      job.resting += resting ? count : -count;
      records.saveJob(job);
    }
  }
}
