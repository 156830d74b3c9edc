import {
  compareHits,
  type Hit,
  type PageId,
  type PageShard,
  type Scatter,
  type TermShard,
} from '../../../index/mod.js';
import type { Fault } from '../coordinator/answer.js';
import type { ReferencePage } from './proofs.js';

/** The first few differences are enough to expose a liar, and each costs a record from every replica. */
export const PAGES_PER_CLAIM = 4;

/** Reaches the replicas other than the one that made a claim. */
export interface OtherReplicas {
  pages: Scatter<PageShard>;
  terms: Scatter<TermShard>;
}

/** A claim is one answer of one peer, in a form that can be checked page by page. */
export interface Claim {
  /** Returns the way in which the answer contradicts the reference page, if it does. */
  faultFor(reference: ReferencePage): Fault | undefined;
  /** Returns the pages whose records should be fetched: those shown, and those on which a second replica differs. */
  pagesToCheck(others: OtherReplicas): Promise<PageId[]>;
}

/** Returns the best few pages that are missing from one of the lists, or scored differently in the two. */
export function differing(ours: Hit[], theirs: Hit[]): PageId[] {
  const only = (hits: Hit[], others: Hit[]): Hit[] => {
    const byId = new Map(others.map((hit) => [hit.id, hit]));
    return hits.filter((hit) => !byId.has(hit.id) || compareHits(hit, byId.get(hit.id) ?? hit) !== 0);
  };
  const different = [...only(ours, theirs), ...only(theirs, ours)].sort(compareHits);
  return [...new Set(different.map(({ id }) => id))].slice(0, PAGES_PER_CLAIM);
}

/** Scoring a page too low counts as omitting it. */
export function scoringFault(claimed: Hit | undefined, real: Hit | undefined): Fault | undefined {
  if (claimed === undefined) return real && 'omitted';
  const order = real === undefined ? -1 : compareHits(claimed, real);
  return order === 0 ? undefined : order < 0 ? 'inflated' : 'omitted';
}
