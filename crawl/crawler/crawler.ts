import { setMaxListeners } from 'node:events';
import type { Page } from '../read/page.js';
import { hostOf } from '../url/url.js';
import { Downloader } from './download/downloader.js';
import { ExampleReader, type ExampleAccess } from './download/example-reader.js';
import { Guidance } from './download/guidance.js';
import { Lookahead } from './download/lookahead.js';
import { NoticeDetector } from './download/notices.js';
import { OutcomeRecorder } from './download/outcome-recorder.js';
import { PageRenderer } from './download/page-renderer.js';
import { WallGuard } from './download/wall-guard.js';
import { Deduplicator } from './duplicates/deduplicator.js';
import { Soft404Detector } from './duplicates/soft-404.js';
import { type CrawlExplanation, explain, type HostWait, waitOf } from './explain.js';
import { FormFiller } from './forms/form-filler.js';
import { UrlAdmission } from './frontier/admission.js';
import { Frontier } from './frontier/frontier.js';
import { LinkStore } from './frontier/link-store.js';
import { PageBudget } from './frontier/page-budget.js';
import { HostStateTransfer, type PackedHostState } from './handover/handover.js';
import { type HeldBackUrls, heldBack } from './jobs/held-back.js';
import { JobLifecycle } from './jobs/job-lifecycle.js';
import { ClaimWithdrawal, type UrlSelection, type WithdrawalListener } from './jobs/withdrawal.js';
import { type FrontierEntry, isLive, type Job, PRIVATE, PUBLIC } from './model/job.js';
import type { CrawlerWorld, CrawlSettings, RobotsAnswer } from './model/ports.js';
import type { SkipCount } from './model/skip-reasons.js';
import { ForwardQueue } from './output/forward-queue.js';
import { ResultEmitter } from './output/result-emitter.js';
import { BACKING_OFF, endBackOff } from './politeness/delays.js';
import { PoliteFetcher } from './politeness/polite-fetcher.js';
import { RobotsCache } from './politeness/robots-cache.js';
import { SampleFetcher, type SampleResponse } from './politeness/sample-fetcher.js';
import { RefreshScheduler } from './refresh/refresh-scheduler.js';
import { SubresourceLoader } from './rendering/subresource-loader.js';
import { HostScheduler } from './scheduling/host-scheduler.js';
import { type CrawlBackpressure, HostWorker } from './scheduling/host-worker.js';
import { TopicScheduler } from './scheduling/topic-scheduler.js';
import { UrlProcessor } from './scheduling/url-processor.js';
import { accountOf, budgetUsed } from './state/account.js';
import { BufferedStore } from './state/buffered-store.js';
import {
  type CrawlCounts,
  CrawlRecords,
  emptyCounts,
  type HostStatistics,
  KEYS,
  type RoundCounts,
} from './state/records.js';
import { AS_PAGE } from './state/url-record.js';
import { HostRanking } from './topic/host-ranking.js';
import { LinkScorer } from './topic/link-scorer.js';
import { TrapDetector } from './traps/trap-detector.js';

/** One crawler's part of a job's present round. */
export interface CrawlerProgress extends CrawlCounts {
  /** `queued` counts the URLs in the frontier, and `resting` those of them whose hosts have a long wait. */
  queued: number;
  resting: number;
  /** How many host visits, results and forwarded entries are under way. */
  busy: number;
  /** How many entries have come from outside. Two polls with the same count prove that none came in between. */
  received: number;
  /** The URLs outside the job's roots that seeds have redirected to, and the folders of seeds that are pages. */
  landings: string[];
  /** How much of `maxPages` is used, which is more than `pages` if most URLs gave none. */
  used: number;
  /** The URLs that gave no page, by reason. */
  reasons: SkipCount[];
  /** For a job with a topic, the promise of the best URL that could be fetched here. */
  promise?: number;
}

/**
 * Turns URLs into pages. All its state is in its store, so it goes on where it was stopped or killed.
 *
 * The folders beside this file are layers, and each imports only from those listed before it.
 * - `model/`: jobs, frontier entries, and the interfaces that the crawler needs from its node.
 * - `scope/`: which URLs a job may follow, and the fixed rules against traps.
 * - `state/`: the buffered store, its keys and its records.
 * - `output/`: results for the index, and frontier entries for other crawlers.
 * - `politeness/`: delays, limits on requests, and the robots.txt cache.
 * - `rendering/`: answering the requests of a page whose scripts are run.
 * - `duplicates/`: exact duplicates, canonical URLs and soft 404s.
 * - `topic/`: what a job with a topic has learnt about links, and the ranking of its hosts.
 * - `frontier/`: the queues, their priority, admission to them, stored links and page budgets.
 * - `forms/`: sending search forms, and following their result lists.
 * - `traps/`: learning which URL patterns bring nothing new.
 * - `refresh/`: when each page is checked again.
 * - `download/`: fetching one URL, interpreting the response and recording the outcome.
 * - `handover/`: moving a host's state to its new crawler.
 * - `scheduling/`: which hosts are visited, and the loop that works off a host's queues.
 * - `jobs/`: a job's rounds and states, and withdrawing its pages.
 */
export class Crawler {
  private readonly stopping = new AbortController();
  private readonly received = new Map<string, number>();
  private readonly records: CrawlRecords;
  private readonly results: ResultEmitter;
  private readonly forwards: ForwardQueue;
  private readonly robots: RobotsCache;
  private readonly samples: SampleFetcher;
  private readonly frontier: Frontier;
  private readonly budget: PageBudget;
  private readonly ranking: HostRanking;
  private readonly topics: TopicScheduler;
  private readonly examples: ExampleReader;
  private readonly admission: UrlAdmission;
  private readonly refresher: RefreshScheduler;
  private readonly handover: HostStateTransfer;
  private readonly scheduler: HostScheduler;
  private readonly lifecycle: JobLifecycle;
  private readonly withdrawal: ClaimWithdrawal;

  /** Builds the parts from the lowest layer up. A lower part reaches a higher one only through a callback. */
  private constructor(
    private readonly world: CrawlerWorld,
    private readonly settings: CrawlSettings,
  ) {
    const { clock } = world;
    const { signal } = this.stopping;
    // Every request and every wait listens to the signal.
    setMaxListeners(0, signal);
    const records = (this.records = new CrawlRecords(new BufferedStore(world.store, clock, world.onError)));
    const results = (this.results = new ResultEmitter(records.store, world, signal));
    const forwards = (this.forwards = new ForwardQueue(records, world, signal));
    const requests = new PoliteFetcher(records, world, settings, signal);
    const robots = (this.robots = new RobotsCache(records, requests, world));
    this.samples = new SampleFetcher(records, requests, world);
    const soft404s = new Soft404Detector(records, requests, robots, world);
    const duplicates = new Deduplicator(records, results, world);
    const wake = (host: string): void => this.scheduler.wake(host);
    const scorer = new LinkScorer(records);
    const ranking = (this.ranking = new HostRanking(records, world));
    const frontier = (this.frontier = new Frontier(records, ranking, wake));
    this.budget = new PageBudget(records, world.peers, ranking, (id) =>
      records.job(id)?.topic ? this.topics.wakeLeaders(id) : this.lifecycle.wakeHosts(id),
    );
    this.topics = new TopicScheduler(records, frontier, this.budget, ranking, scorer, wake);
    const admission = (this.admission = new UrlAdmission(
      records,
      frontier,
      forwards,
      duplicates,
      scorer,
      world,
      (job, entry) => forms.accept(job, entry),
    ));
    const links = new LinkStore(records, frontier, admission, duplicates);
    const forms: FormFiller = new FormFiller(records, admission);
    const refresher = (this.refresher = new RefreshScheduler(records, frontier, world, settings.refreshesPerDay));
    const traps = new TrapDetector(records, frontier);
    const recorder = new OutcomeRecorder(
      records,
      frontier,
      admission,
      links,
      duplicates,
      robots,
      refresher,
      traps,
      forms,
      clock,
    );
    const renderer = new PageRenderer(records, new SubresourceLoader(requests, robots, world), world);
    const lookahead = new Lookahead(requests, robots, world);
    this.examples = new ExampleReader(lookahead, world);
    const walls = new WallGuard(records, lookahead, new NoticeDetector(records, lookahead, world), soft404s, world);
    const downloader = new Downloader(
      records,
      requests,
      robots,
      soft404s,
      walls,
      links,
      recorder,
      renderer,
      new Guidance(records, scorer, forms),
      world,
      signal,
    );
    this.handover = new HostStateTransfer(records, frontier, links, duplicates, refresher, requests, world);
    const processor = new UrlProcessor(
      records,
      this.budget,
      recorder,
      downloader,
      traps,
      this.topics,
      forms,
      this.handover,
      world,
      settings,
    );
    const backpressure: CrawlBackpressure = {
      waitForCapacity: () => results.waitForCapacity(),
      isBlocked: () => forwards.isFull() || world.policy.pauseReason() !== undefined,
    };
    const worker = new HostWorker(records, frontier, duplicates, this.handover, processor, backpressure, clock);
    this.scheduler = new HostScheduler(records, frontier, worker, processor, world, signal);
    this.lifecycle = new JobLifecycle(records, frontier, recorder, this.scheduler, world, signal);
    this.withdrawal = new ClaimWithdrawal(records, recorder, duplicates, results, this.scheduler);
  }

  static async open(world: CrawlerWorld, settings: CrawlSettings): Promise<Crawler> {
    await world.store.open({ passive: true });
    const crawler = new Crawler(world, settings);
    await crawler.records.load();
    await crawler.forwards.load();
    await crawler.scheduler.load();
    return crawler;
  }

  /** How many frontier entries have come from outside since the crawler was opened. */
  get entriesReceived(): number {
    return [...this.received.values()].reduce((sum, count) => sum + count, 0);
  }

  /** Resumes the work that is on disk. */
  start(): void {
    this.forwards.send();
    this.refresher.start();
    this.scheduler.dispatch();
    this.lifecycle.resume();
  }

  async close(): Promise<void> {
    this.stopping.abort();
    const { scheduler, refresher, forwards, lifecycle } = this;
    await Promise.allSettled([scheduler.stop(), refresher.stop(), forwards.stopped(), lifecycle.done()]);
    // If results could not be emitted, their URLs are still queued on disk.
    await this.records.store.close().catch(this.world.onError);
  }

  /** Adds a job, or brings it up to date. */
  setJob(job: Job): void {
    this.lifecycle.set(job);
  }

  /** Sends each entry to its host's crawler, which may be this one. Resolves once the entries are on disk here. */
  submit(id: string, entries: FrontierEntry[]): Promise<void> {
    return this.enter(id, entries, 'route');
  }

  /** Takes entries whose hosts are assigned to this crawler. Resolves once they are on disk. */
  accept(id: string, entries: FrontierEntry[]): Promise<void> {
    return this.enter(id, entries, 'take');
  }

  async progress(id: string): Promise<CrawlerProgress> {
    const landings = await this.lifecycle.landings(id);
    const reasons = await accountOf(this.records, id);
    const record = this.records.jobs.get(id);
    const { fetched, bytes, pages, aliases, skipped, failed } = record?.tally ?? emptyCounts(0);
    const counts = { fetched, bytes, pages, aliases, skipped, failed, used: record ? budgetUsed(record) : 0, reasons };
    const { queued = 0, resting = 0 } = record ?? {};
    this.topics.wakeLeaders(id);
    const busy = this.scheduler.visitsFor(id) + this.pendingFor(id);
    if (record && isLive(record.job)) this.budget.review(record.job, queued === resting && busy === 0);
    const promise = record && this.ranking.best(record.job);
    return { ...counts, queued, resting, busy, received: this.received.get(id) ?? 0, landings, promise };
  }

  /** Says why the URLs that the job has queued here are not fetched. Ask only while the job is idle. */
  heldBack(id: string): Promise<HeldBackUrls> {
    return heldBack(this.records, id, this.scheduler.waiting);
  }

  /** Whether anything is being fetched, emitted or forwarded, for a job or for a refresh. */
  isBusy(): boolean {
    const pending = [...this.records.jobs.keys()].some((id) => this.pendingFor(id) > 0);
    return pending || this.scheduler.isBusy() || this.lifecycle.isBusy();
  }

  /** Lists a bounded sample of the hosts that have URLs queued and must wait. */
  waits(): HostWait[] {
    return [...this.scheduler.waiting].map((host) => waitOf(host, this.records.host(host)));
  }

  /** Reports the hosts that shared jobs have fetched from here, and how many URLs those jobs have queued. */
  hostStatistics(): HostStatistics & { queued: number } {
    const shared = [...this.records.jobs.values()].filter(({ job }) => !job.private);
    return { ...this.records.hostStatistics(), queued: shared.reduce((sum, { queued }) => sum + queued, 0) };
  }

  /** Yields the hosts whose shared state this crawler holds as their owner, and wakes those that have work. */
  async *ownedHosts(): AsyncGenerator<string> {
    const { records } = this;
    for await (const host of records.store.scan(KEYS.host(''))) {
      const { contacted, leaving, guest, queued } = records.host(host);
      const jobs = Object.keys(queued).flatMap((id) => records.job(id) ?? []);
      const hasWork = jobs.some((job) => !job.private);
      if (hasWork) this.scheduler.wake(host);
      if (!guest && (contacted || leaving || hasWork)) yield host;
    }
  }

  /** Notes that the host's previous crawler has state to hand over, which the next visit collects. */
  expectHandover(host: string): void {
    this.records.updateHost(host, { offered: true });
    this.scheduler.wake(host);
  }

  /** Forgets the URLs that the host's new crawler has `taken`, and packs the next batch for it. */
  async handOver(host: string, taken: string[]): Promise<PackedHostState | undefined> {
    if (!this.handover.holds(host)) return undefined;
    return this.scheduler.withHostLocked(host, () => this.handover.nextBatch(host, taken));
  }

  /** Has the URLs fetched again, here or by the host's next crawler, since their results did not reach the swarm. */
  requeue(host: string, unpublished: () => Promise<string[]>): Promise<void> {
    return this.scheduler.withHostLocked(host, () => this.handover.requeue(host, unpublished));
  }

  /** Yields what the job's last round did at each host that it reached here. */
  async *countsByHost(id: string): AsyncGenerator<CrawlCounts & { host: string; queued: number }> {
    const { records } = this;
    for await (const host of records.store.scan(KEYS.work(id, ''))) {
      const { round: _, ...counts } = records.store.get<RoundCounts>(KEYS.work(id, host)) ?? emptyCounts(0);
      const queued = records.host(host).queued[id] ?? 0;
      if (queued > 0 || Object.values(counts).some(Boolean)) yield { host, queued, ...counts };
    }
  }

  explain(url: string, isPrivate: boolean): CrawlExplanation | undefined {
    return explain(this.records, isPrivate ? PRIVATE : PUBLIC, url, this.world.policy.pauseReason());
  }

  /** Fetches a URL of one of this crawler's hosts, to which another crawler's robots.txt request was redirected. */
  async fetchRobots(id: string, url: string): Promise<RobotsAnswer> {
    const { records, robots, world } = this;
    const job = records.job(id);
    const refusal = job ? world.policy.refusal(job, hostOf(url)) : 'the job is not known';
    if (!job || refusal !== undefined) return { kind: 'refused', reason: refusal ?? '' };
    return (await robots.fetchOnce(job, url)) ?? { kind: 'failed', reason: 'the crawler is stopping' };
  }

  /** Fetches a URL of any host once, if politeness and the operator's policy allow it. Nothing is emitted. */
  fetchSample(url: string): Promise<SampleResponse | undefined> {
    return this.samples.fetch(url);
  }

  /** Fetches a page that a topic is to be learnt from, and records nothing. A string says why there is no page. */
  readExample(url: string, access: ExampleAccess): Promise<Page | string> {
    return this.examples.read(url, access);
  }

  /** Yields the public URLs that are indexed as pages. */
  async *pages(): AsyncGenerator<string> {
    const { records } = this;
    for await (const url of records.store.scan(KEYS.url(PUBLIC, ''))) {
      if (records.url(PUBLIC, url).emitted === AS_PAGE) yield url;
    }
  }

  /** Gives public URLs their PageRank, by which they are then fetched and refreshed. */
  async rank(ranks: Iterable<[url: string, rank: number]>): Promise<void> {
    const { records, frontier, refresher } = this;
    for (const [url, rank] of ranks) {
      const record = records.url(PUBLIC, url);
      if (record.claims.length === 0 || record.rank === rank) continue;
      record.rank = rank;
      frontier.reorder(hostOf(url), url, record);
      if (record.refresh) refresher.schedule(PUBLIC, url, record);
      records.saveUrl(PUBLIC, url, record);
      await records.store.waitForCapacity();
    }
  }

  /** Withdraws the claims of the given jobs. A page that no other job has reached is removed, and not refreshed. */
  withdraw(selection: UrlSelection, jobs: Set<string>, onPage: WithdrawalListener): Promise<void> {
    return this.withdrawal.run(selection, jobs, onPage);
  }

  /** Yields the pages that a withdrawal of this job would remove, or keep for another job. */
  pagesOf(job: string): AsyncIterable<string> {
    return this.withdrawal.pagesOf(job);
  }

  /** Withdraws the jobs' claims on a host until their next pass, which fetches and emits its pages anew. */
  forget(host: string, jobs: Set<string>): Promise<void> {
    return this.withdrawal.run({ site: `${host}/` }, jobs, () => {}, true);
  }

  /** Schedules the refreshes that were dropped while the policy refused these hosts. */
  async resumeRefresh(accepts: (host: string) => boolean): Promise<void> {
    const { records, refresher } = this;
    for await (const host of records.store.scan(KEYS.host(''))) {
      for (const keyspace of accepts(host) ? ([PUBLIC, PRIVATE] as const) : []) {
        for await (const url of records.urls(keyspace, host)) {
          const record = records.url(keyspace, url);
          if (!record.outcome || record.refresh || record.claims.every(({ removed }) => removed !== undefined))
            continue;
          refresher.schedule(keyspace, url, record);
          records.saveUrl(keyspace, url, record);
          await records.store.waitForCapacity();
        }
      }
    }
  }

  private pendingFor(job: string): number {
    return this.results.pendingFor(job) + this.forwards.pendingFor(job);
  }

  private async enter(id: string, entries: FrontierEntry[], action: 'route' | 'take'): Promise<void> {
    const { records } = this;
    for (const entry of entries) {
      const job = records.job(id);
      if (!job || job.state === 'cancelled') return;
      this.received.set(id, (this.received.get(id) ?? 0) + 1);
      if (entry.seed) this.resetBackOff(hostOf(entry.url), records.jobs.get(id)?.began ?? 0);
      this.admission[action](job, entry);
      await records.store.waitForCapacity();
    }
    this.topics.afterArrival(id);
    // The sender deletes its copy of the entries once this resolves.
    await records.store.sync();
  }

  /** A seed that is submitted again ends its host's back-off. A wait that the host itself asked for is kept. */
  private resetBackOff(host: string, began: number): void {
    const { reason, failedAt = 0 } = this.records.host(host);
    if (reason !== BACKING_OFF || failedAt >= began) return;
    endBackOff(this.records.updateHost(host), this.world.clock.now() + this.settings.delayMs);
    this.scheduler.wake(host);
  }
}
