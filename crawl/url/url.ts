import { createRequire } from 'node:module';
import type * as Tldts from 'tldts';

export const MAX_URL_LENGTH = 2048;
/** Dropping parameters may bring a longer URL under the limit, but parsing a host name takes quadratic time. */
const MAX_INPUT_LENGTH = 2 * MAX_URL_LENGTH;

const TRACKING_PARAMETER =
  /^(?:utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid|igshid|li_fat_id|mc_[ce]id|mkt_tok|_g[al]|_hsenc|_hsmi|__hs(?:tc|sc|fp)|[mp][tk]m?_(?:campaign|kwd))(?:=|$)/i;
const SESSION_PARAMETER = /^(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=|$)/i;
/** These names may also select content (`sid=12` may be a story), so they are dropped only for token-like values. */
const SESSION_TOKEN = /^(?:sid|sessid|session_?id)=(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}$/i;
const SESSION_IN_PATH = /;(?:jsessionid|phpsessid)=[^/;]*|\/\(S\([a-z\d]{24}\)\)(?=\/)/gi;
/** A parsed URL without any of these is normal already, which is the usual case. */
const MAY_CHANGE = /[?;%(]|\.[:/]/;
/** Matches URLs that need no parsing: a plain name with no Punycode and no port, and a plain path with no dot segment. */
const PLAINLY_NORMAL = /^https?:\/\/(?:(?!xn--)[a-z\d-]+\.)+[a-z]+(?:\/(?!\.)[\w.~-]*)+$/;

/**
 * Returns the normal form of an http or https URL, or undefined for any other or overlong URL. Parameter order, the
 * case of the path and a trailing slash are kept, since a server may tell them apart.
 */
export function normaliseUrl(text: string, base?: string): string | undefined {
  if (text.length <= MAX_URL_LENGTH && PLAINLY_NORMAL.test(text)) return text;
  const hash = text.indexOf('#');
  // The `#` stays, or a space before it would be trimmed.
  const target = hash < 0 ? text : text.slice(0, hash + 1);
  const url = target.length > MAX_INPUT_LENGTH ? undefined : parseHttpUrl(target, base);
  if (url === undefined) return undefined;
  let { href } = url;
  const fragment = href.indexOf('#');
  if (fragment >= 0) href = href.slice(0, fragment);
  if (MAY_CHANGE.test(href)) {
    const tidied = tidy(url);
    // A removal can uncover more to do, such as a dot segment, so repeat until nothing changes.
    if (tidied !== href) return normaliseUrl(tidied);
  }
  return href.length <= MAX_URL_LENGTH ? href : undefined;
}

export function parseHttpUrl(text: string, base?: string): URL | undefined {
  try {
    const url = new URL(text, base);
    return url.protocol === 'http:' || url.protocol === 'https:' ? url : undefined;
  } catch {
    return undefined;
  }
}

function tidy(url: URL): string {
  const { href, pathname, search } = url;
  const authority = href
    .slice(0, href.indexOf('/', url.protocol.length + 2))
    .replace(/(?<=[^./@])\.(?=(?::\d+)?$)/, '');
  const query = normaliseEscapes(search.slice(1))
    .split('&')
    .filter((pair) => !TRACKING_PARAMETER.test(pair) && !SESSION_PARAMETER.test(pair) && !SESSION_TOKEN.test(pair))
    .join('&');
  return authority + normaliseEscapes(pathname).replace(SESSION_IN_PATH, '') + (query === '' ? '' : `?${query}`);
}

/** Follows RFC 3986, 6.2.2. Text with a stray `%` is left alone, because decoding it could form a new escape. */
function normaliseEscapes(text: string): string {
  if (!text.includes('%') || /%(?![\da-f]{2})/i.test(text)) return text;
  return text.replace(/%../g, normaliseEscape);
}

/** Decodes one percent escape if it stands for an unreserved character, and otherwise writes it in capitals. */
export function normaliseEscape(escape: string): string {
  const character = String.fromCharCode(parseInt(escape.slice(1), 16));
  return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
}

export function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** Returns everything before the path of a normalised URL. */
export function originOf(url: string): string {
  const end = url.indexOf('/', url.indexOf('//') + 2);
  return end < 0 ? url : url.slice(0, end);
}

/** Returns the path and query of a normalised URL. */
export function pathOf(url: string): string {
  return url.slice(originOf(url).length);
}

export function withoutQuery(url: string): string {
  return url.split('?', 1)[0];
}

/** Returns `URL.host` of a normalised URL, without the cost of parsing it. */
export function hostOf(url: string): string {
  const authority = originOf(url).slice(url.indexOf('//') + 2);
  return authority.slice(authority.indexOf('@') + 1);
}

/** Tells whether a normalised URL holds a user name or a password. */
export function hasCredentials(url: string): boolean {
  return url.includes('@') && originOf(url).includes('@');
}

/** The suffix list is large and reading workers never need it, so it loads on first use. */
let tldts: typeof Tldts | undefined;

/** Returns the registrable domain, so `a.github.io` and `b.github.io` differ. An IP address is its own domain. */
export function domainOf(hostname: string): string {
  tldts ??= createRequire(import.meta.url)('tldts') as typeof Tldts;
  return tldts.getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
}
