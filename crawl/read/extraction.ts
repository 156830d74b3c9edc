import { type Block, joinBlocks } from './blocks.js';
import { directivesOf } from './directives.js';
import type { PageType } from './formats.js';
import type { PageForm } from './html-forms.js';
import { chooseTitle, type TitleChoices } from './html-title.js';
import type { LinkContext } from './link-contexts.js';
import { chooseDates, type StatedDate } from './page-dates.js';
import { type RawImage, type RawLink, ReferenceResolver } from './references.js';
import type { FetchedResource, ReadExtras, ReadResult } from './resource.js';
import { clip, detach, label, TEXT_CUT } from './text.js';

/** Raise this when the same bytes give a page that is better to search. Refresh then reads stored pages again. */
export const EXTRACTOR_VERSION = 1;

const MAX_TITLE = 300;
const MAX_DESCRIPTION = 1000;
const MAX_REST = 100_000;
const MAX_HEADING = 300;
const MAX_HEADINGS = 5000;
const MAX_LINK_CONTEXT = 600;
/**
 * A page with no text that refreshes to another URL is treated as a redirect. So is one with at most this much text
 * that moves on within a second or links to the target, unless its refresh stands in `<noscript>`.
 */
const MAX_STUB_TEXT = 300;

/** An extraction is what a format's reader found, before headers, limits and URL resolution are applied. */
export interface Extraction {
  title: string;
  description: string;
  /** This is the content, in reading order. */
  blocks: Block[];
  /** This is the text of comments and furniture. */
  rest: string;
  headings: string[];
  anchors: RawLink[];
  images: RawImage[];
  frames: string[];
  listings: string[];
  /** These are the contents of the robots meta tags that address this agent. */
  robots: string[];
  needsScripts: boolean;
  language?: string;
  published?: number;
  modified?: number;
  /** These are further dates and titles, among which only the address and the time of the fetch can decide. */
  statedDates?: StatedDate[];
  titleChoices?: TitleChoices;
  base?: string;
  canonical?: string;
  refresh?: { content: string; withoutScriptsOnly: boolean };
  cut?: string;
  linkContexts?: LinkContext[];
  forms?: PageForm[];
  /** This is what a job's CSS selectors kept. It replaces the page's own content, unless the page only redirects. */
  selected?: Pick<Extraction, 'blocks' | 'rest' | 'headings' | 'images' | 'cut'>;
}

export function emptyExtraction(): Extraction {
  return {
    title: '',
    description: '',
    blocks: [],
    rest: '',
    headings: [],
    anchors: [],
    images: [],
    frames: [],
    listings: [],
    robots: [],
    needsScripts: false,
  };
}

/** Applies the response's headers, the size limits and URL resolution to what a format's reader found. */
export function finishExtraction(extraction: Extraction, type: PageType, resource: FetchedResource): ReadResult {
  const { url, headers } = resource;
  if (extraction.selected) {
    const whole = { ...extraction, selected: undefined };
    const unselected = extraction.refresh && finishExtraction(whole, type, resource);
    if (unselected?.kind === 'redirect') return unselected;
    return finishExtraction({ ...whole, ...extraction.selected, refresh: undefined }, type, resource);
  }
  const references = new ReferenceResolver(url, extraction.base ?? resource.linkBase);
  const { text, blocks, unquotable, isCut } = joinBlocks(extraction.blocks, '\n\n');
  const directives = directivesOf(headers['x-robots-tag'], extraction.robots);
  const { noindex, nofollow, noarchive, nosnippet, maxSnippet, unavailableAfter } = directives;
  const { links, cut: linksCut } = references.links(extraction.anchors, nofollow);

  const refresh = parseRefresh(extraction.refresh?.content ?? headers.refresh);
  const to = refresh && references.resolve(refresh.href);
  if (refresh !== undefined && to !== undefined && to !== url) {
    const linked = links.some((link) => link.url === to);
    const saysMoved = text.length <= MAX_STUB_TEXT && (refresh.seconds <= 1 || linked);
    if (text === '' || (saysMoved && !extraction.refresh?.withoutScriptsOnly)) return { kind: 'redirect', to };
    if (!linked && !extraction.refresh?.withoutScriptsOnly) links.push({ url: to, text: '', endorsed: false });
  }

  const dates = chooseDates(extraction, resource);
  const choices = type === 'html' ? extraction.titleChoices : undefined;
  const title = label(choices ? chooseTitle(choices, url, 'published' in dates) : extraction.title, MAX_TITLE);
  // The words of a `<title>` that gave way, such as the site's name, still find the page.
  const element = label(choices?.element ?? '', MAX_TITLE);
  const rest = element === '' || element === title ? extraction.rest : `${element}\n\n${extraction.rest}`.trimEnd();
  const canonical =
    canonicalHeader(url, headers.link) ?? (extraction.canonical && references.resolve(extraction.canonical));
  const cut = extraction.cut ?? (isCut ? TEXT_CUT : linksCut);
  return {
    kind: 'page',
    page: {
      url,
      type,
      title,
      description: label(extraction.description, MAX_DESCRIPTION),
      headings: extraction.headings.slice(0, MAX_HEADINGS).map((heading) => label(heading, MAX_HEADING)),
      text,
      blocks,
      unquotable,
      rest: detach(clip(rest, MAX_REST)),
      extractor: EXTRACTOR_VERSION,
      language: primarySubtag(extraction.language) ?? primarySubtag(headers['content-language']) ?? '',
      ...dates,
      links,
      images: directives.noimageindex ? [] : references.images(extraction.images),
      noarchive,
      nosnippet,
      ...(maxSnippet === undefined ? {} : { maxSnippet }),
    },
    ...(canonical ? { canonical } : {}),
    noindex,
    nofollow,
    ...(unavailableAfter === undefined ? {} : { unavailableAfter }),
    frames: references.resolveAll(extraction.frames),
    listings: references.resolveAll(extraction.listings),
    needsScripts: extraction.needsScripts,
    ...(resource.extras && !nofollow ? { extras: resolveExtras(extraction, url, references) } : {}),
    ...(cut === undefined ? {} : { cut }),
  };
}

function resolveExtras(extraction: Extraction, url: string, references: ReferenceResolver): ReadExtras {
  const linkContexts = new Map<string, string>();
  for (const { href, text } of extraction.linkContexts ?? []) {
    const to = references.resolve(href);
    if (to !== undefined) linkContexts.set(to, clip(`${linkContexts.get(to) ?? ''} ${text}`, MAX_LINK_CONTEXT));
  }
  const forms = extraction.forms?.flatMap((form) => {
    // A form with no action is sent to its own page, whatever the page's base is.
    const action = references.resolve(form.action.trim() || url);
    return action === undefined ? [] : { ...form, action };
  });
  return { linkContexts, forms };
}

/** Parses a refresh directive such as `5; url='x'`, in all the spellings that browsers accept. */
function parseRefresh(content: string | undefined): { seconds: number; href: string } | undefined {
  const match = content && /^([\d.]*)[\s;,]*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))/is.exec(content.trim());
  const href = match ? (match[2] ?? match[3] ?? match[4]) : '';
  return match && href !== '' && (match[1] !== '' || /url\s*=/i.test(match[0]))
    ? { seconds: parseFloat(match[1]) || 0, href }
    : undefined;
}

function canonicalHeader(url: string, header: string | undefined): string | undefined {
  for (const [, href, parameters] of header?.matchAll(/<([^<>]*)>([^<]*)/g) ?? []) {
    if (!/;\s*rel\s*=\s*(?:"[^"]*\b)?canonical\b/i.test(parameters)) continue;
    return new ReferenceResolver(url, undefined).resolve(Buffer.from(href, 'latin1').toString());
  }
  return undefined;
}

function primarySubtag(tag: string | undefined): string | undefined {
  const subtag = /^\s*([a-z]{2,3})(?![a-z])/i.exec(tag ?? '')?.[1].toLowerCase();
  return subtag === 'und' || subtag === 'mul' || subtag === 'zxx' ? undefined : subtag;
}
