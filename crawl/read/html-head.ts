import { parseDate } from './date.js';
import { AGENT } from './directives.js';
import type { Draft } from './draft.js';
import type { Attributes } from './visibility.js';

const MAX_LISTINGS = 20;
const MAX_ROBOTS_TAGS = 100;
const MAX_ROBOTS_TAG_LENGTH = 1000;
const FEED_TYPE = /^\s*application\/(?:rss|atom|rdf)\+xml/i;
/** Best first: a page's date is that of its last change, where it tells both. */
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
const OTHER_NAMES = [
  'description',
  'og:description',
  'twitter:description',
  'og:title',
  'content-language',
  'og:locale',
];
const KEPT_NAMES = new Set([...DATE_NAMES, ...OTHER_NAMES]);

/** What an HTML page says about itself. The first statement of each kind holds. */
export class HtmlHead {
  readonly #values = new Map<string, string>();

  constructor(private readonly draft: Draft) {}

  meta(attributes: Attributes, inNoscript: boolean): void {
    const { content } = attributes;
    if (content === undefined) return;
    const key = attributes['http-equiv'] ?? attributes.name ?? attributes.property ?? attributes.itemprop ?? '';
    const name = key.trim().toLowerCase();
    if (name === 'robots' || name === 'x-robots-tag' || name === AGENT) this.#noteRobots(content);
    else if (name !== 'refresh') this.#note(name, content);
    else if (this.draft.refresh?.withoutScriptsOnly ?? true) {
      this.draft.refresh = { content, withoutScriptsOnly: inNoscript };
    }
  }

  /** A canonical link in the body may be a visitor's, so it does not count. */
  link({ rel, href, type = '' }: Attributes, inBody: boolean): void {
    if (rel === undefined || !href) return;
    const relations = rel.toLowerCase().split(/\s+/);
    if (relations.includes('canonical') && !inBody) this.draft.canonical ??= href;
    const isListing = relations.includes('sitemap') || (relations.includes('alternate') && FEED_TYPE.test(type));
    if (isListing && this.draft.listings.length < MAX_LISTINGS) this.draft.listings.push(href);
  }

  /** Only a `<time>` that is marked as the page's own: others date comments and events. */
  time({ datetime, itemprop, pubdate, class: names = '' }: Attributes): void {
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
    const { draft } = this;
    const values = this.#values;
    if (draft.title.trim() === '') draft.title = values.get('og:title') ?? firstHeading;
    draft.description =
      values.get('description') ?? values.get('og:description') ?? values.get('twitter:description') ?? '';
    draft.language ||= values.get('content-language') ?? values.get('og:locale');
    for (const name of DATE_NAMES) draft.date ??= parseDate(values.get(name));
  }

  #noteRobots(content: string): void {
    if (this.draft.robots.length < MAX_ROBOTS_TAGS) this.draft.robots.push(content.slice(0, MAX_ROBOTS_TAG_LENGTH));
  }

  #note(name: string, value: string): void {
    if (KEPT_NAMES.has(name) && !this.#values.has(name) && value.trim() !== '') this.#values.set(name, value);
  }
}
