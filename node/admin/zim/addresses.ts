import { normaliseUrl, originOf } from '../../../crawl/mod.js';
import { PLACEHOLDER_DOMAIN } from '../../runtime/placeholder-url.js';
import {
  attributedAddress,
  canonicalAddress,
  isWikiPage,
  questionPath,
  replayedAddress,
  wikiAddress,
} from './stated-address.js';

/** sotoki names an archive after its site, as in `cooking.stackexchange.com_en_all`. */
const SITE_IN_NAME = /^(?:kiwix\.)?((?:[a-z\d-]+\.)+[a-z]+)(?:_|$)/;
/** The replay scripts of zimit, and the response headers that its first version stored, are no pages. */
const CAPTURE_PATH = /^(?:A\/)?([^/.]+\.[^/]+|localhost)\/([^?]*)(?:\?(.*))?$/s;

/** What an archive says of itself. A value that it lacks is ''. */
export interface ArchiveFacts {
  uuid: string;
  name: string;
  scraper: string;
  source: string;
  samples: { path: string; html: string }[];
}

/** An archive keeps paths, and no addresses. An addressing turns them into the addresses of the site that was scraped. */
export interface Addressing {
  /** Returns the address for a path, or undefined if the entry is the scraper's own and has none. */
  ofPath(path: string): string | undefined;
  /** Finds the address in a page's markup, if the paths alone do not give it. */
  ofMarkup?(html: string): string | undefined;
  /** It is true if several pages may state one address. */
  mayRepeat?: boolean;
  /** It is true if the paths of pictures are those of the site too. */
  hasRealImages?: boolean;
}

/** Paths are stored unescaped. These characters would change the meaning of a URL, and the URL parser escapes the rest. */
export function escapePath(path: string): string {
  return path.replace(/[%?#\\\s]/g, encodeURIComponent);
}

export function unescapePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** Chooses the addressing by the scraper that made the archive. `baseUrl` is the operator's word, and overrules it. */
export function chooseAddressing(facts: ArchiveFacts, baseUrl?: string): Addressing {
  const madeBy = (scraper: RegExp, shows: (html: string) => unknown): boolean =>
    scraper.test(facts.scraper) || facts.samples.some(({ html }) => shows(html));
  if (baseUrl !== undefined)
    return madeBy(/^mwoffliner/, () => false) ? wiki(asFolder(baseUrl)) : mirror(asFolder(baseUrl));
  if (madeBy(/warc2zim|zimit/, replayedAddress)) return captures(facts);
  if (madeBy(/^devdocs/, attributedAddress)) return devDocs(facts);
  const site = SITE_IN_NAME.exec(facts.name)?.[1];
  if (site !== undefined && madeBy(/^sotoki/, questionPath)) return stackExchange(site);
  const wikiSite = madeBy(/^mwoffliner/, isWikiPage) ? wikiOf(facts) : undefined;
  if (wikiSite !== undefined) return wikiSite;
  // The other scrapers build a site of their own, whose paths are not those of their source.
  const source = /^(?:zimwriterfs|$)/.test(facts.scraper) ? sourceUrl(facts.source) : undefined;
  const base = commonBase(facts.samples, canonicalAddress) ?? source;
  return base === undefined ? { ...placeholders(facts), ofMarkup: ownCanonical, mayRepeat: true } : mirror(base);
}

/** Finds the address of a page whose entry is lost. */
export function addressInMarkup(html: string, addressing: Addressing): string | undefined {
  const question = questionPath(html);
  if (question !== undefined) return addressing.ofPath(question);
  const article = isWikiPage(html) ? wikiAddress(html) : undefined;
  if (article === undefined) return replayedAddress(html) ?? attributedAddress(html) ?? ownCanonical(html);
  const origin = originOf(article);
  return wiki(origin).ofPath(unescapePath(article.slice(origin.length)));
}

/** The host is made from the archive's name, which stays the same from one edition to the next. */
export function placeholders({ name, uuid }: ArchiveFacts): Addressing {
  const label =
    name
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join('-')
      .slice(0, 63) ?? uuid;
  return { ...mirror(`https://${label}.${PLACEHOLDER_DOMAIN}/`), hasRealImages: false };
}

function mirror(base: string): Addressing {
  return { ofPath: (path) => normaliseUrl(base + escapePath(path)), hasRealImages: true };
}

function wikiOf({ samples, source }: ArchiveFacts): Addressing | undefined {
  // Until 2019, mwoffliner added `.html` to each title.
  const suffix = samples.length > 0 && samples.every(({ path }) => path.endsWith('.html')) ? /\.html$/ : undefined;
  const titled = samples.map(({ path, html }) => ({ path: titleOf(path, suffix), html }));
  const site = sourceUrl(source);
  const base = commonBase(titled, wikiAddress) ?? (site && site === `${originOf(site)}/` ? `${site}wiki/` : site);
  return base === undefined ? undefined : wiki(base, suffix);
}

function titleOf(path: string, suffix?: RegExp): string {
  return (suffix ? path.replace(suffix, '') : path).replaceAll(' ', '_');
}

/** Escapes a title as MediaWiki does in its own links, so that the address is the one that a crawl would find. */
function wiki(base: string, suffix?: RegExp): Addressing {
  const escaped = (path: string): string => titleOf(path, suffix).replace(/[^\w;:@$!*(),/~.'-]/gu, encodeURIComponent);
  return { ofPath: (path) => normaliseUrl(base + escaped(path).replaceAll("'", '%27')) };
}

/** The further pages of sotoki's lists are left out. Its first version put a question at `question/ID.html`. */
function stackExchange(site: string): Addressing {
  const paths = mirror(`https://${site}/`);
  return {
    ofPath: (path) =>
      /_page=\d+$/.test(path) ? undefined : paths.ofPath(path.replace(/^question\/(\d+).*\.html$/, 'questions/$1')),
  };
}

/** The archive `devdocs_en_python-3.12` holds `devdocs.io/python~3.12`. A page that names its origin gets that address. */
function devDocs(facts: ArchiveFacts): Addressing {
  const slug = /^devdocs(?:\.io)?_[a-z]+_([\w.~-]+)$/
    .exec(facts.name)?.[1]
    .replace(/-(?=\d)/, '~')
    .replaceAll('-', '_');
  const paths = slug === undefined ? placeholders(facts) : mirror(`https://devdocs.io/${slug}/`);
  return {
    ofPath: (path) => (path === 'licenses.txt' ? undefined : paths.ofPath(path)),
    ofMarkup: attributedAddress,
    mayRepeat: true,
  };
}

/** zimit's paths are addresses without their scheme and port, which the pages that it has rewritten still hold. */
function captures({ samples }: ArchiveFacts): Addressing {
  const addresses = samples.flatMap(({ html }) => replayedAddress(html) ?? []);
  const origins = new Map(addresses.map((url) => [new URL(url).hostname, originOf(url)]));
  return {
    ofPath(path) {
      const [, host, rest, query] = CAPTURE_PATH.exec(path) ?? [];
      if (host === undefined) return undefined;
      const search = query === undefined ? '' : `?${query.replace(/[%#+]/g, encodeURIComponent).replaceAll(' ', '+')}`;
      return normaliseUrl(`${origins.get(host) ?? `https://${host}`}/${escapePath(rest)}${search}`);
    },
    ofMarkup: replayedAddress,
    hasRealImages: true,
  };
}

/** A canonical link to a front page is most often a template's mistake. */
function ownCanonical(html: string): string | undefined {
  const url = canonicalAddress(html);
  return url === undefined || url === `${originOf(url)}/` ? undefined : url;
}

/** Returns what precedes the path in most of the addresses that the sample pages state. */
function commonBase(
  samples: ArchiveFacts['samples'],
  stated: (html: string) => string | undefined,
): string | undefined {
  const bases = samples.flatMap(({ path, html }) => {
    const url = stated(html);
    if (url === undefined) return [];
    const unescaped = unescapePath(url).replaceAll(' ', '_');
    return unescaped.endsWith(`/${path.replaceAll(' ', '_')}`)
      ? unescaped.slice(0, unescaped.length - path.length)
      : '';
  });
  return bases.find((base) => base !== '' && 2 * bases.filter((other) => other === base).length >= bases.length);
}

/** mwoffliner gives a host as the source, and others a URL. */
function sourceUrl(source: string): string | undefined {
  const url = normaliseUrl(/^(?:[\w-]+\.)+[a-z]+$/.test(source) ? `https://${source}` : source);
  return url && asFolder(url.replace(/(?<=\/)[^/]*\.html?$/, ''));
}

function asFolder(url: string): string {
  return url.split('?', 1)[0].replace(/\/?$/, '/');
}
