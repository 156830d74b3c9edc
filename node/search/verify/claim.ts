import {
  compareHits,
  type Hit,
  type PageId,
  type PageShard,
  type Scatter,
  type TermShard,
} from '../../../index/mod.js';
import type { Fault } from '../coordinator/answer.js';
import type { Truth } from './proofs.js';

/** One liar shows in the first few differences, and each costs a record from every replica. */
const LEADS_PER_CLAIM = 4;

/** The replicas other than the one that made a claim. */
export interface Others {
  pages: Scatter<PageShard>;
  terms: Scatter<TermShard>;
}

/** One answer of one peer. */
export interface Claim {
  /** Where the answer is wrong about a page, if that is the truth of it. */
  faultAbout(truth: Truth): Fault | undefined;
  /** The pages whose records should be looked at: those shown, and those on which a second replica differs. */
  leads(others: Others): Promise<PageId[]>;
}

/** The best pages that are missing from one list, or scored differently in it. */
export function differing(ours: Hit[], theirs: Hit[]): PageId[] {
  const only = (hits: Hit[], others: Hit[]): Hit[] => {
    const byId = new Map(others.map((hit) => [hit.id, hit]));
    return hits.filter((hit) => !byId.has(hit.id) || compareHits(hit, byId.get(hit.id) ?? hit) !== 0);
  };
  const odd = [...only(ours, theirs), ...only(theirs, ours)].sort(compareHits);
  return [...new Set(odd.map(({ id }) => id))].slice(0, LEADS_PER_CLAIM);
}

/** To score a page too low counts as leaving it out. */
export function scoringFault(claimed: Hit | undefined, real: Hit | undefined): Fault | undefined {
  if (claimed === undefined) return real && 'omitted';
  const order = real === undefined ? -1 : compareHits(claimed, real);
  return order === 0 ? undefined : order < 0 ? 'inflated' : 'omitted';
}
