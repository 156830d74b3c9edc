// A signed job lists the latest of its owner's removals, which a crawler can obey while the owner is away. The rest are
// left to `RemovalCheck`. An entry is a URL, or a site written as `host/folder/`.
import { type CrawlBounds, rootFor, siteContains } from '../../crawl/mod.js';

/** A `JobRecord` holds at most this many removed entries. */
export const MAX_REMOVED = 1000;
/** Protobuf adds up to this many bytes to each entry, for its tag and length. */
const ENTRY_BYTES = 4;

function isUrl(entry: string): boolean {
  return /^https?:\/\//.test(entry);
}

export function urlOfEntry(entry: string): string {
  return isUrl(entry) ? entry : `http://${entry}`;
}

export function removedBy(removed: string[]): (url: string) => boolean {
  const urls = new Set(removed);
  const sites = removed.filter((entry) => !isUrl(entry));
  return (url) => urls.has(url) || sites.some((site) => siteContains(site, url));
}

/** Keeps the entries that a job with these seeds and roots could reach. */
export function withinReach(
  job: Pick<CrawlBounds, 'scope' | 'roots'> & { seeds: string[] },
  entries: string[],
): string[] {
  const starts = new Set([...job.seeds, ...job.roots.map((root) => `http://${root}`)]);
  return entries.filter((entry) =>
    isUrl(entry)
      ? starts.has(entry) || rootFor(job, entry) !== undefined
      : [...starts].some((url) => siteContains(entry, url)) || rootFor(job, `http://${entry}`) !== undefined,
  );
}

/** Turns entries into exclude patterns. One that contains `*` is skipped, since no pattern can match that literally. */
export function patternsOf(removed: string[]): string[] {
  return removed
    .filter((entry) => !entry.includes('*'))
    .flatMap((entry) => (isUrl(entry) ? `${entry}$` : [`://${entry}`, `://${entry.slice(0, -1)}$`]));
}

/** Keeps as many of the newest entries as fit into `bytes`. */
export function latestWithin(removed: string[], bytes: number): string[] {
  let left = bytes;
  return removed.slice(removed.findLastIndex((entry) => (left -= Buffer.byteLength(entry) + ENTRY_BYTES) < 0) + 1);
}
