import { hash } from 'node:crypto';
import { hostOf, type Job, rootFor } from '../../crawl/mod.js';
import { JobState, LEASE_PAGES, Refusal } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Visibility } from '../pages/repository.js';
import { NodeError } from '../runtime/errors.js';
import { chunks, groupBy } from '../runtime/grouping.js';
import { sum, summarise } from './account.js';
import { parseAddress } from './address.js';
import type { CrawlRequest, JobAction, JobStatus } from './contract.js';
import { describeScope } from './descriptions.js';
import { type JobContext, JobCoordinator } from './job-coordinator.js';
import { jobId, jobOf, type RegisteredJob } from './job-registry.js';
import { isFull, type JobParts, type OwnJob, privateId, privateScope, totalsOf } from './own-job.js';
import { boundsOf, countCovered, remainingOfForeign, remainingOfOwn } from './remaining-pages.js';
import { badRequest, type CheckedRequest, checkRequest, credentialsOf, rootsOf } from './request.js';
import { topicOf } from './topic.js';

const LOOKUPS_AT_ONCE = 32;

const { running, paused, finished, cancelled } = JobState;
const TRANSITIONS = {
  pause: { from: [running, finished], to: paused },
  resume: { from: [paused], to: running },
  cancel: { from: [running, paused, finished], to: cancelled },
};

/** Starts, lists and steers jobs for the operator. */
export class Jobs {
  private readonly coordinators = new Map<string, JobCoordinator>();

  constructor(
    private readonly context: JobContext,
    private readonly blocklist: Blocklist,
  ) {
    const { rpc, roster } = context.swarm;
    rpc.handle(LEASE_PAGES, async (request, from) => {
      const coordinator = this.coordinators.get(request.id);
      if (!coordinator || !roster.get(from))
        throw new Refusal('not-ready', 'this node does not know that job or member');
      return { allowed: await coordinator.lease(from, request) };
    });
  }

  get busy(): boolean {
    return [...this.coordinators.values()].some(({ busy }) => busy);
  }

  /** Grows whenever a job of this node's changes its state. */
  get changes(): number {
    return this.records.reduce((total, { version }) => total + version, 0);
  }

  /** Lists the ids under which the crawler runs the private parts of this node's jobs. */
  privateIds(): string[] {
    return [...this.coordinators.keys()].map(privateId);
  }

  /** Lists this node's jobs that have a shared part. */
  sharedJobs(): OwnJob[] {
    return this.records.filter(({ shared }) => shared.seeds.length > 0);
  }

  /** Says why one of this node's jobs is making no progress, if there is such a job. */
  stallReason(): string | undefined {
    const { records } = this;
    const pause = records.find(({ state }) => state === paused);
    if (pause) return `job ${pause.id} is paused; resume it, or run its command again`;
    const stalled = records.find((job) => job.waiting && job.state !== cancelled && job.private.seeds.length === 0);
    const full = records.find((job) => job.state === finished && isFull(job) && totalsOf(job).queued > 0);
    return stalled?.waiting ?? (full && `job ${full.id} has reached its --max-pages, so its other URLs stay queued`);
  }

  /** Tells whether the URL is on the non-public origin of one of the operator's seeds. No peer may learn of it. */
  isInternal(url: string): boolean {
    return this.records.some((job) => job.private.typed.some((origin) => hostOf(`${origin}/`) === hostOf(url)));
  }

  async load(): Promise<void> {
    for await (const bytes of this.context.store.values()) {
      const record = JSON.parse(bytes.toString()) as OwnJob;
      this.coordinators.set(record.id, new JobCoordinator(this.context, record));
    }
  }

  start(): void {
    for (const coordinator of this.coordinators.values()) coordinator.resume();
    this.context.swarm.membership.onChange(() => this.coordinators.forEach((coordinator) => coordinator.recover()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.coordinators.values()].map((coordinator) => coordinator.stop()));
  }

  async lease(
    { id, round, private: isPrivate }: Job,
    used: number,
    wantsMore: boolean,
    promise?: number,
  ): Promise<number> {
    const { registry, swarm } = this.context;
    const request = { id, round, used, wantsMore, promise };
    if (isPrivate) return (await this.coordinators.get(id.slice(0, -1))?.lease(undefined, request)) ?? 0;
    return (await swarm.rpc.call(registry.get(id)?.owner ?? swarm.self, LEASE_PAGES, request)).allowed;
  }

  async crawl(typed: CrawlRequest): Promise<JobStatus> {
    const { world, swarm } = this.context;
    const { seeds, ...request } = checkRequest(typed);
    await this.checkCanCrawl(seeds, request);
    const credentials = credentialsOf(typed);
    const parts = await this.split(seeds, request, credentials);
    if (typed.publicOnly && parts.private.typed.length > 0) {
      throw new NodeError(
        'not-public',
        'a seed is not on a public address, or needs a password; only the operator may crawl it',
      );
    }
    const asTyped = credentials
      ? [...typed.seeds, ...(typed.like ?? [])].map(parseAddress).map((seed) => seed.credentials?.url ?? seed.url)
      : seeds;
    // Only this node can compute the signature, so nobody can guess a private seed from the key.
    const command = hash('sha256', JSON.stringify([asTyped.toSorted(), request]));
    const key = hash('sha256', world.signer.sign(Buffer.from(`rookery/job-key/${command}`)), 'base64url').slice(0, 22);
    const id = jobId(swarm.self, key);
    const { state = finished } = this.coordinators.get(id)?.record ?? {};
    const isNewRound = state === finished || state === cancelled;
    if (isNewRound) parts.topic = await topicOf(this.context.crawler, world.fetcher, request, parts);
    let coordinator = this.coordinators.get(id);
    if (!coordinator) {
      // The swarm may know versions that this node has lost, if its folder was restored.
      const { version = 0, round = 0, pass = 0 } = this.context.registry.get(id)?.record ?? {};
      const counters = { version, round, pass, seeded: 0, leases: {}, totals: {} };
      const stored = { id, key, request: { ...request, widensToFolder: true } };
      coordinator = new JobCoordinator(this.context, { ...stored, ...parts, state: finished, ...counters });
      this.coordinators.set(id, coordinator);
    }
    await this.run(coordinator, parts);
    return this.ownStatus(coordinator);
  }

  async status(prefix: string): Promise<JobStatus> {
    const found = this.find(prefix);
    return found instanceof JobCoordinator ? this.ownStatus(found) : this.foreignStatus(found);
  }

  list(): Promise<JobStatus[]> {
    const own = [...this.coordinators.values()].filter(({ record }) => !record.cleared);
    const foreign = this.context.registry.all().filter(({ id }) => !this.coordinators.has(id));
    return Promise.all([
      ...own.map((each) => this.ownStatus(each)),
      ...foreign.map((each) => this.foreignStatus(each)),
    ]);
  }

  async control(prefix: string, action: JobAction): Promise<JobStatus> {
    const coordinator = this.own(prefix);
    const { id, state, request, shared, private: own, topic, removedPages = 0 } = coordinator.record;
    if (action === 'resume' && state === cancelled) {
      throw new NodeError('job-cancelled', `job ${id} was cancelled; restart it, or run its command again`);
    }
    if (action === 'restart') {
      await this.checkCanCrawl([...shared.seeds, ...own.seeds], request);
      await this.run(coordinator, { shared, private: own, topic });
    } else if (action === 'clear') {
      if (state === running || state === paused) throw badRequest(`job ${id} has not ended; cancel it first`);
      if (totalsOf(coordinator.record).pages > removedPages) throw badRequest(`job ${id} has pages; remove them first`);
      await coordinator.clear();
    } else await coordinator.transition(TRANSITIONS[action].from, TRANSITIONS[action].to);
    return this.ownStatus(coordinator);
  }

  /** Takes these pages off the counts of the jobs that cover them. `visibility` names the only part that has lost them. */
  async noteRemoved(urls: string[], visibility?: Visibility): Promise<void> {
    for (const coordinator of urls.length > 0 ? this.coordinators.values() : []) {
      const { record } = coordinator;
      const parts = visibility ? [record[visibility]] : [record.shared, record.private];
      await coordinator.noteRemoved(countCovered(record.request, parts, urls));
    }
  }

  /** Tells this node's jobs of shared URLs and sites that were removed. */
  async exclude(entries: string[]): Promise<void> {
    for (const coordinator of this.coordinators.values()) await coordinator.exclude(entries);
  }

  /** Has this node's unfinished jobs go back to hosts that were unblocked. */
  async revisit(hosts: string[]): Promise<void> {
    for (const coordinator of this.coordinators.values()) await coordinator.revisit(hosts);
  }

  own(prefix: string): JobCoordinator {
    const found = this.find(prefix);
    if (found instanceof JobCoordinator) return found;
    throw new NodeError(
      'not-your-job',
      `job ${found.id} belongs to ${found.owner}; to keep this node out of it, block its hosts or use --crawl-for self`,
    );
  }

  private get records(): OwnJob[] {
    return [...this.coordinators.values()].map(({ record }) => record);
  }

  private async checkCanCrawl(seeds: string[], { render }: Pick<CheckedRequest, 'render'>): Promise<void> {
    const { renderer } = this.context.world;
    const blocked = seeds.map(hostOf).find((host) => this.blocklist.isBlocked(host));
    if (blocked !== undefined) throw new NodeError('blocked', `${blocked} is blocked on this node; unblock it first`);
    const fault = render && (renderer ? await renderer.fault() : 'this node has no browser');
    if (fault !== undefined) throw new NodeError('no-browser', `cannot render pages: ${fault}`);
  }

  /** A new round brings back what was removed of the job's sites. */
  private async run(coordinator: JobCoordinator, parts: JobParts): Promise<void> {
    const { state, request } = coordinator.record;
    if (state === finished || state === cancelled) {
      const seeds = [...parts.shared.seeds, ...parts.private.seeds];
      const bounds = boundsOf(request, seeds);
      await this.blocklist.unhide(seeds, (url) => rootFor(bounds, url) !== undefined);
    }
    await coordinator.run(parts);
  }

  private async ownStatus(coordinator: JobCoordinator): Promise<JobStatus> {
    const status = coordinator.status();
    const remaining = await remainingOfOwn(coordinator.record, status.pages, this.blocklist, this.context.crawler);
    return { ...status, remaining };
  }

  private find(prefix: string): JobCoordinator | RegisteredJob {
    const known = new Set([...this.coordinators.keys(), ...this.context.registry.all().map(({ id }) => id)]);
    const ids = prefix === '' ? [] : [...known].filter((id) => id.startsWith(prefix));
    if (ids.length > 1) throw badRequest(`${ids.length} jobs start with ${prefix}; give more of the id`);
    const found = this.coordinators.get(ids[0]) ?? this.context.registry.get(ids[0]);
    if (found) return found;
    throw new NodeError(
      'no-such-job',
      `no job has the id ${JSON.stringify(prefix.slice(0, 40))}; list them with "jobs"`,
    );
  }

  private async foreignStatus(entry: RegisteredJob): Promise<JobStatus> {
    const { id, owner, record } = entry;
    const reports = record.state === running ? [...(await this.context.reports.everywhere(entry)).values()] : undefined;
    const totals = reports ? sum(reports.map((report) => report?.totals)) : sum([record.totals]);
    const summary = summarise(totals, {
      state: record.state,
      seeds: [],
      maxPages: record.maxPages,
      topic: record.topic,
    });
    const waiting = reports?.find((report) => report?.waiting)?.waiting?.slice(0, 500);
    const covers = describeScope(jobOf(id, { ...record, removed: [] }, false));
    const remaining = remainingOfForeign(record.roots, summary.pages, this.blocklist);
    return { id, owner, seeds: [], covers, sharing: 'shared', state: record.state, ...summary, waiting, remaining };
  }

  /** A seed that needs a password, or whose address is not public, is crawled here alone. */
  private async split(
    seeds: string[],
    request: Omit<CheckedRequest, 'seeds'>,
    credentials?: Record<string, string>,
  ): Promise<JobParts> {
    const byOrigin = [...groupBy(seeds, (url) => url.slice(0, url.indexOf('/', url.indexOf('//') + 2)))];
    const [shared, own, typed]: string[][] = [[], [], []];
    for (const batch of chunks(byOrigin, LOOKUPS_AT_ONCE)) {
      const addresses = await Promise.all(batch.map(([origin]) => this.context.world.fetcher.resolve(`${origin}/`)));
      batch.forEach(([origin, urls], i) => {
        const address = addresses[i];
        // A name that does not resolve may be an intranet's, seen from outside, so it is not told to anyone.
        const internal = address.kind === 'failed' || !address.shareable || credentials?.[origin] !== undefined;
        if (internal) typed.push(origin);
        for (const url of urls) (internal || request.private ? own : shared).push(url);
      });
    }
    return {
      shared: { seeds: shared, roots: rootsOf(request, shared) },
      private: { seeds: own, roots: rootsOf({ ...request, scope: privateScope(request) }, own), typed, credentials },
    };
  }
}
