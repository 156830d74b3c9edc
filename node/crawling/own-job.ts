import { rootFor } from '../../crawl/mod.js';
import type { JobProgress, JobState, JobTotals, PeerId } from '../../protocol/mod.js';
import type { JobStatus, SeedStatus } from './contract.js';
import { sum } from './progress.js';
import { type Checked, rootsFit, rootsOf } from './request.js';
import { isShareable } from './routing.js';
import { describeScope } from './wording.js';

/** Stands for this node's private part among the members that work on a job. */
export const PRIVATE_PART = 'private';

/** The shared and the private seeds of one command are two jobs to the crawler, and one to the operator. */
export interface SeedSet {
  seeds: string[];
  roots: string[];
}

/** One of this node's own jobs, as it is stored. */
export interface OwnJob {
  id: string;
  key: string;
  request: Omit<Checked, 'seeds'>;
  shared: SeedSet;
  private: SeedSet & { typed: string[] };
  state: JobState;
  version: number;
  round: number;
  pass: number;
  /** The pass for which the seeds have been sent out. */
  seeded: number;
  /** By member: the pages of `maxPages` that it holds, and what it last reported, if that was anything. */
  leases: Record<PeerId, number>;
  totals: Record<PeerId, JobTotals>;
  /** What was last seen of the seeds that are not plainly fetched. Missing until they have all been looked up. */
  unfetched?: SeedStatus[];
  waiting?: string;
  /** The shared URLs and sites that the operator has removed in this round, oldest first. */
  removed?: string[];
}

export function privateId(id: string): string {
  return `${id}p`;
}

/** Seeds that are private only because of their address are crawled on that origin alone. */
export function privateScope({ scope, private: asked }: Pick<Checked, 'scope' | 'private'>): Checked['scope'] {
  return asked || scope === 'path' ? scope : 'host';
}

export function privateBounds({ request, private: own }: OwnJob): Pick<Checked, 'scope'> & { roots: string[] } {
  return { scope: privateScope(request), roots: own.roots };
}

export function totalsOf({ totals }: OwnJob): JobTotals {
  return sum(Object.values(totals));
}

export function isFull(record: OwnJob): boolean {
  return totalsOf(record).pages >= (record.request.maxPages ?? Infinity);
}

export function hasLeftovers(record: OwnJob): boolean {
  return totalsOf(record).queued > 0 && !isFull(record);
}

/** Takes in the places that seeds have redirected to. Returns whether the scope has grown. */
export function widen({ request, shared, private: own }: OwnJob, reports: Map<PeerId, JobProgress>): boolean {
  let grown = false;
  for (const [peer, { landings }] of reports) {
    const [part, scope] = peer === PRIVATE_PART ? [own, privateScope(request)] : [shared, request.scope];
    const sound = part === own ? landings : landings.filter(isShareable);
    const outside = sound.filter((url) => rootFor({ scope, roots: part.roots }, url) === undefined);
    const roots = [...part.roots, ...rootsOf({ ...request, scope }, outside)];
    if (roots.length === part.roots.length || !rootsFit(roots)) continue;
    part.roots = roots;
    grown = true;
  }
  return grown;
}

export function statusOf(record: OwnJob, owner: PeerId, seeds: SeedStatus[]): JobStatus {
  const { id, state, request, shared, private: own, waiting } = record;
  const covers = [
    ...(shared.seeds.length > 0 ? describeScope({ ...request, roots: shared.roots }) : []),
    ...(own.seeds.length > 0 ? describeScope({ ...request, ...privateBounds(record) }) : []),
  ];
  const sharing = own.seeds.length === 0 ? 'shared' : shared.seeds.length === 0 ? 'private' : 'mixed';
  return { id, owner, seeds, covers: [...new Set(covers)], sharing, state, ...totalsOf(record), waiting };
}
