import { hash } from 'node:crypto';
import { hasCredentials, hostOf, type Job, rootFor } from '../../crawl/mod.js';
import { JobState, LEASE_PAGES, Refusal } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import { NodeError } from '../runtime/errors.js';
import type { CrawlRequest, JobStatus } from './contract.js';
import { type JobContext, JobCoordinator } from './job-coordinator.js';
import { jobId, jobOf, type RegisteredJob } from './job-registry.js';
import { isFull, type OwnJob, privateId, privateScope, totalsOf } from './own-job.js';
import { NO_TOTALS, sum } from './progress.js';
import { badRequest, check, type Checked, rootsOf } from './request.js';
import { groupBy } from './routing.js';
import { describeScope } from './wording.js';

const LOOKUPS_AT_ONCE = 32;

const { running, paused, finished, cancelled } = JobState;
const MOVES = {
  pause: { from: [running, finished], to: paused },
  resume: { from: [paused], to: running },
  cancel: { from: [running, paused, finished], to: cancelled },
};

/** Starts, lists and steers jobs for the operator. */
export class Jobs {
  private readonly orders = new Map<string, JobCoordinator>();

  constructor(
    private readonly context: JobContext,
    private readonly hidden: Blocklist,
  ) {
    const { rpc, roster } = context.swarm;
    rpc.handle(LEASE_PAGES, async (request, from) => {
      const order = this.orders.get(request.id);
      if (!order || !roster.get(from)) throw new Refusal('not-ready', 'this node does not know that job or member');
      return { allowed: await order.lease(from, request) };
    });
  }

  get busy(): boolean {
    return [...this.orders.values()].some(({ busy }) => busy);
  }

  /** Grows whenever a job of this node's changes its state. */
  get changes(): number {
    return [...this.orders.values()].reduce((total, { record }) => total + record.version, 0);
  }

  /** The ids that the crawler knows this node's jobs by. */
  ownIds(): string[] {
    return [...this.orders.keys()].flatMap((id) => [id, privateId(id)]);
  }

  /** Why one of this node's shared jobs stands still. */
  standstill(): string | undefined {
    const records = [...this.orders.values()].map(({ record }) => record);
    const waiting = records.find(
      ({ state, waiting, private: own }) => waiting && state !== cancelled && !own.seeds.length,
    );
    const pause = records.find(({ state }) => state === paused);
    if (pause) return `job ${pause.id} is paused; resume it, or run its command again`;
    const full = records.find((record) => record.state === finished && isFull(record) && totalsOf(record).queued > 0);
    return waiting?.waiting ?? (full && `job ${full.id} has reached its --max-pages, so its other URLs stay queued`);
  }

  /** Whether the URL lies at an origin that the operator typed, and that only this node may know of. */
  isInternal(url: string): boolean {
    return [...this.orders.values()].some(({ record }) => {
      return record.private.typed.some((origin) => hostOf(`${origin}/`) === hostOf(url));
    });
  }

  async load(): Promise<void> {
    for await (const bytes of this.context.store.values()) {
      const record = JSON.parse(bytes.toString()) as OwnJob;
      this.orders.set(record.id, new JobCoordinator(this.context, record));
    }
  }

  start(): void {
    for (const order of this.orders.values()) order.resume();
    this.context.swarm.membership.onChange(() => this.orders.forEach((order) => order.mend()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.orders.values()].map((order) => order.stop()));
  }

  async lease({ id, round, private: isPrivate }: Job, used: number, wantsMore: boolean): Promise<number> {
    const { registry, swarm } = this.context;
    const request = { id, round, used, wantsMore };
    if (isPrivate) return (await this.orders.get(id.slice(0, -1))?.lease(undefined, request)) ?? 0;
    return (await swarm.rpc.call(registry.get(id)?.owner ?? swarm.self, LEASE_PAGES, request)).allowed;
  }

  async crawl(typed: CrawlRequest): Promise<JobStatus> {
    const { world, swarm } = this.context;
    const { seeds, ...request } = check(typed);
    const blocked = seeds.map(hostOf).find((host) => this.hidden.isBlocked(host));
    if (blocked !== undefined) throw new NodeError('blocked', `${blocked} is blocked on this node; unblock it first`);
    const parts = await this.split(seeds, request);
    if (typed.publicOnly && parts.private.typed.length > 0) {
      throw new NodeError(
        'not-public',
        'a seed is not on a public address, or needs a password; only the operator may crawl it',
      );
    }
    // Signing makes the key a secret of this node's, so that it gives no private seed away.
    const command = hash('sha256', JSON.stringify([seeds.toSorted(), request]));
    const key = hash('sha256', world.signer.sign(Buffer.from(`rookery/job-key/${command}`)), 'base64url').slice(0, 22);
    const id = jobId(swarm.self, key);
    let order = this.orders.get(id);
    if (!order) {
      // The swarm may know versions that this node has lost, if its folder was restored.
      const { version = 0, round = 0, pass = 0 } = this.context.registry.get(id)?.record ?? {};
      const counters = { version, round, pass, seeded: 0, leases: {}, totals: {} };
      this.orders.set(
        id,
        (order = new JobCoordinator(this.context, { id, key, request, ...parts, state: finished, ...counters })),
      );
    }
    if (order.record.state === finished || order.record.state === cancelled) {
      const scope = request.scope === 'web' ? 'host' : request.scope;
      const bounds = { scope, roots: rootsOf({ ...request, scope }, seeds) };
      await this.hidden.reveal(seeds, (url) => rootFor(bounds, url) !== undefined);
    }
    await order.run(parts);
    return order.status();
  }

  async status(prefix: string): Promise<JobStatus> {
    const found = this.find(prefix);
    return found instanceof JobCoordinator ? found.status() : this.foreignStatus(found);
  }

  async list(): Promise<JobStatus[]> {
    const foreign = this.context.registry.all().filter(({ id }) => !this.orders.has(id));
    const own = [...this.orders.values()].map((order) => order.status());
    return [...own, ...(await Promise.all(foreign.map((entry) => this.foreignStatus(entry))))];
  }

  async control(prefix: string, action: keyof typeof MOVES): Promise<JobStatus> {
    const order = this.own(prefix);
    if (action === 'resume' && order.record.state === cancelled) {
      throw new NodeError('job-cancelled', `job ${order.record.id} was cancelled; run its command again to start anew`);
    }
    await order.move(MOVES[action].from, MOVES[action].to);
    return order.status();
  }

  /** Tells this node's jobs of shared URLs and sites that were removed. */
  async avoid(entries: string[]): Promise<void> {
    for (const order of this.orders.values()) await order.avoid(entries);
  }

  own(prefix: string): JobCoordinator {
    const found = this.find(prefix);
    if (found instanceof JobCoordinator) return found;
    throw new NodeError(
      'not-your-job',
      `job ${found.id} belongs to ${found.owner}; to keep this node out of it, block its hosts or use --crawl-for self`,
    );
  }

  private find(prefix: string): JobCoordinator | RegisteredJob {
    const known = new Set([...this.orders.keys(), ...this.context.registry.all().map(({ id }) => id)]);
    const ids = prefix === '' ? [] : [...known].filter((id) => id.startsWith(prefix));
    if (ids.length > 1) throw badRequest(`${ids.length} jobs start with ${prefix}; give more of the id`);
    const found = this.orders.get(ids[0]) ?? this.context.registry.get(ids[0]);
    if (found) return found;
    throw new NodeError(
      'no-such-job',
      `no job has the id ${JSON.stringify(prefix.slice(0, 40))}; list them with "jobs"`,
    );
  }

  private async foreignStatus(entry: RegisteredJob): Promise<JobStatus> {
    const { id, owner, record } = entry;
    const reports = record.state === running ? [...(await this.context.reports.everywhere(entry)).values()] : undefined;
    const totals = reports ? sum(reports.map((report) => report?.totals)) : (record.totals ?? NO_TOTALS);
    const waiting = reports?.find((report) => report?.waiting)?.waiting;
    const covers = describeScope(jobOf(id, { ...record, removed: [] }, false));
    return { id, owner, seeds: [], covers, sharing: 'shared', state: record.state, ...totals, waiting };
  }

  /** A seed that needs a password, or whose address is not public, is crawled here alone. */
  private async split(seeds: string[], request: Omit<Checked, 'seeds'>): Promise<Pick<OwnJob, 'shared' | 'private'>> {
    const byOrigin = [...groupBy(seeds, (url) => url.slice(0, url.indexOf('/', url.indexOf('//') + 2)))];
    const [shared, own, typed]: string[][] = [[], [], []];
    for (let from = 0; from < byOrigin.length; from += LOOKUPS_AT_ONCE) {
      const batch = byOrigin.slice(from, from + LOOKUPS_AT_ONCE);
      const places = await Promise.all(batch.map(([origin]) => this.context.world.fetcher.resolve(`${origin}/`)));
      batch.forEach(([origin, urls], i) => {
        const place = places[i];
        // A name that does not resolve may be an intranet's, seen from outside, so it is not told to anyone.
        const internal = place.kind === 'failed' || !place.shareable || hasCredentials(urls[0]);
        if (internal) typed.push(origin);
        for (const url of urls) (internal || request.private ? own : shared).push(url);
      });
    }
    return {
      shared: { seeds: shared, roots: rootsOf(request, shared) },
      private: { seeds: own, roots: rootsOf({ ...request, scope: privateScope(request) }, own), typed },
    };
  }
}
