import { parseDate } from './date.js';
import { AGENT } from './directives.js';
import type { Extraction } from './extraction.js';
import type { Attributes } from './visibility.js';

const MAX_LISTINGS = 20;
const MAX_ROBOTS_TAGS = 100;
const MAX_ROBOTS_TAG_LENGTH = 1000;
const FEED_TYPE = /^\s*application\/(?:rss|atom|rdf)\+xml/i;
/** The names are in order of preference, so the date of the last change wins over that of publication. */
const DATE_NAMES = [
  'article:modified_time',
  'datemodified',
  'dcterms.modified',
  'og:updated_time',
  'last-modified',
  'article:published_time',
  'datepublished',
  'dcterms.date',
  'dcterms.issued',
  'dc.date',
  'citation_publication_date',
  'date',
  'time',
];
const DESCRIPTION_NAMES = ['description', 'og:description', 'twitter:description'];
const KEPT_NAMES = new Set([...DATE_NAMES, ...DESCRIPTION_NAMES, 'og:title', 'content-language', 'og:locale']);

/** Collects an HTML page's metadata. The first value of each kind wins. */
export class HtmlHead {
  readonly #values = new Map<string, string>();

  constructor(private readonly extraction: Extraction) {}

  open(name: string, attributes: Attributes, inNoscript: boolean, inBody: boolean): void {
    if (name === 'meta') this.#meta(attributes, inNoscript);
    else if (name === 'link') this.#link(attributes, inBody);
    else if (name === 'time') this.#time(attributes);
    else if (name === 'base') this.extraction.base ??= attributes.href;
    else if (name === 'html') this.extraction.language ||= attributes.lang || attributes['xml:lang'];
  }

  #meta(attributes: Attributes, inNoscript: boolean): void {
    const { content } = attributes;
    if (content === undefined) return;
    const key = attributes['http-equiv'] ?? attributes.name ?? attributes.property ?? attributes.itemprop ?? '';
    const name = key.trim().toLowerCase();
    if (name === 'robots' || name === 'x-robots-tag' || name === AGENT) this.#noteRobots(content);
    else if (name !== 'refresh') this.#note(name, content);
    else if (this.extraction.refresh?.withoutScriptsOnly ?? true) {
      this.extraction.refresh = { content, withoutScriptsOnly: inNoscript };
    }
  }

  /** A canonical link in the body may have been written by a visitor, so it does not count. */
  #link({ rel, href, type = '' }: Attributes, inBody: boolean): void {
    if (rel === undefined || !href) return;
    const relations = rel.toLowerCase().split(/\s+/);
    if (relations.includes('canonical') && !inBody) this.extraction.canonical ??= href;
    const isListing = relations.includes('sitemap') || (relations.includes('alternate') && FEED_TYPE.test(type));
    if (isListing && this.extraction.listings.length < MAX_LISTINGS) this.extraction.listings.push(href);
  }

  /** A `<time>` counts only if it is marked as the page's own date, since others date comments and events. */
  #time({ datetime, itemprop, pubdate, class: names = '' }: Attributes): void {
    if (datetime === undefined) return;
    if (itemprop !== undefined) this.#note(itemprop.toLowerCase(), datetime);
    else if (pubdate !== undefined || /publish|updated|entry-date/.test(names)) this.#note('time', datetime);
  }

  jsonLd(json: string): void {
    for (const [, name, value] of json.matchAll(/"(dateModified|datePublished)"\s*:\s*"([^"]{4,64})"/g)) {
      this.#note(name.toLowerCase(), value);
    }
  }

  finish(firstHeading: string): void {
    const { extraction } = this;
    const values = this.#values;
    if (extraction.title.trim() === '') extraction.title = values.get('og:title') ?? firstHeading;
    extraction.description = DESCRIPTION_NAMES.map((name) => values.get(name)).find(Boolean) ?? '';
    extraction.language ||= values.get('content-language') ?? values.get('og:locale');
    for (const name of DATE_NAMES) extraction.published ??= parseDate(values.get(name));
  }

  #noteRobots(content: string): void {
    if (this.extraction.robots.length < MAX_ROBOTS_TAGS)
      this.extraction.robots.push(content.slice(0, MAX_ROBOTS_TAG_LENGTH));
  }

  #note(name: string, value: string): void {
    if (KEPT_NAMES.has(name) && !this.#values.has(name) && value.trim() !== '') this.#values.set(name, value);
  }
}
