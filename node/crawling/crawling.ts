import { Crawler, type CrawlPeers, type CrawlResult } from '../../crawl/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { DeclinedPartitions } from '../blocklist/declined-partitions.js';
import { HiddenPages } from '../blocklist/hidden-pages.js';
import type { Departure } from '../membership/departure.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import type { Publisher, Write } from '../replication/publisher.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { section, type SectionName } from '../storage/sections.js';
import { Blocks } from './blocks.js';
import type { CrawlerStatus, Crawling } from './contract.js';
import { CrawlPolicy } from './crawl-policy.js';
import { stopExpelledJobs } from './expelled-jobs.js';
import { Handover } from './handover.js';
import { HeaderLookup } from './headers.js';
import { JobRegistry } from './job-registry.js';
import { Jobs } from './jobs.js';
import { countPages } from './page-count.js';
import { describeWaits, ProgressReports } from './progress.js';
import { RemovalCheck } from './removal-check.js';
import { Remover } from './removal.js';
import { FrontierRouter } from './routing.js';
import { Unsharer } from './unsharing.js';
import { UrlStatusLookup } from './url-status.js';
import { why } from './why.js';
import { reportWork } from './work-report.js';

const HOST_BUDGET = 100_000;
/** Gossip may be missed, so a member's list of jobs is read this often. */
const CATCH_UP_MS = 30 * 60_000;

/** What crawling uses of the layers below it. */
export interface CrawlingDependencies {
  swarm: Swarm;
  shared: PageStore;
  own: PageStore;
  publisher: Publisher;
  departure: Departure;
  blocklist: Blocklist;
  declined: DeclinedPartitions;
}

/** Puts the crawler and its jobs together, and registers their request handlers. */
export async function openCrawling(
  world: World,
  settings: NodeSettings,
  { swarm, shared, own, publisher, departure, blocklist, declined }: CrawlingDependencies,
): Promise<Crawling> {
  const open = (name: SectionName): Promise<Store> => section(world.store, name);
  const registry: JobRegistry = new JobRegistry(world, swarm, await open('signedJobs'), (job) => crawler.setJob(job));
  const quotas = await open('crawlQuotas');
  const policy = new CrawlPolicy(world, settings, swarm.rpc.health.banned, quotas, registry, blocklist);
  const routing = new FrontierRouter(swarm, registry);
  const handover = new Handover(world, swarm, publisher, registry);
  const peers: CrawlPeers = {
    owns: (job, host, passed) => routing.owns(job, host, passed),
    hasNextCandidate: (host, passed) => routing.canPass(host, passed),
    forward: (job, entries) => routing.forward(job, entries),
    fetchRobots: (job, url) => routing.fetchRobots(job, url),
    lease: (job, used, wantsMore, promise) => jobs.lease(job, used, wantsMore, promise),
    removal: (job, url, hasHistory) => removals.check(job, url, hasHistory),
    storedTitle: (job, url) => headers.pageTitle(url, job.private),
    takeOver: (host) => handover.takeOver(host),
  };
  let stopping = false;
  const crawler: Crawler = await Crawler.open(
    {
      store: await open('frontier'),
      clock: world.clock,
      random: world.random,
      fetcher: world.fetcher,
      renderer: world.renderer,
      read: (resource) => world.work.read(resource),
      peers,
      policy,
      emit: (result) => publish(publisher, result),
      onError: (err) => {
        // The publisher is interrupted before the crawler is told to stop.
        const expected = stopping || (err instanceof NodeError && err.code === 'stopping');
        world.log[expected ? 'debug' : 'error']({ err }, 'the crawler met a fault and will try again');
      },
    },
    {
      delayMs: settings.crawlDelayMs,
      hostBudget: HOST_BUDGET,
      refreshesPerDay: settings.refreshPagesPerDay,
      bytesPerSecond: settings.maxBandwidth,
    },
  );
  routing.serve(crawler);
  handover.serve(crawler, departure);
  const statuses = new UrlStatusLookup(swarm, crawler);
  const reports = new ProgressReports(swarm, registry, crawler, policy);
  const store = await open('ownJobs');
  const jobs: Jobs = new Jobs({ world, swarm, store, registry, crawler, reports, statuses, blocklist }, blocklist);
  const headers: HeaderLookup = new HeaderLookup(swarm, own);
  const hidden = {
    shared: await HiddenPages.open(world.store, 'shared'),
    private: await HiddenPages.open(world.store, 'private'),
  };
  const removals: RemovalCheck = new RemovalCheck(swarm, registry, headers, blocklist, jobs);
  const remover = new Remover(swarm, publisher, headers, crawler, registry, jobs, blocklist, Object.values(hidden));
  const stores = { shared, private: own };
  const blocks = new Blocks({ swarm, stores, hidden, publisher, blocklist, declined, crawler, registry, jobs });
  const restoring = new BackgroundTask(world, 'bringing back the pages of unblocked hosts', async () => {
    await blocks.restore();
    return undefined;
  });
  const unsharer = new Unsharer(swarm, shared, publisher, headers, jobs);
  const catchingUp = catchUpTask(world, swarm, registry);
  const expelledJobs = stopExpelledJobs(world, swarm, registry, crawler);
  await Promise.all([registry.load(), policy.load(), jobs.load()]);

  return {
    get busy() {
      const working = crawler.isBusy() || jobs.busy;
      return handover.busy || (working && policy.pauseReason() === undefined);
    },
    get changes() {
      return policy.requests + crawler.entriesReceived + jobs.changes;
    },
    crawl: async (request) => ({ ...(await jobs.crawl(request)), withdrawn: await unsharer.withdraw(request) }),
    job: (id) => jobs.status(id),
    jobs: () => jobs.list(),
    control: (id, action) => jobs.control(id, action),
    why: (url) => why({ ...swarm, fetcher: world.fetcher, headers, registry, statuses, blocklist, jobs }, url),
    countPages: (sites) => countPages(headers, publisher, blocklist, sites),
    countJobPages: (id) => remover.countJobPages(id),
    remove: (request) => remover.remove(request),
    block: (hosts, options) => blocks.add(hosts, options),
    unblock: (hosts) => blocks.remove(hosts),
    pages: () => crawler.pages(),
    fetchSample: (url) => crawler.fetchSample(url),
    selectors: () =>
      registry.all().flatMap(({ record: { keep, drop } }) => (keep.length + drop.length > 0 ? { keep, drop } : [])),
    rank: (ranks) => crawler.rank(ranks),
    workReport: () => reportWork(swarm, shared, crawler, registry),
    status: () => statusOf(crawler, registry, policy.pauseReason(), jobs.stallReason()),
    start() {
      registry.listen();
      handover.start();
      crawler.start();
      jobs.start();
      catchingUp.wake();
      restoring.wake();
      expelledJobs.wake();
    },
    async stop() {
      stopping = true;
      await expelledJobs.stop();
      await Promise.all([jobs.stop(), handover.stop(), catchingUp.stop(), restoring.stop(), crawler.close()]);
      await Promise.all([registry.written(), policy.save()]);
    },
  };
}

async function publish(publisher: Publisher, result: CrawlResult): Promise<void> {
  const { url } = result;
  let write: Write = { kind: 'removed', url };
  if (result.kind === 'page') write = { kind: 'page', page: result.page };
  else if (result.kind === 'alias') write = { kind: 'alias', url, target: result.target };
  // The publisher delivers the write in the background, and logs it if the replicas refuse it.
  const _outcomes = await publisher.publish([write], result.private ? 'private' : 'shared');
}

function catchUpTask(
  world: World,
  { roster, self }: Pick<Swarm, 'roster' | 'self'>,
  registry: JobRegistry,
): BackgroundTask {
  const backoff = new Backoff();
  return new BackgroundTask(world, "reading the swarm's crawl jobs", async () => {
    const others = roster.active().filter(({ id }) => id !== self);
    const peer = others.at(Math.floor(world.random() * others.length));
    return peer === undefined || (await registry.catchUp(peer.id)) ? CATCH_UP_MS : backoff.next();
  });
}

/** Anyone on this machine may read the status, so it names no host of a private job. */
function statusOf(crawler: Crawler, registry: JobRegistry, hold?: string, stallReason?: string): CrawlerStatus {
  const { busiest, count, queued } = crawler.hostStatistics();
  const waits = crawler.waits().map((wait) => {
    return wait.jobs.some((id) => registry.get(id))
      ? wait
      : { ...wait, host: 'a private host', reason: wait.failing ? 'it is failing' : wait.reason };
  });
  const hosts = busiest.map(([host, fetched]) => ({ host, fetched }));
  return { hosts, hostCount: count, queued, waiting: hold ?? describeWaits(waits) ?? stallReason };
}
