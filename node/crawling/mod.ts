import { Crawler, type Peers, type Result } from '../../crawl/mod.js';
import { Backoff, Chore } from '../chore.js';
import type { Core } from '../core.js';
import type { Write } from '../pages/publisher.js';
import { section } from '../world.js';
import { Blocks } from './blocks.js';
import { Consent } from './consent.js';
import type { CrawlerStatus, Crawling } from './contract.js';
import { Declines } from './declines.js';
import { Fates } from './fates.js';
import { Handover } from './handover.js';
import { Hidden } from './hidden.js';
import { JobBook } from './job-book.js';
import { Jobs } from './jobs.js';
import { describeWaits, Reports } from './progress.js';
import { Remover } from './removal.js';
import { Routing } from './routing.js';
import { why } from './why.js';
import { reportWork } from './work.js';

const HOST_BUDGET = 100_000;
/** Gossip may be missed, so a member's list of jobs is read this often. */
const CATCH_UP_MS = 30 * 60_000;

/** Registers its request handlers. */
export async function openCrawling(core: Core): Promise<Crawling> {
  const { world, settings, swarm } = core;
  const [frontier, signed, orders, hides, quotas, declined] = await Promise.all(
    ['c', 'cj', 'co', 'ch', 'cq', 'cd'].map((name) => section(world.store, name)),
  );
  const hidden = new Hidden(hides);
  const book: JobBook = new JobBook(core, signed, (job) => crawler.setJob(job));
  const consent = new Consent(core, quotas, book, hidden);
  const routing = new Routing(swarm, book);
  const handover = new Handover(core, book);
  const peers: Peers = {
    owns: (job, host, passed) => routing.owns(job, host, passed),
    canPass: (host, passed) => routing.canPass(host, passed),
    forward: (job, leads) => routing.forward(job, leads),
    fetchRobots: (job, url) => routing.fetchRobots(job, url),
    lease: (job, used, wantsMore) => jobs.lease(job, used, wantsMore),
    takeOver: (host) => handover.parcels(host),
  };
  let stopping = false;
  const crawler: Crawler = await Crawler.open(
    {
      store: frontier,
      clock: world.clock,
      random: world.random,
      fetcher: world.fetcher,
      read: (resource) => world.work.read(resource),
      peers,
      policy: consent,
      emit: (result) => publish(core, result),
      onError: (err) => world.log[stopping ? 'debug' : 'error']({ err }, 'the crawler met a fault and will try again'),
    },
    {
      delayMs: settings.crawlDelayMs,
      hostBudget: HOST_BUDGET,
      refreshesPerDay: settings.refreshPagesPerDay,
      bytesPerSecond: settings.maxBandwidth,
    },
  );
  routing.serve(crawler);
  handover.serve(crawler);
  const fates = new Fates(swarm, crawler);
  const reports = new Reports(swarm, book, crawler, consent);
  const jobs: Jobs = new Jobs({ core, store: orders, book, crawler, reports, fates }, hidden);
  const remover = new Remover(core, crawler, book, jobs, hidden);
  const declines = new Declines(core, declined, hidden);
  const blocks = new Blocks(core, hidden, remover, declines);
  const catchingUp = catchUpChore(core, book);
  await Promise.all([hidden.load(), book.load(), consent.load(), jobs.load(), declines.load()]);

  return {
    get busy() {
      const working = crawler.isBusy() || jobs.busy;
      return handover.busy || (working && consent.hold() === undefined);
    },
    declines,
    get changes() {
      return consent.requests + crawler.leadsReceived + jobs.changes;
    },
    crawl: (request) => jobs.crawl(request),
    job: (id) => jobs.status(id),
    jobs: () => jobs.list(),
    control: (id, action) => jobs.control(id, action),
    why: (url) => why({ core, book, fates, hidden, jobs }, url),
    remove: (request) => remover.remove(request),
    block: (hosts) => blocks.add(hosts),
    unblock: (hosts) => blocks.lift(hosts),
    blocked: () => hidden.blockedHosts(),
    hides: (url) => hidden.hides(url),
    reveal: (urls) => hidden.reveal(urls, () => false),
    pages: () => crawler.pages(),
    rank: (ranks) => crawler.rank(ranks),
    work: () => reportWork(core, crawler, book),
    status: () => statusOf(crawler, book, consent.hold(), jobs.standstill()),
    start() {
      book.listen();
      handover.start();
      crawler.start();
      jobs.start();
      declines.start();
      catchingUp.wake();
    },
    async stop() {
      stopping = true;
      await Promise.all([jobs.stop(), handover.stop(), declines.stop(), catchingUp.stop(), crawler.close()]);
      await Promise.all([book.written(), consent.save()]);
    },
  };
}

async function publish({ publisher }: Core, result: Result): Promise<void> {
  const { url } = result;
  let write: Write = { kind: 'removed', url };
  if (result.kind === 'page') write = { kind: 'page', page: result.page };
  else if (result.kind === 'alias') write = { kind: 'alias', url, target: result.target };
  // The publisher sees it through from here, and logs a refusal.
  const _outcomes = await publisher.publish([write], result.private ? 'private' : 'shared');
}

function catchUpChore({ world, swarm }: Core, book: JobBook): Chore {
  const backoff = new Backoff();
  return new Chore(world, "reading the swarm's crawl jobs", async () => {
    const others = swarm.roster.active().filter(({ id }) => id !== swarm.self);
    const peer = others.at(Math.floor(world.random() * others.length));
    return peer === undefined || (await book.catchUp(peer.id)) ? CATCH_UP_MS : backoff.next();
  });
}

/** Anyone on this machine may read the status, so it names no host of a private job. */
function statusOf(crawler: Crawler, book: JobBook, hold?: string, standstill?: string): CrawlerStatus {
  const { busiest, count, queued } = crawler.census();
  const waits = crawler.waits().map((wait) => {
    return wait.jobs.some((id) => book.get(id))
      ? wait
      : { ...wait, host: 'a private host', reason: wait.failing ? 'it is failing' : wait.reason };
  });
  const hosts = busiest.map(([host, fetched]) => ({ host, fetched }));
  return { hosts, hostCount: count, queued, waiting: hold ?? describeWaits(waits) ?? standstill };
}
