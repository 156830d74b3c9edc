import { dateOfMeta, type DeclaredDate, declaredDates, ownEntities } from './declared-dates.js';
import { AGENT } from './directives.js';
import type { Extraction } from './extraction.js';
import { type DatedElement, datesInBody } from './html-dates.js';
import type { PlacedBlock, Region } from './html-region.js';
import { mainHeadingOf } from './html-title.js';
import { linkedEntities, type LinkedEntity } from './json-ld.js';
import type { Attributes } from './visibility.js';

const MAX_LISTINGS = 20;
const MAX_ROBOTS_TAGS = 100;
const MAX_ROBOTS_TAG_LENGTH = 1000;
const FEED_TYPE = /^\s*application\/(?:rss|atom|rdf)\+xml/i;
const MAX_DATES = 300;
const MAX_ENTITIES = 100;
const TITLE_NAMES = ['og:title', 'twitter:title', 'citation_title', 'dc.title'];
const DESCRIPTION_NAMES = ['description', 'og:description', 'twitter:description'];
const KEPT_NAMES = new Set([...TITLE_NAMES, ...DESCRIPTION_NAMES, 'og:site_name', 'content-language', 'og:locale']);

/** Collects an HTML page's metadata. The first value of each kind wins. */
export class HtmlHead {
  readonly #values = new Map<string, string>();
  readonly #declared: DeclaredDate[] = [];
  readonly #dated: DatedElement[] = [];
  readonly #entities: LinkedEntity[] = [];

  /** `body` gives the element that is open, and the blocks that have been read so far. */
  constructor(
    private readonly extraction: Extraction,
    private readonly body: () => { region: Region; blocks: PlacedBlock[] },
  ) {}

  open(name: string, attributes: Attributes, inNoscript: boolean, inBody: boolean): void {
    if (name === 'meta') this.#meta(attributes, inNoscript, inBody);
    else if (name === 'link') this.#link(attributes, inBody);
    else if (name === 'base') this.extraction.base ??= attributes.href;
    else if (name === 'html') this.extraction.language ||= attributes.lang || attributes['xml:lang'];
    else this.#noteDated(attributes, dateAttributeOf(name, attributes));
  }

  #meta(attributes: Attributes, inNoscript: boolean, inBody: boolean): void {
    const { content } = attributes;
    if (content === undefined) return;
    const key = attributes['http-equiv'] ?? attributes.name ?? attributes.property ?? attributes.itemprop ?? '';
    const name = key.trim().toLowerCase();
    if (name === 'robots' || name === 'x-robots-tag' || name === AGENT) this.#noteRobots(content);
    else if (inBody && attributes.itemprop !== undefined && /date/i.test(attributes.itemprop))
      this.#noteDated(attributes, content);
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

  /** Keeps an element that has a date in an attribute. Whether that is the page's depends on where it stands. */
  #noteDated(attributes: Attributes, value: string | undefined): void {
    if (!value || this.#dated.length === MAX_DATES) return;
    const { region, blocks } = this.body();
    this.#dated.push({ attributes, value, region, index: blocks.length });
  }

  jsonLd(script: string): void {
    if (this.#entities.length < MAX_ENTITIES) this.#entities.push(...linkedEntities(script).slice(0, MAX_ENTITIES));
  }

  finish(firstHeading: string): void {
    const { extraction } = this;
    const values = this.#values;
    extraction.description = DESCRIPTION_NAMES.map((name) => values.get(name)).find(Boolean) ?? '';
    extraction.language ||= values.get('content-language') ?? values.get('og:locale');

    const { blocks } = this.body();
    const siteName = values.get('og:site_name') ?? '';
    const declared = TITLE_NAMES.flatMap((name) => values.get(name) ?? []);
    const index = mainHeadingOf(blocks, [extraction.title, ...declared], siteName);
    const heading = index === undefined ? undefined : blocks[index].block;
    const entities = ownEntities(this.#entities, [extraction.title, ...declared, heading?.text ?? '']);
    extraction.titleChoices = {
      element: extraction.title,
      declared: [...declared, ...entities.flatMap(({ headline }) => headline ?? [])],
      siteName,
      heading: heading?.text ?? '',
      isTopHeading: heading?.level === 1,
    };
    if (extraction.title.trim() === '') extraction.title = declared.at(0) ?? firstHeading;
    // Templates often say `lang="en"` whatever they hold, but a locale is chosen.
    const language =
      [extraction.language, values.get('og:locale')].find((tag) => tag && tag !== 'en') ?? extraction.language ?? '';
    extraction.statedDates = [
      ...declaredDates(this.#declared, entities, language),
      ...datesInBody(blocks, this.#dated, index, language),
    ];
  }

  #noteRobots(content: string): void {
    if (this.extraction.robots.length < MAX_ROBOTS_TAGS)
      this.extraction.robots.push(content.slice(0, MAX_ROBOTS_TAG_LENGTH));
  }

  #note(name: string, value: string): void {
    const date = dateOfMeta(name, value);
    if (date !== undefined && this.#declared.length < MAX_DATES) this.#declared.push(date);
    if (KEPT_NAMES.has(name) && !this.#values.has(name) && value.trim() !== '') this.#values.set(name, value);
  }
}

/** Returns the date that `<time>`, microdata, RDFa or a microformat gives an element apart from its text. */
function dateAttributeOf(name: string, attributes: Attributes): string | undefined {
  const { datetime, content, title } = attributes;
  if (datetime !== undefined) return name === 'ins' || name === 'del' ? undefined : datetime;
  if (content !== undefined)
    return /date|created|modified/i.test(attributes.itemprop ?? attributes.property ?? '') ? content : undefined;
  return title !== undefined && (name === 'time' || /publish|date/i.test(attributes.class ?? '')) ? title : undefined;
}
