import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { domainToUnicode } from 'node:url';
import { fold } from './fold.js';
import { primaryLanguage } from './languages.js';

/** No term has more UTF-16 units than this, whether it comes from a word or a filter. */
export const MAX_TERM_LENGTH = 80;
/** `site:` tells paths apart down to this depth. */
export const MAX_SITE_SEGMENTS = 16;

/** These labels of a host name stand for a section of a site, and do not name the site. */
const SECTION_LABEL = /^(www\d*|docs?|blog|wiki|news|help|support|forum|dev|developer|api|app|mail|web|.{1,2})$/;
/** Matches suffixes such as `co.uk`. The Public Suffix List changes over time, and peers must agree on terms. */
const SECOND_LEVEL = /\.(co|com|org|net|ac|edu|gov|ne|or)\.[a-z]{2}$/;

/** No word holds a colon, so none can spell a filter term. */
function filterTerm(name: string, value: string): string {
  const term = `${name}:${value}`;
  const isPlain = term.length <= MAX_TERM_LENGTH && /^[!-~]*$/.test(term);
  return isPlain ? term : `${name}:#${hash('sha256', value, 'base64url').slice(0, 22)}`;
}

/** This is the code of ISO 639 for an undetermined language. */
export const UNKNOWN_LANGUAGE = 'und';

export function languageTerm(language: string): string {
  return filterTerm('lang', primaryLanguage(language) || UNKNOWN_LANGUAGE);
}

export function typeTerm(type: string): string {
  return filterTerm('filetype', type);
}

/** Returns the term for a site's root page. It ignores spaces and punctuation, so `rust lang` names rust-lang.org. */
export function homeTerm(name: string): string {
  return filterTerm('home', fold(name).replace(/[\s._-]+/g, ''));
}

export function pathSegments(url: URL): string[] {
  return url.pathname.split('/').filter((segment) => segment !== '');
}

function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '');
}

function pathTerm(segments: string[]): string {
  return filterTerm('path', segments.map((segment) => `/${unescape(segment)}`).join(''));
}

function portTerms(url: URL): string[] {
  return ['', '80', '443'].includes(url.port) ? [] : [filterTerm('port', url.port)];
}

function folderTerms(site: URL): string[] {
  const segments = pathSegments(site);
  return segments.length > 0 ? [pathTerm(segments)] : [];
}

/** A page is within `site` if it has all these terms. Host, port and path are separate so that pages need few terms. */
export function siteTerms(site: URL): string[] {
  return [filterTerm('site', hostOf(site)), ...portTerms(site), ...folderTerms(site)];
}

/** These terms are stricter than `siteTerms`: no page of a subdomain, another port or another scheme has them. */
export function exactSiteTerms(site: URL): string[] {
  return [filterTerm('origin', site.origin), ...folderTerms(site)];
}

/** Tells whether the page at `url` has the `exactSiteTerms` of a site. */
export function isOnSite(site: URL, url: string): boolean {
  const terms = URL.canParse(url) ? addressTerms(new URL(url)) : [];
  return exactSiteTerms(site).every((term) => terms.includes(term));
}

/**
 * Returns the filter terms that a page gets from its URL. They are `site:` for the host and each parent domain,
 * `port:`, `path:` for each folder, and on a root page `home:` for the site's names. A long or non-ASCII value is
 * hashed.
 */
export function addressTerms(url: URL): string[] {
  const host = hostOf(url);
  const isNamed = isIP(host) === 0 && !host.startsWith('[');
  const domains = isNamed ? host.split('.').map((_, first, labels) => labels.slice(first).join('.')) : [host];
  const segments = pathSegments(url).slice(0, MAX_SITE_SEGMENTS);
  const isRoot = url.search === '' && /^\/(index\.\w+)?$/.test(url.pathname);
  return [
    ...domains.map((domain) => filterTerm('site', domain)),
    ...portTerms(url),
    filterTerm('origin', url.origin),
    ...segments.map((_, last) => pathTerm(segments.slice(0, last + 1))),
    ...(isRoot && isNamed ? siteNames(host).map(homeTerm) : []),
  ];
}

/** Returns the names that a site may be searched by, such as `docs.python.org`, `docs.python` and `python`. */
function siteNames(host: string): string[] {
  const full = domainToUnicode(host).replace(/^www\./, '');
  const bare = full.replace(SECOND_LEVEL.test(full) ? SECOND_LEVEL : /\.[^.]+$/, '');
  const labels = bare.split('.');
  return [full, bare, labels.find((label) => !SECTION_LABEL.test(label)) ?? labels[labels.length - 1]];
}

/** A file is known by its name and its directory's. All files have the words further up, such as `home`, in common. */
export function indexedPath(url: URL): string {
  return url.protocol === 'file:' ? pathSegments(url).slice(-2).join('/') : url.pathname + url.search;
}

/** Returns the text of the URL field. It leaves out extensions such as `.html`, or every page would match "html". */
export function pathText(path: string): string {
  return unescape(path.replace(/\.(html?|xhtml|shtml|php|aspx?|jsp)(?=$|\?)/i, ''));
}
