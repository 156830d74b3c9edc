import { rootFor, type Topic } from '../../crawl/mod.js';
import type { JobProgress, JobState, JobTotals, PeerId } from '../../protocol/mod.js';
import { explainSeed, sum, summarise } from './account.js';
import type { JobStatus, SeedStatus } from './contract.js';
import { describeScope } from './descriptions.js';
import { type CheckedRequest, rootsFit, rootsOf } from './request.js';
import { isShareable } from './routing.js';

/** This key takes the place of a peer id for the private part of a job, in leases, totals and progress reports. */
export const PRIVATE_PART = 'private';

/** The shared or the private seeds of one command. The crawler runs them as two jobs, while the operator sees one. */
export interface SeedSet {
  seeds: string[];
  roots: string[];
}

/** One of this node's own jobs, as it is stored. */
export interface OwnJob {
  id: string;
  key: string;
  request: Omit<CheckedRequest, 'seeds'>;
  shared: SeedSet;
  /** `credentials` has the Authorization header for each origin whose seed had a password. */
  private: SeedSet & { typed: string[]; credentials?: Record<string, string> };
  /** The terms that were worked out from the request's topic and examples when this round began. */
  topic?: Topic;
  state: JobState;
  version: number;
  round: number;
  pass: number;
  /** The pass for which the seeds have been sent out. */
  seeded: number;
  /** `leases` has each member's share of `maxPages`, and `totals` has its last report that showed any work. */
  leases: Record<PeerId, number>;
  totals: Record<PeerId, JobTotals>;
  /** The last status of each seed that was not fetched or has a remark. It is unset until all have been looked up. */
  unfetched?: SeedStatus[];
  waiting?: string;
  /** The shared URLs and sites that the operator has removed in this round, oldest first. */
  removed?: string[];
  /** How many of this round's pages the operator has removed. */
  removedPages?: number;
  /** The operator has taken the job off the list. */
  cleared?: true;
}

export type JobParts = Pick<OwnJob, 'shared' | 'private' | 'topic'>;

/** Gives the fields to overwrite when a job starts its next round. */
export function nextRound({ round, pass }: OwnJob): Partial<OwnJob> {
  const emptied = { leases: {}, totals: {}, unfetched: undefined, waiting: undefined, removed: undefined };
  return { round: round + 1, pass: pass + 1, ...emptied, removedPages: undefined, cleared: undefined };
}

export function privateId(id: string): string {
  return `${id}p`;
}

/** Seeds that are private only because of their address are crawled on that origin alone. */
export function privateScope({
  scope,
  private: asked,
}: Pick<CheckedRequest, 'scope' | 'private'>): CheckedRequest['scope'] {
  return asked || scope === 'path' ? scope : 'host';
}

export function privateBounds({ request, private: own }: OwnJob): Pick<CheckedRequest, 'scope'> & { roots: string[] } {
  return { scope: privateScope(request), roots: own.roots };
}

export function totalsOf({ totals }: OwnJob): Required<JobTotals> {
  return sum(Object.values(totals));
}

export function isFull(record: OwnJob): boolean {
  return totalsOf(record).used >= (record.request.maxPages ?? Infinity);
}

export function hasQueuedUrls(record: OwnJob): boolean {
  return totalsOf(record).queued > 0 && !isFull(record);
}

/** Adds the targets of the seeds' redirects to the job's roots. Returns whether the scope has grown. */
export function widen({ request, shared, private: own }: OwnJob, reports: Map<PeerId, JobProgress>): boolean {
  let grown = false;
  for (const [peer, { redirectTargets }] of reports) {
    const [part, scope] = peer === PRIVATE_PART ? [own, privateScope(request)] : [shared, request.scope];
    const allowed = part === own ? redirectTargets : redirectTargets.filter(isShareable);
    const outside = allowed.filter((url) => rootFor({ scope, roots: part.roots }, url) === undefined);
    const roots = [...part.roots, ...rootsOf({ ...request, scope }, outside)];
    if (roots.length === part.roots.length || !rootsFit(roots)) continue;
    part.roots = roots;
    grown = true;
  }
  return grown;
}

export function statusOf(record: OwnJob, owner: PeerId, known: SeedStatus[]): JobStatus {
  const { id, state, request, shared, private: own, waiting, topic } = record;
  const covers = [
    ...(shared.seeds.length > 0 ? describeScope({ ...request, topic, roots: shared.roots }) : []),
    ...(own.seeds.length > 0 ? describeScope({ ...request, topic, ...privateBounds(record) }) : []),
  ];
  const sharing = own.seeds.length === 0 ? 'shared' : shared.seeds.length === 0 ? 'private' : 'mixed';
  const seeds = known.map(explainSeed);
  const summary = summarise(totalsOf(record), { state, seeds, maxPages: request.maxPages, topic });
  return { id, owner, seeds, covers: [...new Set(covers)], sharing, state, ...summary, waiting };
}
