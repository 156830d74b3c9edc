// What a job's owner has removed. The host's crawler remembers that too, but a crash or a lead can take the host to a
// member that does not, so the signed job says it as well. An entry is a URL, or a site as `host/folder/`.
import { type Bounds, rootFor, siteHolds } from '../../crawl/mod.js';

/** The limit of a JobRecord. */
export const MAX_REMOVED = 1000;
/** A field's tag and length. */
const ENTRY_BYTES = 4;

function isUrl(entry: string): boolean {
  return /^https?:\/\//.test(entry);
}

export function removedBy(removed: string[]): (url: string) => boolean {
  const urls = new Set(removed);
  const sites = removed.filter((entry) => !isUrl(entry));
  return (url) => urls.has(url) || sites.some((site) => siteHolds(site, url));
}

/** The entries that a job with these seeds and roots could come upon. */
export function withinReach(job: Pick<Bounds, 'scope' | 'roots'> & { seeds: string[] }, entries: string[]): string[] {
  const starts = new Set([...job.seeds, ...job.roots.map((root) => `http://${root}`)]);
  return entries.filter((entry) =>
    isUrl(entry)
      ? starts.has(entry) || rootFor(job, entry) !== undefined
      : [...starts].some((url) => siteHolds(entry, url)) || rootFor(job, `http://${entry}`) !== undefined,
  );
}

/** As patterns for the crawler to exclude. No pattern can stand for a literal `*`. */
export function patternsOf(removed: string[]): string[] {
  return removed
    .filter((entry) => !entry.includes('*'))
    .flatMap((entry) => (isUrl(entry) ? `${entry}$` : [`://${entry}`, `://${entry.slice(0, -1)}$`]));
}

/** The last entries, as many as have room. */
export function latestWithin(removed: string[], bytes: number): string[] {
  let left = bytes;
  return removed.slice(removed.findLastIndex((entry) => (left -= Buffer.byteLength(entry) + ENTRY_BYTES) < 0) + 1);
}
