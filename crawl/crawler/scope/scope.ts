import { MAX_DETOUR } from '../../topic/link-cue.js';
import { domainOf, hostOf, originOf, pathOf, withoutQuery } from '../../url/url.js';
import { matchesPrefix } from '../../url/wildcard.js';
import type { CrawlBounds, CrawlScope, FrontierEntry, Job } from '../model/job.js';
import { trapReason } from './traps.js';

const ATTACHMENT = /\.(?!html?\/|php\/|aspx?\/)[a-z][a-z\d]{1,4}\/$/i;

/** A last segment with no extension is a folder. */
function folderOf(url: string): string {
  const path = pathOf(url).split('?', 1)[0];
  const cut = path.lastIndexOf('/') + 1;
  return cut === path.length || /\.[a-z][a-z0-9]*$/i.test(path.slice(cut)) ? path.slice(0, cut) : `${path}/`;
}

/**
 * A seed such as `/docs/intro` may be a folder or a page, and only its links tell which. It is a page if it links to
 * no page below itself and to one beside it, and then this returns the folder that it lies in. That is never the
 * whole host. A slash at the end makes a folder, unless a redirect has added it.
 */
export function folderAround(seed: string, wasRedirected: boolean, links: string[]): string | undefined {
  const path = withoutQuery(pathOf(seed));
  const own = folderOf(seed);
  if (own !== `${path}/` && !(own === path && wasRedirected)) return undefined;
  const parent = own.slice(0, own.lastIndexOf('/', own.length - 2) + 1);
  if (parent.length <= 1) return undefined;
  const pages = links
    .filter((url) => hostOf(url) === hostOf(seed))
    .map((url) => withoutQuery(pathOf(url)).replace(/\/?(?:index\.\w+)?$/, '/'))
    .filter((each) => each !== own && each !== parent && !ATTACHMENT.test(each));
  const isPage = !pages.some((each) => each.startsWith(own)) && pages.some((each) => each.startsWith(parent));
  return isPage ? originOf(seed) + parent : undefined;
}

/**
 * Returns the part of the web that a seed puts in scope: `host/folder/`, a host, a domain, or '' for all. The scheme
 * never matters to a scope.
 */
export function rootOf(scope: CrawlScope, url: string): string {
  if (scope === 'path') return hostOf(url) + folderOf(url);
  if (scope === 'host') return hostOf(url);
  return scope === 'domain' ? domainOf(hostOf(url).replace(/:\d+$/, '')) : '';
}

function occursIn(url: string, pattern: string): boolean {
  return matchesPrefix(`*${pattern}`, url);
}

const rootSets = new WeakMap<string[], Set<string>>();

/** Returns the widest of the job's roots that contains the URL. */
export function rootFor({ scope, roots }: Pick<CrawlBounds, 'scope' | 'roots'>, url: string): string | undefined {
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

/** Returns the reason why the job does not follow an entry, in the words that `why` shows. */
export function exclusion(job: Job, entry: FrontierEntry): string | undefined {
  const { url } = entry;
  if (entry.seed) return trapReason(entry);
  // The depth is blamed only if a greater one could help. A job of depth 0 has no roots to tell that by.
  const isTooDeep = entry.depth > (job.depth ?? Infinity);
  if (isTooDeep && (job.depth === 0 || entry.listing || rootFor(job, url) !== undefined)) {
    return `deeper than the job's depth of ${job.depth}`;
  }
  const excluded = job.exclude.find((pattern) => occursIn(url, pattern));
  if (excluded !== undefined) return `excluded by the pattern ${excluded}`;
  // A sitemap for a folder usually lies above it.
  if (entry.listing && job.scope === 'path') {
    const site = `${hostOf(url)}/`;
    if (job.roots.some((root) => root.startsWith(site))) return trapReason(entry);
  }
  if (rootFor(job, url) === undefined) return "outside the job's scope";
  if (!entry.listing && job.include.length > 0 && !job.include.some((pattern) => occursIn(url, pattern))) {
    return "matches none of the job's include patterns";
  }
  if ((entry.cue?.detour ?? 0) > MAX_DETOUR) return 'too many pages off the topic lie on the way to it';
  return trapReason(entry);
}
