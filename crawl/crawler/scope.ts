import { domainOf, hostOf } from '../url.js';
import type { Bounds, Job, Lead, Scope } from './job.js';
import { trapReason } from './traps.js';
import { pathOf } from './url-parts.js';
import { startsLike } from '../wildcard.js';

/** A last segment with no extension is a folder. */
function folderOf(url: string): string {
  const path = pathOf(url).split('?', 1)[0];
  const cut = path.lastIndexOf('/') + 1;
  return cut === path.length || /\.[a-z][a-z0-9]*$/i.test(path.slice(cut)) ? path.slice(0, cut) : `${path}/`;
}

/** The part of the web that a seed opens: `host/folder/`, a host, a domain, or ''. The scheme never matters. */
export function rootOf(scope: Scope, url: string): string {
  if (scope === 'path') return hostOf(url) + folderOf(url);
  if (scope === 'host') return hostOf(url);
  return scope === 'domain' ? domainOf(hostOf(url).replace(/:\d+$/, '')) : '';
}

function occursIn(url: string, pattern: string): boolean {
  return startsLike(`*${pattern}`, url);
}

const rootSets = new WeakMap<string[], Set<string>>();

/** The widest of the job's roots that holds the URL. */
export function rootFor({ scope, roots }: Pick<Bounds, 'scope' | 'roots'>, url: string): string | undefined {
  if (scope === 'web') return '';
  let set = rootSets.get(roots);
  if (!set) rootSets.set(roots, (set = new Set(roots)));
  if (scope !== 'path') {
    const root = rootOf(scope, url);
    return set.has(root) ? root : undefined;
  }
  const place = `${hostOf(url)}${pathOf(url).split('?', 1)[0]}/`;
  for (let end = place.indexOf('/'); end >= 0; end = place.indexOf('/', end + 1)) {
    const root = place.slice(0, end + 1);
    if (set.has(root)) return root;
  }
  return undefined;
}

/** Why the job does not follow a lead, in words for `why`. */
export function exclusion(job: Job, lead: Lead): string | undefined {
  const { url } = lead;
  if (lead.seed) return trapReason(lead);
  if (job.depth !== undefined && lead.depth > job.depth) return `deeper than the job's depth of ${job.depth}`;
  const excluded = job.exclude.find((pattern) => occursIn(url, pattern));
  if (excluded !== undefined) return `excluded by the pattern ${excluded}`;
  // A sitemap for a folder usually lies above it.
  if (lead.listing && job.scope === 'path') {
    const site = `${hostOf(url)}/`;
    if (job.roots.some((root) => root.startsWith(site))) return trapReason(lead);
  }
  if (rootFor(job, url) === undefined) return "outside the job's scope";
  if (!lead.listing && job.include.length > 0 && !job.include.some((pattern) => occursIn(url, pattern))) {
    return "matches none of the job's include patterns";
  }
  return trapReason(lead);
}
