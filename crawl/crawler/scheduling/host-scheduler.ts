import type { Frontier } from '../frontier/frontier.js';
import type { CrawlerWorld } from '../model/ports.js';
import { KeyedSemaphore } from '../politeness/keyed-semaphore.js';
import { type CrawlRecords, KEYS, sortable, TIME_DIGITS } from '../state/records.js';
import type { HostWorker } from './host-worker.js';
import type { UrlProcessor } from './url-processor.js';

/** Only the hosts being visited take memory. The rest wait on disk, in the order in which they became ready. */
const MAX_VISITS = 256;
/** A job may finish without a host whose wait is longer than this. */
const LONG_WAIT_MS = 2 * 60_000;
const MAX_WAITING = 1000;
const AFTER_FAULT_MS = 5000;

/** Decides which hosts are visited. A host with work stays in the stored schedule, so a restart finds it. */
export class HostScheduler {
  private readonly visits = new Map<string, { ending: AbortController; done: Promise<void> }>();
  /** Maps each host that must not be visited at present to the number of callers that have locked it. */
  private readonly locked = new Map<string, number>();
  /** This is a bounded sample of the hosts that have work and must wait. */
  readonly waiting: Set<string> = new Set();
  private readonly tasks = new KeyedSemaphore(1);
  /** This is true if a host that is ready may be waiting on disk. */
  private hasBacklog = false;
  private timer?: { at: number; cancel: () => void };
  private dispatching?: Promise<void>;
  private dispatchAgain = false;

  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'release'>,
    private readonly worker: Pick<HostWorker, 'run'>,
    private readonly processor: Pick<UrlProcessor, 'runnableJobs'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'onError'>,
    private readonly signal: AbortSignal,
  ) {}

  async load(): Promise<void> {
    for (const host of await this.records.store.keys(KEYS.resting(''), MAX_WAITING)) this.waiting.add(host);
  }

  /** Starts visits for the hosts whose time has come. */
  dispatch(): void {
    if (this.signal.aborted) return;
    this.dispatchAgain = this.dispatching !== undefined;
    this.dispatching ??= this.startDue()
      .catch((error: unknown) => {
        this.world.onError(error);
        this.dispatchAt(this.world.clock.now() + AFTER_FAULT_MS);
      })
      .then(() => {
        this.dispatching = undefined;
        if (this.dispatchAgain) this.dispatch();
      });
  }

  /** Schedules a visit soon, even if the host must wait before its next request, since some work needs no request. */
  wake(host: string): void {
    if (this.visits.has(host)) return;
    const now = this.world.clock.now();
    if ((this.records.host(host).wakeAt ?? Infinity) > now) this.schedule(host, now);
    if (this.hasBacklog || this.visits.size >= MAX_VISITS) this.hasBacklog = true;
    else this.start(host);
  }

  /** Returns how many hosts are being visited on the job's behalf. */
  visitsFor(job: string): number {
    return [...this.visits.keys()].filter((host) => job in this.records.host(host).queued).length;
  }

  isBusy(): boolean {
    const soon = [...this.waiting].filter((host) => !this.records.host(host).resting);
    const working = [...this.visits.keys(), ...soon].some((host) => !this.isRetryingAfterEnd(host));
    return working || this.locked.size > 0 || this.hasBacklog || this.dispatching !== undefined;
  }

  /** Ends the host's visit, and runs `task` before another can start. */
  async withHostLocked<Output>(host: string, task: () => Promise<Output>): Promise<Output> {
    this.locked.set(host, (this.locked.get(host) ?? 0) + 1);
    try {
      const running = this.visits.get(host);
      running?.ending.abort();
      await running?.done;
      return await this.tasks.run(host, task);
    } finally {
      const left = (this.locked.get(host) ?? 1) - 1;
      if (left > 0) this.locked.set(host, left);
      else this.locked.delete(host);
      this.wake(host);
    }
  }

  async stop(): Promise<void> {
    this.timer?.cancel();
    for (const { ending } of this.visits.values()) ending.abort();
    await Promise.all([this.dispatching, ...[...this.visits.values()].map(({ done }) => done)]);
  }

  /** Whether the host is failing, and is tried again only for jobs that have ended without a page from it. */
  private isRetryingAfterEnd(host: string): boolean {
    const { failure, queued, offered, settleAt } = this.records.host(host);
    if (failure === undefined || offered || settleAt !== undefined) return false;
    return Object.keys(queued).every((id) => {
      const job = this.records.job(id);
      return job?.state === 'finished' && this.records.work(job, host).pages === 0;
    });
  }

  private async startDue(): Promise<void> {
    const limit = MAX_VISITS + this.locked.size + 1;
    const entries = await this.records.store.keys(KEYS.schedule(''), limit);
    const hadBacklog = this.hasBacklog;
    this.hasBacklog = false;
    for (const entry of entries) {
      const [at, host] = [parseInt(entry.slice(0, TIME_DIGITS), 16), entry.slice(TIME_DIGITS)];
      if (this.visits.has(host) || this.records.host(host).wakeAt !== at) continue;
      if (at > this.world.clock.now()) {
        this.dispatchAt(at);
        break;
      }
      this.hasBacklog = this.visits.size >= MAX_VISITS;
      if (this.hasBacklog) return;
      this.start(host);
    }
    // Hosts that were deferred while the schedule was being read may be missing from what was read.
    if (hadBacklog || (entries.length === limit && !this.timer)) this.dispatchAgain = true;
  }

  private dispatchAt(at: number): void {
    if (this.signal.aborted || (this.timer && this.timer.at <= at)) return;
    const { clock } = this.world;
    this.timer?.cancel();
    const cancel = clock.after(Math.max(1, Math.ceil(at - clock.now())), () => {
      this.timer = undefined;
      this.dispatch();
    });
    this.timer = { at, cancel };
  }

  private start(host: string): void {
    if (this.signal.aborted || this.locked.has(host)) return;
    const ending = new AbortController();
    const exhausted = new Set<string>();
    const visit = { host, signal: ending.signal, exhausted, othersWait: (): boolean => this.hasBacklog };
    const done = this.worker.run(visit).then(
      () => this.finish(host, exhausted, 0),
      (error: unknown) => {
        if (!this.signal.aborted) this.world.onError(error);
        this.finish(host, exhausted, AFTER_FAULT_MS);
      },
    );
    this.visits.set(host, { ending, done });
    this.waiting.delete(host);
    this.setResting(host, false);
  }

  private finish(host: string, exhausted: Set<string>, faultMs: number): void {
    this.visits.delete(host);
    this.frontier.release(host);
    if (this.signal.aborted) return;
    const hostState = this.records.host(host);
    const now = this.world.clock.now();
    const unsettled =
      hostState.offered || hostState.settleAt !== undefined || Object.values(hostState.queued).includes(0);
    if (unsettled || this.processor.runnableJobs(host, exhausted).length > 0) {
      const at = Math.max(now + faultMs, unsettled ? 0 : hostState.readyAt);
      this.schedule(host, at);
      this.setResting(host, at - now > LONG_WAIT_MS);
      if (at > now && this.waiting.size < MAX_WAITING) this.waiting.add(host);
      this.dispatchAt(at);
    } else {
      this.schedule(host, undefined);
    }
    if (this.hasBacklog) this.dispatch();
  }

  private schedule(host: string, at: number | undefined): void {
    const { store } = this.records;
    const hostState = this.records.updateHost(host);
    if (hostState.wakeAt !== undefined) store.delete(KEYS.schedule(sortable(hostState.wakeAt) + host));
    hostState.wakeAt = at === undefined ? undefined : Math.floor(at);
    if (hostState.wakeAt !== undefined) store.setRaw(KEYS.schedule(sortable(hostState.wakeAt) + host), '');
  }

  private setResting(host: string, resting: boolean): void {
    const { records } = this;
    if (resting === (records.host(host).resting ?? false)) return;
    const hostState = records.updateHost(host, { resting });
    if (resting) records.store.setRaw(KEYS.resting(host), '');
    else records.store.delete(KEYS.resting(host));
    for (const [id, count] of Object.entries(hostState.queued)) {
      const job = records.jobs.get(id);
      if (!job) continue;
      job.resting += resting ? count : -count;
      records.saveJob(job);
    }
  }
}
