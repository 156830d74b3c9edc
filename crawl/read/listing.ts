import { Parser } from 'htmlparser2';
import { parseDate } from './date.js';
import { shareableUrl } from './references.js';
import type { ListingEntry, ReadResult } from './resource.js';
import type { Attributes } from './visibility.js';

/** The sitemap protocol sets this limit. */
const MAX_ENTRIES = 50_000;
/** Repeated and invalid entries take time too, so their number is limited as well. */
const MAX_CANDIDATES = 4 * MAX_ENTRIES;
const MAX_DEPTH = 256;
const MAX_FIELD = 16_384;

export const LISTING_ROOTS = new Map<string, 'sitemap' | 'feed'>([
  ['urlset', 'sitemap'],
  ['sitemapindex', 'sitemap'],
  ['rss', 'feed'],
  ['rdf', 'feed'],
  ['feed', 'feed'],
]);
const ENTRY_NAMES = { sitemap: ['url', 'sitemap'], feed: ['item', 'entry'] };
const DATE_NAMES = ['lastmod', 'updated', 'modified', 'pubdate', 'published', 'date'];

/** Returns the lower-case local name of a document's first element, or '' if it does not start as markup. */
export function rootElement(text: string): string {
  const start = text.slice(0, 16_384).replace(/<!--[^]*?(?:-->|$)|<[?!][^>]*(?:>|$)/g, '');
  return /^\s*<(?:[\w.-]+:)?([\w.-]+)[\s/>]/.exec(start)?.[1].toLowerCase() ?? '';
}

/** Finds the start of a listing that follows other output, such as the warnings of the script that wrote it. */
export function listingStart(text: string): number {
  return text.slice(0, 16_384).search(/<(?:urlset|sitemapindex|rss|feed)[\s>]/);
}

class ListingEntries {
  readonly #byUrl = new Map<string, ListingEntry>();
  #candidates = 0;
  cut?: string;

  add(href: string, base: string, listing: boolean, modified?: number): void {
    if (this.#byUrl.size === MAX_ENTRIES || ++this.#candidates > MAX_CANDIDATES) {
      this.cut = `only the first ${this.#byUrl.size} entries were read`;
      return;
    }
    const url = shareableUrl(href, base);
    if (url === undefined || this.#byUrl.has(url)) return;
    this.#byUrl.set(url, modified === undefined ? { url, listing } : { url, listing, modified });
  }

  result(format: 'sitemap' | 'feed'): ReadResult & { kind: 'listing' } {
    const entries = [...this.#byUrl.values()];
    return { kind: 'listing', format, entries, ...(this.cut === undefined ? {} : { cut: this.cut }) };
  }
}

/** Reads a sitemap that has one absolute URL on each line. */
export function readTextSitemap(text: string, url: string): ReadResult {
  const entries = new ListingEntries();
  for (const [line] of text.matchAll(/\S[^\r\n]*/g)) {
    if (/^https?:\/\//i.test(line)) entries.add(line.trim(), url, false);
    if (entries.cut !== undefined) break;
  }
  const result = entries.result('sitemap');
  return result.entries.length > 0 ? result : { kind: 'unreadable', reason: 'it is neither a sitemap nor a feed' };
}

interface OpenEntry {
  name: string;
  prefix: string;
  depth: number;
  base: string;
  /** Maps each child's local name to its first text. The entry's own text has the key ''. */
  fields: Map<string, string>;
}

/** Reads a sitemap, a sitemap index, RSS or Atom. Namespaces go unchecked, since many files have the wrong one. */
export function readXmlListing(xml: string, url: string, format: 'sitemap' | 'feed'): ReadResult {
  const entries = new ListingEntries();
  /** This holds the `xml:base` in force inside each open element. */
  const bases: string[] = [];
  let entry: OpenEntry | undefined;
  let field: string | undefined;

  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes: Attributes) {
        const outer = bases.at(-1) ?? url;
        const base = (attributes['xml:base'] && shareableUrl(attributes['xml:base'], outer)) || outer;
        const depth = bases.push(base);
        const prefix = tag.slice(0, tag.indexOf(':') + 1);
        const name = tag.slice(prefix.length);
        if (depth > MAX_DEPTH) {
          entries.cut = `reading stopped at markup nested more than ${MAX_DEPTH} deep`;
          parser.pause();
        } else if (ENTRY_NAMES[format].includes(name) && (entry === undefined || entry.prefix === prefix)) {
          // An entry that was never closed ends where the next begins.
          if (entry !== undefined) endEntry(entry);
          entry = { name, prefix, depth, base, fields: new Map() };
          field = '';
        } else if (entry !== undefined) {
          field = depth === entry.depth + 1 ? openField(entry, prefix, name, attributes) : undefined;
        }
      },
      ontext(text) {
        if (entry === undefined || field === undefined) return;
        const before = entry.fields.get(field) ?? '';
        if (before.length < MAX_FIELD) entry.fields.set(field, before + text);
      },
      onclosetag() {
        field = undefined;
        if (entry?.depth === bases.length) endEntry(entry);
        bases.pop();
      },
    },
    { xmlMode: true, lowerCaseTags: true },
  );

  function endEntry({ name, base, fields }: OpenEntry): void {
    entry = undefined;
    const [loc, link, guid, own] = ['loc', 'link', 'guid', ''].map((key) => fields.get(key)?.trim());
    const href = loc || link || [guid, own].find((text) => /^https?:\/\//i.test(text ?? ''));
    const modified = DATE_NAMES.map((key) => parseDate(fields.get(key))).find((date) => date !== undefined);
    if (href) entries.add(href, base, name === 'sitemap', modified);
    if (entries.cut !== undefined) parser.pause();
  }

  // `parser.end` is never called, as it would close the last entry of a truncated file and yield half a URL.
  parser.write(xml);
  if (bases.length > 0) entries.cut ??= 'the file ends before its last element does';
  return entries.result(format);
}

/** Returns the key under which a child's text is collected, or undefined if the text is not wanted. */
function openField(entry: OpenEntry, prefix: string, name: string, attributes: Attributes): string | undefined {
  // Extensions have a `loc` and a `link` of their own, for images and translations.
  if (entry.fields.has(name) || (prefix !== entry.prefix && !DATE_NAMES.includes(name))) return undefined;
  if (name !== 'link' || attributes.href === undefined) return name;
  if ((attributes.rel ?? 'alternate') === 'alternate') entry.fields.set(name, attributes.href);
  return undefined;
}
