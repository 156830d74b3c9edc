import type { Crawler, FetchPolicy, HostWait } from '../../crawl/mod.js';
import { GET_PROGRESS, type JobProgress, type PeerId, Refusal, unanswered } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { sum } from './account.js';
import { isGuidedRecord } from './job-marker.js';
import type { JobRegistry, RegisteredJob } from './job-registry.js';

const TIMEOUT_MS = 3000;
const NO_PART: JobProgress = { totals: sum([]), deferred: 0, busy: 0, received: 0, redirectTargets: [] };

export function describeWaits(waits: HostWait[]): string | undefined {
  const [first, ...others] = waits.toSorted((a, b) => a.until - b.until);
  if (first === undefined) return undefined;
  const rest = others.length === 1 ? '1 more host waits' : `${others.length} more hosts wait`;
  const more = others.length > 0 ? `, and ${rest} longer` : '';
  return `${first.host} waits until ${new Date(first.until).toISOString().slice(0, 19)}Z (${first.reason})${more}`;
}

/** Reports this node's progress on a job, and collects that of the other members. */
export class ProgressReports {
  constructor(
    private readonly swarm: Pick<Swarm, 'rpc' | 'roster' | 'self'>,
    registry: JobRegistry,
    private readonly crawler: Crawler,
    private readonly policy: FetchPolicy,
  ) {
    swarm.rpc.handle(GET_PROGRESS, ({ job }) => this.here(registry.learn(job).id));
  }

  async here(id: string): Promise<JobProgress> {
    const { fetched, pages, queued, skipped, failed, used, reasons, resting, busy, received, landings, promise } =
      await this.crawler.progress(id);
    const waits = this.crawler.waits().filter(({ jobs }) => jobs.includes(id));
    const waiting = queued > 0 ? (this.policy.pauseReason() ?? describeWaits(waits)) : undefined;
    const held = busy === 0 ? await this.crawler.heldBack(id) : { reasons: [], unreachable: 0 };
    const counts = { fetched, pages, queued, skipped, failed, used, unreachable: held.unreachable };
    const totals = sum([{ ...counts, reasons: [...reasons, ...held.reasons] }]);
    return { totals, deferred: resting, busy, received, redirectTargets: landings, waiting, promise };
  }

  /** A member that does not answer maps to `undefined`. The request carries the job, in case a member missed it. */
  async everywhere({ bytes, owner, record }: RegisteredJob): Promise<Map<PeerId, JobProgress | undefined>> {
    const { rpc, roster, self } = this.swarm;
    const peers = [...new Set([self, owner, ...roster.active().map(({ id }) => id)])];
    // A member that cannot crawl by topic or fill in forms declines the job, and has no part in it to wait for.
    const orNoPart = (error: unknown): JobProgress | undefined =>
      isGuidedRecord(record) && error instanceof Refusal && error.code === 'over-limit' ? NO_PART : unanswered(error);
    const reports = peers.map(async (peer): Promise<[PeerId, JobProgress | undefined]> => {
      if (rpc.health.isFailing(peer)) return [peer, undefined];
      return [peer, await rpc.call(peer, GET_PROGRESS, { job: bytes }, { timeoutMs: TIMEOUT_MS }).catch(orNoPart)];
    });
    return new Map(await Promise.all(reports));
  }
}
