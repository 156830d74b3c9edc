import { isOnSite, MAX_SITE_SEGMENTS } from '../../index/mod.js';
import { NodeError } from '../runtime/errors.js';
import { checkSender } from './guards.js';

/** Reads the address of a site: an origin, and perhaps a folder. It is taken for https if it has no scheme. */
export function parseSite(text: string): URL | undefined {
  const address = text.trim();
  const site = URL.parse(address.includes('://') ? address : `https://${address}`);
  if (site === null || !/^https?:$/.test(site.protocol) || site.hostname.includes('*')) return undefined;
  if (site.username + site.password + site.search + site.hash !== '') return undefined;
  const folders = site.pathname
    .replace(/\/index\.html?$/, '')
    .split('/')
    .filter(Boolean);
  if (folders.length > MAX_SITE_SEGMENTS) return undefined;
  site.pathname = folders.map((folder) => `${folder}/`).join('');
  return site;
}

/** Returns the site of an origin. If it has several, `page` chooses the innermost that it lies in. */
export function siteOf(sites: readonly URL[], origin: string | undefined, page = ''): URL | undefined {
  const own = sites.filter((site) => site.origin === origin);
  return own.filter((site) => isOnSite(site, page)).sort((a, b) => b.href.length - a.href.length)[0] ?? own[0];
}

/** Returns the site that a search box asks for, and refuses the request unless one of that site's pages may have sent it. */
export function requireSite(
  sites: readonly URL[],
  { host, origin }: { host?: string; origin?: string },
  page: string | undefined,
  anyHost: boolean,
): URL {
  // A browser sends no Origin if a proxy serves the node under the site's own name.
  const site = siteOf(sites, origin ?? URL.parse(page ?? '')?.origin, page);
  if (site === undefined) {
    throw new NodeError('bad-origin', "this node has no search for that page's site; start it with --site-search URL");
  }
  // Under DNS rebinding there is no Origin either, but the request names the other site as its host.
  if (origin === undefined && host?.toLowerCase() !== site.host) checkSender(host, origin, anyHost);
  return site;
}
