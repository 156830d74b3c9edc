import {
  findSection,
  groupBlocks,
  NodeError,
  type PageCopy,
  type PageSection,
  type SearchResult,
  snippetParts,
} from '../../node/mod.js';
import { toMarkdown } from './markdown.js';

const MAX_LISTED_SECTIONS = 200;
const SECTIONS_IN_ERROR = 20;

export interface PageReading {
  markdown: string;
  sections?: Pick<PageSection, 'id' | 'title' | 'level'>[];
  unlistedSections?: number;
}

/** Gives a result's passage with its code in fences, and names the section in the way that `readingOf` takes it. */
export function passageFields(result: SearchResult): {
  snippet: string;
  section?: string;
  heading?: string;
  link?: string;
  forms?: string[];
} {
  const { section, forms } = result;
  const parts = snippetParts(result).map(({ snippet, isCode }) =>
    isCode ? toMarkdown([{ kind: 'code', text: snippet }]).trimEnd() : snippet,
  );
  return { snippet: parts.join('\n'), section: section?.id, heading: section?.title, link: section?.url, forms };
}

/** Gives a page, or the section that `name` stands for, as Markdown with a list of the sections within it. */
export function readingOf({ text, blocks, sections = [] }: PageCopy, name = ''): PageReading {
  const isWhole = name.trim() === '';
  const only = isWhole ? undefined : findSection(sections, name);
  if (!isWhole && only === undefined) {
    const ids = outermost(sections, SECTIONS_IN_ERROR).map(({ id }) => JSON.stringify(id));
    const advice = ids.length === 0 ? 'it has none, so read it whole' : `its sections include ${ids.join(', ')}`;
    throw new NodeError('not-found', `the page has no section ${JSON.stringify(name)}; ${advice}`);
  }
  const groups = groupBlocks(text, blocks ?? [{ kind: 'paragraph', start: 0, end: text.length }], only?.id);
  const within = groups.flatMap((group) =>
    group.kind === 'section' && group.section.id !== only?.id ? group.section : [],
  );
  const listed = outermost(within, MAX_LISTED_SECTIONS);
  return {
    markdown: toMarkdown(groups),
    ...(listed.length > 0 && {
      sections: listed.map(({ id, kind, title, level }) => ({ id, title, ...(kind === 'heading' && { level }) })),
    }),
    ...(listed.length < within.length && { unlistedSections: within.length - listed.length }),
  };
}

/** Keeps the page's order. Where there are too many, headings come before pages, and pages before terms. */
function outermost(sections: readonly PageSection[], most: number): PageSection[] {
  const depth = ({ kind, level = 0 }: PageSection): number => ({ heading: level, page: 7, term: 8 })[kind];
  const kept = new Set(sections.toSorted((a, b) => depth(a) - depth(b)).slice(0, most));
  return sections.filter((section) => kept.has(section));
}
