import { Mutex } from 'async-mutex';
import { type Crawler, hostOf, seedEntry } from '../../crawl/mod.js';
import {
  type JobProgress,
  JobRecord,
  JobState,
  type JobTotals,
  type LeaseRequest,
  type PeerId,
  Refusal,
} from '../../protocol/mod.js';
import { type Blocklist, isAmong } from '../blocklist/blocklist.js';
import type { Swarm } from '../membership/swarm.js';
import { BackgroundTask } from '../runtime/background-task.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { sum, withoutExamples } from './account.js';
import type { JobStatus } from './contract.js';
import { jobOf, type JobRegistry, MAX_JOB_BYTES } from './job-registry.js';
import { MemberPromises } from './member-promises.js';
import {
  hasQueuedUrls,
  isFull,
  type JobParts,
  nextRound,
  type OwnJob,
  PRIVATE_PART,
  privateBounds,
  privateId,
  statusOf,
  totalsOf,
  widen,
} from './own-job.js';
import type { ProgressReports } from './progress.js';
import { latestWithin, MAX_REMOVED, removedBy, urlOfEntry, withinReach } from './removed-urls.js';
import { SeedTracker } from './seeds.js';
import type { UrlStatusLookup } from './url-status.js';

const FIRST_POLL_MS = 50;
const POLL_MS = 300;
/** A finished job is polled this often while it has URLs queued at hosts with a long delay. */
const SLOW_POLL_MS = 60_000;
const MAX_LEASE = 64;

export interface JobContext {
  world: World;
  swarm: Swarm;
  store: Store;
  registry: JobRegistry;
  crawler: Crawler;
  reports: ProgressReports;
  statuses: UrlStatusLookup;
  blocklist: Pick<Blocklist, 'hasRemovals' | 'isRemoved'>;
}

/**
 * Coordinates one of this node's jobs: signs its versions, leases its page budget, widens its scope and detects its
 * end.
 *
 * A job has finished when two polls of all members in a row find nothing due and nothing changed.
 */
export class JobCoordinator {
  private readonly watching: BackgroundTask;
  private readonly mutex = new Mutex();
  private readonly saves = new Mutex();
  private readonly seeds: SeedTracker;
  private readonly promises = new MemberPromises();
  /** The members that may have done work on the job that they have not reported. */
  private readonly unreported = new Set<PeerId>();
  /** The members as of a running job's last step. One that is expelled is polled no more, and may have taken URLs. */
  private members: PeerId[] = [];
  private lastPoll = '';
  private polls = 0;
  /** It is true while the job waits for a member that does not answer, which may take long. */
  private stalled = false;

  constructor(
    private readonly context: JobContext,
    readonly record: OwnJob,
  ) {
    this.watching = new BackgroundTask(context.world, 'watching a crawl job', () =>
      this.mutex.runExclusive(() => this.watch()),
    );
    this.seeds = new SeedTracker(record, context.statuses);
  }

  get busy(): boolean {
    return this.record.state === JobState.running && !this.stalled;
  }

  /** Continues after a restart, which may have come between saving the job and signing it. */
  resume(): void {
    const { id, version, shared } = this.record;
    if (shared.seeds.length === 0 || this.context.registry.get(id)?.record.version !== version) this.announce();
    // The stored record may not name every member that worked on the job.
    if (this.record.state === JobState.running && shared.seeds.length > 0) {
      const { roster, admissions } = this.context.swarm;
      for (const peer of [...roster.all().map((member) => member.id), ...admissions.expelled])
        this.unreported.add(peer);
    }
    this.watching.wake();
  }

  async stop(): Promise<void> {
    await this.watching.stop();
    await Promise.all([this.mutex.waitForUnlock(), this.saves.waitForUnlock()]);
  }

  /** Starts a new round if the job has ended, and resumes it if it is paused. */
  run(parts: JobParts): Promise<void> {
    return this.mutex.runExclusive(async () => {
      const { record } = this;
      if (record.state === JobState.running && record.round > 0) return;
      if (record.state !== JobState.paused) {
        Object.assign(record, parts, nextRound(record));
        this.seeds.clear();
      }
      await this.change(JobState.running);
    });
  }

  /** Changes the job's state to `to`, but only if it is one of `from`. */
  transition(from: JobState[], to: JobState): Promise<void> {
    return this.mutex.runExclusive(async () => {
      if (!from.includes(this.record.state)) return;
      await this.change(to);
      // Gossip is only best effort, and the operator expects the requests to have stopped.
      if (to !== JobState.running) await this.poll();
      await this.save();
    });
  }

  /** Records that some of the job's pages were removed. No more are counted than it has stored. */
  async noteRemoved(pages: number): Promise<void> {
    if (pages === 0) return;
    this.record.removedPages = Math.min(totalsOf(this.record).pages, (this.record.removedPages ?? 0) + pages);
    await this.save();
  }

  /** Takes the job off the list. It is cancelled, since a job that has failed would still try its hosts. */
  async clear(): Promise<void> {
    await this.transition([JobState.finished], JobState.cancelled);
    this.record.cleared = true;
    await this.save();
  }

  /** Names removed URLs and sites in the signed job, and has its crawlers ask this node about all others. */
  exclude(entries: string[]): Promise<void> {
    return this.mutex.runExclusive(async () => {
      const { request, shared, state, removed = [] } = this.record;
      if (state === JobState.cancelled || shared.seeds.length === 0) return;
      const fresh = withinReach({ ...shared, scope: request.scope }, entries).filter((each) => !removed.includes(each));
      if (fresh.length === 0 && !this.hasUnannouncedRemovals()) return;
      this.record.removed = [...removed, ...fresh].slice(-MAX_REMOVED);
      await this.change(state);
    });
  }

  /** Walks an unfinished job's links again if it may reach one of the hosts, since a block drops their queued URLs. */
  revisit(hosts: string[]): Promise<void> {
    return this.mutex.runExclusive(async () => {
      const { record } = this;
      const { request, shared, private: own, state, removed = [] } = record;
      const names = new Set(hosts);
      const isNamed = (entry: string): boolean => isAmong(names, hostOf(urlOfEntry(entry)));
      const isWide = request.scope === 'domain' || request.scope === 'web';
      const starts = [...shared.seeds, ...shared.roots, ...own.seeds, ...own.roots];
      if ((state !== JobState.running && state !== JobState.paused) || !(isWide || starts.some(isNamed))) return;
      // A stored job may name a blocked host as removed, and its crawlers then avoid that host for the whole round.
      const kept = removed.filter((entry) => !isNamed(entry) || this.context.blocklist.isRemoved(urlOfEntry(entry)));
      if (kept.length < removed.length) Object.assign(record, nextRound(record), { removed: kept });
      else record.pass++;
      await this.change(state);
    });
  }

  /** Starts a new pass if a member that worked on the job is gone, so that other members rebuild its frontier. */
  recover(): void {
    if (this.lostWorkers().length > 0) this.watching.wake();
  }

  async lease(holder: PeerId | undefined, { round, used, wantsMore, promise }: LeaseRequest): Promise<number> {
    const { leases, request } = this.record;
    if (round !== this.record.round) throw new Refusal('not-ready', 'that round of the job is over');
    const name = holder ?? PRIVATE_PART;
    leases[name] = used;
    const left = Math.max(0, (request.maxPages ?? 0) - Object.values(leases).reduce((a, b) => a + b));
    // Leases shrink as the budget runs out, so that one slow host cannot hold all of the remaining pages.
    const share = Math.ceil(left / (2 * Math.max(1, this.context.swarm.roster.placement.members.length)));
    const most = this.record.topic ? this.topicLease(name, wantsMore, promise) : MAX_LEASE;
    const allowed = (leases[name] = used + (wantsMore ? Math.min(share, most) : 0));
    if (allowed > used) await this.save();
    return allowed;
  }

  status(): JobStatus {
    return statusOf(this.record, this.context.swarm.self, this.seeds.list());
  }

  /** If the turn has passed to a member that was refused, a poll has it ask again. */
  private topicLease(member: PeerId, wantsMore: boolean, promise?: number): number {
    this.promises.note(member, promise);
    const most = wantsMore ? this.promises.grant(member) : 0;
    if (this.promises.takeDueRefusal()) this.watching.wake();
    return most;
  }

  private async change(state: JobState): Promise<void> {
    this.record.state = state;
    this.record.version++;
    this.lastPoll = '';
    this.polls = 0;
    await this.save();
    this.announce();
    this.watching.wake();
  }

  private hasUnannouncedRemovals(): boolean {
    const { registry, blocklist } = this.context;
    const signed = registry.get(this.record.id)?.record;
    return (
      blocklist.hasRemovals && signed !== undefined && signed.version <= this.record.version && !signed.hasRemovals
    );
  }

  private startPass(): Promise<void> {
    this.record.pass++;
    return this.change(JobState.running);
  }

  private announce(): void {
    const { registry, crawler, blocklist } = this.context;
    const { id, key, version, round, pass, state, request, shared, private: own, totals, removed = [] } = this.record;
    const { private: _, like: _examples, ...bounds } = request;
    const record = { ...bounds, topic: this.record.topic, key, version, round, pass, state, removed: [] };
    if (shared.seeds.length > 0) {
      const reported = Object.entries(totals).flatMap(([name, each]) => (name === PRIVATE_PART ? [] : each));
      const bare = {
        ...record,
        roots: shared.roots,
        totals: sum(reported) as JobTotals,
        hasRemovals: blocklist.hasRemovals || undefined,
      };
      if (JobRecord.encode(bare).length > MAX_JOB_BYTES / 2) bare.totals = withoutExamples(bare.totals);
      registry.issue({ ...bare, removed: latestWithin(removed, MAX_JOB_BYTES - JobRecord.encode(bare).length) });
    }
    if (own.seeds.length > 0) {
      const job = jobOf(privateId(id), { ...record, ...privateBounds(this.record) }, true);
      crawler.setJob({ ...job, private: true, typed: own.typed, credentials: own.credentials });
    }
  }

  private save(): Promise<void> {
    const { id } = this.record;
    return this.saves.runExclusive(() =>
      this.context.store.put(Buffer.from(id), Buffer.from(JSON.stringify(this.record)), DURABLY),
    );
  }

  private lostWorkers(): PeerId[] {
    const { self, roster, admissions } = this.context.swarm;
    const isLost = (peer: PeerId): boolean =>
      roster.get(peer)?.absence !== undefined || (peer !== self && admissions.isExpelled(peer));
    const expelled = this.members.filter((peer) => peer !== self && admissions.isExpelled(peer));
    return [...Object.keys(this.record.totals), ...this.unreported].filter(isLost).concat(expelled);
  }

  private async watch(): Promise<number | undefined> {
    const { record } = this;
    const { crawler } = this.context;
    if (record.state === JobState.cancelled) return undefined;
    if (record.shared.seeds.length > 0 && this.hasUnannouncedRemovals()) await this.change(record.state);
    if (record.state === JobState.paused) return undefined;
    const lost = this.lostWorkers();
    const isShared = record.state === JobState.running && record.shared.seeds.length > 0;
    this.members = isShared ? this.context.swarm.roster.active().map(({ id }) => id) : [];
    for (const peer of lost) {
      delete record.totals[peer];
      delete record.leases[peer];
      this.unreported.delete(peer);
    }
    if (lost.length > 0) await this.startPass();
    if (record.seeded < record.pass) {
      const isRemoved = removedBy(record.removed ?? []);
      await crawler.submit(record.id, record.shared.seeds.filter((url) => !isRemoved(url)).map(seedEntry));
      await crawler.submit(privateId(record.id), record.private.seeds.map(seedEntry));
      record.seeded = record.pass;
      await this.save();
    }
    if (record.state === JobState.finished && !hasQueuedUrls(record)) return undefined;

    const before = JSON.stringify(record.totals);
    const { reports, missing } = await this.poll();
    if (widen(record, reports)) {
      await this.startPass();
      return 0;
    }
    const all = [...reports.values()];
    const due = all.some(({ totals, deferred }) => (totals?.queued ?? 0) > deferred);
    const idle = missing.length === 0 && all.every(({ busy }) => busy === 0) && (!due || isFull(record));
    const poll = JSON.stringify([...reports]);
    const ended = idle && poll === this.lastPoll;
    this.stalled = missing.length > 0 && poll === this.lastPoll;
    this.lastPoll = poll;
    if (record.state === JobState.finished) {
      // A host that failed is still tried, and may have come back.
      if (JSON.stringify(record.totals) !== before) {
        if (record.unfetched?.length) await this.seeds.lookUp(true);
        await this.save();
      }
      return hasQueuedUrls(record) ? SLOW_POLL_MS : undefined;
    }

    await this.seeds.lookUp(ended);
    if (ended) {
      await this.change(JobState.finished);
      // The poll carries the final state to members that missed the gossip. They would otherwise count the next job as
      // part of this crawl, and not fetch its pages again.
      await this.poll();
    }
    // Polls start fast so that a small job ends promptly, and slow down so that a long one is cheap to watch.
    return idle ? FIRST_POLL_MS / 5 : Math.min(POLL_MS, FIRST_POLL_MS * ++this.polls);
  }

  /** Asks all members for their progress. `missing` lists those that may be working on the job and did not answer. */
  private async poll(): Promise<{ reports: Map<PeerId, JobProgress>; missing: PeerId[] }> {
    const { record } = this;
    const { registry, reports: source } = this.context;
    const entry = record.shared.seeds.length > 0 ? registry.get(record.id) : undefined;
    const answers = entry ? await source.everywhere(entry) : new Map<PeerId, JobProgress | undefined>();
    if (record.private.seeds.length > 0) answers.set(PRIVATE_PART, await source.here(privateId(record.id)));
    const reports = new Map<PeerId, JobProgress>();
    const missing: PeerId[] = [];
    for (const [peer, report] of answers) {
      this.unreported[report ? 'delete' : 'add'](peer);
      this.promises.note(peer, report?.promise);
      if (report) reports.set(peer, report);
      else if (this.mayInvolve(peer)) missing.push(peer);
      const totals = report?.totals && sum([report.totals]);
      // An ended job's failure stands while its host is being tried again.
      const isRetry =
        record.state === JobState.finished &&
        totals &&
        (record.totals[peer]?.unreachable ?? 0) > 0 &&
        totals.pages === record.totals[peer].pages &&
        totals.queued > report.deferred;
      if (isRetry) continue;
      if (totals && (report.received > 0 || Object.values(totals).flat().some(Boolean))) record.totals[peer] = totals;
    }
    this.promises.retain(answers);
    // Recording the member here makes the job start a new pass if that member is reported absent.
    for (const peer of missing) record.totals[peer] ??= sum([]);
    const unreachable =
      missing.length > 0 ? `the member ${missing[0]} does not answer; its hosts wait for it` : undefined;
    record.waiting = unreachable ?? [...reports.values()].find(({ waiting }) => waiting)?.waiting?.slice(0, 500);
    return { reports, missing };
  }

  private mayInvolve(peer: PeerId): boolean {
    const { request, shared, totals } = this.record;
    if (peer in totals || request.scope === 'domain' || request.scope === 'web') return true;
    const hosts = [...shared.seeds.map(hostOf), ...shared.roots.map((root) => root.split('/', 1)[0])];
    return hosts.some((host) => this.context.swarm.roster.placement.crawlerOf(host) === peer);
  }
}
