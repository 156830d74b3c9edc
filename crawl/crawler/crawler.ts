import { setMaxListeners } from 'node:events';
import { hostOf } from '../url.js';
import { explain, type Explanation, type Wait, waitOf } from './explain.js';
import { forget, pack, type Packed, redo } from './handover.js';
import { isLive, type Job, type Lead, PRIVATE, PUBLIC } from './job.js';
import { Parts } from './parts.js';
import { BACKING_OFF } from './politeness.js';
import type { CrawlerWorld, CrawlSettings } from './ports.js';
import { AS_PAGE, type Counts, emptyTally, type HostCensus, KEYS, type Tally } from './records.js';
import { Rounds } from './rounds.js';
import { Scheduler } from './scheduler.js';
import type { RobotsAnswer } from './site-rules.js';
import { type Fate, type Selection, withdraw } from './withdrawal.js';

/** One crawler's part of a job's present round. */
export interface Progress extends Counts {
  /** URLs in the frontier, and those of them that lie at hosts with a long wait. */
  queued: number;
  resting: number;
  /** Visits, results and leads that are under way. */
  busy: number;
  /** Rises with every lead that comes from elsewhere, so that two equal polls prove that none was in between. */
  received: number;
  /** Where seeds have redirected to, outside the job's roots. */
  landings: string[];
}

/** URLs in, pages out. Everything that it knows is in its store, so it goes on where it was stopped or killed. */
export class Crawler {
  private readonly stopping = new AbortController();
  private readonly parts: Parts;
  private readonly scheduler: Scheduler;
  private readonly rounds: Rounds;
  private readonly received = new Map<string, number>();

  private constructor(world: CrawlerWorld, settings: CrawlSettings) {
    // Every request and every wait listens to it.
    setMaxListeners(0, this.stopping.signal);
    this.parts = new Parts(world, settings, this.stopping.signal);
    this.scheduler = new Scheduler(this.parts);
    this.rounds = new Rounds(this.parts, this.scheduler);
    this.parts.frontier.onWork = (host) => this.scheduler.wake(host);
  }

  static async open(world: CrawlerWorld, settings: CrawlSettings): Promise<Crawler> {
    await world.store.open({ passive: true });
    const crawler = new Crawler(world, settings);
    await crawler.parts.records.load();
    await crawler.parts.outbox.load();
    await crawler.scheduler.load();
    return crawler;
  }

  /** How many leads have come from outside since the crawler was opened. */
  get leadsReceived(): number {
    return [...this.received.values()].reduce((sum, count) => sum + count, 0);
  }

  /** Takes up the work that is on disk. */
  start(): void {
    this.parts.outbox.send();
    this.parts.refresher.start();
    this.scheduler.fill();
    this.rounds.resume();
  }

  async close(): Promise<void> {
    this.stopping.abort();
    const { records, refresher, outbox } = this.parts;
    await Promise.allSettled([this.scheduler.stop(), refresher.stop(), outbox.stopped(), this.rounds.done()]);
    // If results could not be emitted, their URLs are still queued on disk.
    await records.journal.close().catch(this.parts.world.onError);
  }

  /** Adds a job, or brings it up to date. */
  setJob(job: Job): void {
    this.rounds.set(job);
  }

  /** Sends each lead to its host's crawler, this one included. Resolves once they are on disk here. */
  submit(id: string, leads: Lead[]): Promise<void> {
    return this.enter(id, leads, (job, lead) => this.parts.admission.route(job, lead));
  }

  /** Takes leads whose hosts have fallen to this crawler. Resolves once they are on disk. */
  accept(id: string, leads: Lead[]): Promise<void> {
    return this.enter(id, leads, (job, lead) => this.parts.admission.take(job, lead));
  }

  async progress(id: string): Promise<Progress> {
    const { records, results, outbox, budget } = this.parts;
    const landings = await this.rounds.landings(id);
    const record = records.jobs.get(id);
    const { round: _, ...counts } = record?.tally ?? emptyTally(0);
    const { queued = 0, resting = 0 } = record ?? {};
    const busy = this.scheduler.visitsFor(id) + results.pendingFor(id) + outbox.pendingFor(id);
    if (record && isLive(record.job)) budget.review(record.job, queued === resting && busy === 0);
    return { ...counts, queued, resting, busy, received: this.received.get(id) ?? 0, landings };
  }

  /** Whether anything is being fetched, emitted or forwarded, for a job or for a refresh. */
  isBusy(): boolean {
    const { records, results, outbox } = this.parts;
    const pending = [...records.jobs.keys()].some((id) => results.pendingFor(id) + outbox.pendingFor(id) > 0);
    return pending || this.scheduler.isBusy() || this.rounds.isBusy();
  }

  /** Some of the hosts that have URLs queued and must wait. */
  waits(): Wait[] {
    return [...this.scheduler.waiting].map((host) => waitOf(host, this.parts.records.host(host)));
  }

  /** What shared jobs have done here, and have left to do. */
  census(): HostCensus & { queued: number } {
    const shared = [...this.parts.records.jobs.values()].filter(({ job }) => !job.private);
    return { ...this.parts.records.census(), queued: shared.reduce((sum, { queued }) => sum + queued, 0) };
  }

  /** The hosts whose shared state lies here by right of ownership. Those that have work take it up again. */
  async *placedHosts(): AsyncGenerator<string> {
    const { records } = this.parts;
    for await (const host of records.journal.scan(KEYS.host(''))) {
      const { contacted, leaving, guest, queued } = records.host(host);
      const jobs = Object.keys(queued).flatMap((id) => records.jobs.get(id)?.job ?? []);
      const hasWork = jobs.some((job) => !job.private);
      if (hasWork) this.scheduler.wake(host);
      if (!guest && (contacted || leaving || hasWork)) yield host;
    }
  }

  /** A former crawler has parcels for the host. */
  expect(host: string): void {
    const { records } = this.parts;
    const site = records.host(host);
    site.offered = true;
    records.saveHost(host, site);
    this.scheduler.wake(host);
  }

  /** Forgets the URLs that the host's new crawler has `taken`, and packs the next parcel for it. */
  async handOver(host: string, taken: string[]): Promise<Packed | undefined> {
    const { records } = this.parts;
    if (!records.journal.get(KEYS.host(host)) || records.host(host).guest) return undefined;
    return this.scheduler.without(host, async () => {
      if (taken.length > 0) forget(this.parts, host, taken);
      const parcel = await pack(this.parts, host);
      if (parcel) return parcel;
      const site = records.host(host);
      site.contacted = site.leaving = undefined;
      records.saveHost(host, site);
      return undefined;
    });
  }

  /** Has the URLs fetched again, here or by the host's next crawler, since their results did not reach the swarm. */
  redo(host: string, unpublished: () => Promise<string[]>): Promise<void> {
    return this.scheduler.without(host, () => redo(this.parts, host, unpublished));
  }

  /** What the job's last round did at each host that it reached here. */
  async *work(id: string): AsyncGenerator<Counts & { host: string; queued: number }> {
    const { records } = this.parts;
    for await (const host of records.journal.scan(KEYS.work(id, ''))) {
      const { round: _, ...counts } = records.journal.get<Tally>(KEYS.work(id, host)) ?? emptyTally(0);
      const queued = records.host(host).queued[id] ?? 0;
      if (queued > 0 || Object.values(counts).some(Boolean)) yield { host, queued, ...counts };
    }
  }

  explain(url: string, isPrivate: boolean): Explanation | undefined {
    return explain(this.parts.records, isPrivate ? PRIVATE : PUBLIC, url, this.parts.world.policy.hold());
  }

  /** One hop of another crawler's robots.txt, which was redirected to a host of this one. */
  async fetchRobots(id: string, url: string): Promise<RobotsAnswer> {
    const { records, rules, world } = this.parts;
    const job = records.jobs.get(id)?.job;
    const refusal = job ? world.policy.refusal(job, hostOf(url)) : 'the job is not known';
    if (!job || refusal !== undefined) return { kind: 'refused', reason: refusal ?? '' };
    return (await rules.ask(job, url)) ?? { kind: 'failed', reason: 'the crawler is stopping' };
  }

  /** The public URLs that are indexed as pages. */
  async *pages(): AsyncGenerator<string> {
    const { records } = this.parts;
    for await (const url of records.journal.scan(KEYS.url(PUBLIC, ''))) {
      if (records.url(PUBLIC, url).emitted === AS_PAGE) yield url;
    }
  }

  /** Gives public URLs their PageRank, by which they are then fetched and refreshed. */
  async rank(ranks: Iterable<[url: string, rank: number]>): Promise<void> {
    const { records, frontier, refresher } = this.parts;
    for (const [url, rank] of ranks) {
      const record = records.url(PUBLIC, url);
      if (record.claims.length === 0 || record.rank === rank) continue;
      record.rank = rank;
      frontier.reorder(hostOf(url), url, record);
      if (record.refresh) refresher.schedule(PUBLIC, url, record);
      records.saveUrl(PUBLIC, url, record);
      await records.journal.room();
    }
  }

  /** Withdraws the claims of the given jobs. A page that no other job has reached is removed, and not refreshed. */
  async withdraw(selection: Selection, jobs: Set<string>, onPage: (url: string, fate: Fate) => void): Promise<void> {
    await withdraw(this.parts, this.scheduler, selection, jobs, onPage);
  }

  private async enter(id: string, leads: Lead[], admit: (job: Job, lead: Lead) => void): Promise<void> {
    const { records } = this.parts;
    for (const lead of leads) {
      const job = records.jobs.get(id)?.job;
      if (!job || job.state === 'cancelled') return;
      this.received.set(id, (this.received.get(id) ?? 0) + 1);
      if (lead.seed) this.forgive(hostOf(lead.url), records.jobs.get(id)?.began ?? 0);
      admit(job, lead);
      await records.journal.room();
    }
    // Whoever sent them now forgets them.
    await records.journal.sync();
  }

  /** Naming a seed again is a reason to try a failing host at once. A wait that the host asked for stands. */
  private forgive(host: string, began: number): void {
    const { records, world } = this.parts;
    const site = records.host(host);
    if (!site.resting || site.reason !== BACKING_OFF || (site.failedAt ?? 0) >= began) return;
    site.failures = 0;
    site.readyAt = Math.min(
      site.readyAt,
      world.clock.now() + Math.max(site.crawlDelayMs ?? 0, this.parts.settings.delayMs),
    );
    records.saveHost(host, site);
    this.scheduler.wake(host);
  }
}
