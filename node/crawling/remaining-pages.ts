// A job's counts tell what its crawl did. These functions tell what is left of it after removals and blocks.
import { type CrawlBounds, type Crawler, hostOf, rootFor } from '../../crawl/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { JobStatus } from './contract.js';
import { type OwnJob, privateId, type SeedSet } from './own-job.js';
import { type CheckedRequest, rootsOf } from './request.js';

type JobReach = Pick<CheckedRequest, 'scope' | 'depth'>;

/** A job that may go anywhere has no sites of its own, so the hosts of its seeds stand for them. */
export function boundsOf({ scope: asked, depth }: JobReach, seeds: string[]): Pick<CrawlBounds, 'scope' | 'roots'> {
  const scope = asked === 'web' ? 'host' : asked;
  return { scope, roots: rootsOf({ scope, depth }, seeds) };
}

/** Counts the URLs that are seeds of these parts of a job, or lie within their sites. */
export function countCovered(request: JobReach, parts: SeedSet[], urls: string[]): number {
  const seeds = new Set(parts.flatMap((part) => part.seeds));
  const bounds = boundsOf(request, [...seeds]);
  // The stored roots also hold the sites to which the seeds redirected.
  if (request.scope !== 'web') bounds.roots = parts.flatMap((part) => part.roots);
  return urls.filter((url) => seeds.has(url) || rootFor(bounds, url) !== undefined).length;
}

/** Says what is left of one of this node's jobs, unless all of it is. */
export async function remainingOfOwn(
  { id, shared, private: own, removedPages = 0 }: OwnJob,
  pages: number,
  blocklist: Pick<Blocklist, 'hasBlocks' | 'isBlocked'>,
  crawler: Pick<Crawler, 'countsByHost'>,
): Promise<JobStatus['remaining']> {
  if (pages === 0) return undefined;
  const left = Math.max(0, pages - removedPages);
  const afterRemovals = left < pages ? ({ pages: left, cause: 'removed' } as const) : undefined;
  if (left === 0 || !blocklist.hasBlocks) return afterRemovals;
  let [blocked, elsewhere] = [0, pages];
  for (const part of [id, privateId(id)]) {
    for await (const { host, pages: stored } of crawler.countsByHost(part)) {
      elsewhere -= stored;
      if (blocklist.isBlocked(host)) blocked += stored;
    }
  }
  // Other members report no counts by host, so their pages are known to be blocked only if every seed's host is.
  const isAllBlocked = [...shared.seeds, ...own.seeds].every((url) => blocklist.isBlocked(hostOf(url)));
  if (isAllBlocked) blocked += Math.max(0, elsewhere);
  return blocked > 0 ? { pages: Math.max(0, left - blocked), cause: 'blocked' } : afterRemovals;
}

/** Says whether this node shows nothing of another member's job, which has these roots. */
export function remainingOfForeign(
  roots: string[],
  pages: number,
  blocklist: Pick<Blocklist, 'isBlocked' | 'isInRemovedSite'>,
): JobStatus['remaining'] {
  if (pages === 0 || roots.length === 0 || roots.includes('')) return undefined;
  const starts = roots.map((root) => `http://${root}${root.includes('/') ? '' : '/'}`);
  const unblocked = starts.filter((url) => !blocklist.isBlocked(hostOf(url)));
  if (!unblocked.every((url) => blocklist.isInRemovedSite(url))) return undefined;
  return { pages: 0, cause: unblocked.length < starts.length ? 'blocked' : 'removed' };
}
