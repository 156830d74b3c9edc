import type { PageType } from '../page.js';
import { parseDate } from './date.js';
import { directivesOf } from './directives.js';
import type { Reading, Resource } from './reading.js';
import { References, type Anchor, type Picture } from './references.js';
import { clip, detach, label, MAX_TEXT, TEXT_CUT } from './text.js';

const MAX_TITLE = 300;
const MAX_DESCRIPTION = 1000;
const MAX_HEADING = 300;
const MAX_HEADINGS = 5000;
/** A page that moves on at once and has no more text than this only says that it has moved. */
const MAX_STUB_TEXT = 300;

/** What the reader of one format found, before headers, limits and URL resolution are applied. */
export interface Draft {
  title: string;
  description: string;
  /** Each on one line, and none empty. */
  blocks: string[];
  headings: string[];
  anchors: Anchor[];
  pictures: Picture[];
  frames: string[];
  listings: string[];
  /** The contents of the robots meta tags that address this agent. */
  robots: string[];
  needsScripts: boolean;
  language?: string;
  date?: number;
  base?: string;
  canonical?: string;
  refresh?: { content: string; withoutScriptsOnly: boolean };
  cut?: string;
}

export function emptyDraft(): Draft {
  return {
    title: '',
    description: '',
    blocks: [],
    headings: [],
    anchors: [],
    pictures: [],
    frames: [],
    listings: [],
    robots: [],
    needsScripts: false,
  };
}

export function finishDraft(draft: Draft, type: PageType, { url, headers }: Resource): Reading {
  const references = new References(url, draft.base);
  // An empty line parts paragraphs. The lines of plain text and of a PDF may end anywhere in a sentence.
  const wholeText = draft.blocks.join(type === 'txt' || type === 'pdf' ? '\n' : '\n\n');
  const { noindex, nofollow, noarchive, nosnippet } = directivesOf(headers['x-robots-tag'], draft.robots);
  const { links, cut: linksCut } = references.links(draft.anchors, nofollow);

  const refresh = parseRefresh(draft.refresh?.content ?? headers.refresh);
  const to = refresh && references.resolve(refresh.href);
  if (refresh !== undefined && to !== undefined && to !== url) {
    const linked = links.some((link) => link.url === to);
    const saysMoved = wholeText.length <= MAX_STUB_TEXT && (refresh.seconds <= 1 || linked);
    if (wholeText === '' || (saysMoved && !draft.refresh?.withoutScriptsOnly)) return { kind: 'redirect', to };
    if (!linked && !draft.refresh?.withoutScriptsOnly) links.push({ url: to, text: '', endorsed: false });
  }

  const date = draft.date ?? parseDate(headers['last-modified']);
  const canonical = canonicalHeader(url, headers.link) ?? (draft.canonical && references.resolve(draft.canonical));
  const cut = draft.cut ?? (wholeText.length > MAX_TEXT ? TEXT_CUT : linksCut);
  return {
    kind: 'page',
    page: {
      url,
      type,
      title: label(draft.title, MAX_TITLE),
      description: label(draft.description, MAX_DESCRIPTION),
      headings: draft.headings.slice(0, MAX_HEADINGS).map((heading) => label(heading, MAX_HEADING)),
      // A join is a new string already, unless there was nothing to join.
      text: draft.blocks.length > 1 && wholeText.length <= MAX_TEXT ? wholeText : detach(clip(wholeText, MAX_TEXT)),
      language: primarySubtag(draft.language) ?? primarySubtag(headers['content-language']) ?? '',
      ...(date === undefined ? {} : { date }),
      links,
      images: references.images(draft.pictures),
      noarchive,
      nosnippet,
    },
    ...(canonical ? { canonical } : {}),
    noindex,
    nofollow,
    frames: references.resolveAll(draft.frames),
    listings: references.resolveAll(draft.listings),
    needsScripts: draft.needsScripts,
    ...(cut === undefined ? {} : { cut }),
  };
}

/** `5; url='x'`, in the spellings that browsers take. */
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
    return new References(url, undefined).resolve(Buffer.from(href, 'latin1').toString());
  }
  return undefined;
}

function primarySubtag(tag: string | undefined): string | undefined {
  const subtag = /^\s*([a-z]{2,3})(?![a-z])/i.exec(tag ?? '')?.[1].toLowerCase();
  return subtag === 'und' || subtag === 'mul' || subtag === 'zxx' ? undefined : subtag;
}
