import type { BlockSpan } from '../../../crawl/mod.js';

const MAX_TITLE_LENGTH = 200;
const MAX_SLUG_LENGTH = 60;
const MAX_LIST_DEPTH = 8;
const DEEPEST_HEADING = 6;

/** A section is a heading, a defined term or a page, with all that follows until the next one of its rank. */
export interface PageSection {
  /** This is the block's anchor, or else is made from its title. No two sections of a page share one. */
  id: string;
  kind: 'heading' | 'term' | 'page';
  title: string;
  /** This is a heading's level from 1 to 6, or the number of a page. */
  level?: number;
  /** These are offsets into the text, in UTF-16 units. */
  start: number;
  end: number;
}

export interface ListEntry {
  text: string;
  /** The depth starts at 1, and is never more than one above that of the entry before. */
  depth: number;
  /** This is the entry's number if its list is ordered. */
  number?: number;
}

/** A group is what is shown as one element: a block, or a run of items, rows or quoted paragraphs. */
export type BlockGroup =
  | { kind: 'paragraph' | 'code' | 'term'; text: string }
  | { kind: 'quotation'; paragraphs: string[] }
  | { kind: 'list'; entries: ListEntry[] }
  | { kind: 'table'; rows: { cells: string[]; header: boolean }[] }
  | { kind: 'section'; section: PageSection; text: string };

/** Lists a page's sections, in order. A term is one only if it has an anchor. */
export function sectionsOf(text: string, blocks: readonly BlockSpan[]): PageSection[] {
  const ids = new SectionIds(blocks);
  const sections: PageSection[] = [];
  let open: PageSection[] = [];
  let pages = 0;
  blocks.forEach((block, i) => {
    const { kind, start } = block;
    if (kind !== 'heading' && kind !== 'term' && kind !== 'page') return;
    const level = kind === 'page' ? (pages = block.level ?? pages + 1) : headingLevel(block);
    // Terms in a row share the description that follows them.
    const sharesDescription = kind === 'term' && blocks[i - 1]?.kind === 'term';
    if (!sharesDescription) {
      for (const section of open) if (isEndedBy(section, kind, level)) section.end = blocks[i - 1].end;
      open = open.filter((section) => !isEndedBy(section, kind, level));
    }
    if (kind === 'term' && block.anchor === undefined) return;
    const title = kind === 'page' ? `Page ${level}` : titleOf(text, block);
    const id = ids.take(block.anchor, kind === 'page' ? `page=${level}` : slugOf(title));
    const section = { id, kind, title, ...(kind !== 'term' && { level }), start, end: text.length };
    sections.push(section);
    open.push(section);
  });
  return sections;
}

/** Finds a section by its id, by the number of its page, as `heading=3` for the third heading, or by its title in any case. */
export function findSection(sections: readonly PageSection[], name: string): PageSection | undefined {
  const wanted = name.trim().replace(/^#+\s*/, '');
  const page = Number(/^(?:page[\s=]*)?(\d+)$/i.exec(wanted)?.[1]);
  const plain = (title: string): string => title.replace(/\s+/g, ' ').normalize().toLowerCase();
  const plainName = plain(wanted);
  return (
    sections.find(({ id }) => id === name || id === wanted || encodeURI(id) === wanted) ??
    sections.find(({ kind, level }) => kind === 'page' && level === page) ??
    sections.filter(({ kind }) => kind === 'heading')[Number(/^heading=(\d+)$/.exec(wanted)?.[1]) - 1] ??
    sections.find(({ title }) => plain(title) === plainName)
  );
}

/** Groups the blocks that lie within a section, or all of them. */
export function groupBlocks(text: string, blocks: readonly BlockSpan[], within?: string): BlockGroup[] {
  const sections = sectionsOf(text, blocks);
  const only = sections.find(({ id }) => id === within);
  const groups: BlockGroup[] = [];
  /** This has the last number at each depth of the current list, or 0 where it is not ordered. */
  let numbers: number[] = [];
  let next = 0;
  let isInside = only === undefined;
  for (const block of blocks) {
    const { kind, start, end } = block;
    const startsSection = kind === 'heading' || kind === 'page' || (kind === 'term' && block.anchor !== undefined);
    const section = startsSection ? sections[next++] : undefined;
    if (only !== undefined && section === only) isInside = true;
    else if (only !== undefined && isInside && start >= only.end) break;
    if (!isInside) continue;
    const content = text.slice(start, end);
    const last = groups.at(-1);
    // Numbered steps often have code between them.
    if (kind !== 'item' && kind !== 'code') numbers = [];
    if (section !== undefined) groups.push({ kind: 'section', section, text: content });
    else if (content.trim() === '') continue;
    else if (kind === 'item') {
      const entries = last?.kind === 'list' ? last.entries : [];
      const depth = Math.min(block.level ?? 1, (entries.at(-1)?.depth ?? 0) + 1, MAX_LIST_DEPTH);
      numbers.length = depth;
      numbers[depth - 1] = block.ordered ? (numbers[depth - 1] ?? 0) + 1 : 0;
      if (entries.push({ text: content, depth, number: numbers[depth - 1] || undefined }) === 1) {
        groups.push({ kind: 'list', entries });
      }
    } else if (kind === 'row') {
      const row = { cells: content.split('\t'), header: block.header === true };
      // A row of headers after data starts another table.
      if (last?.kind === 'table' && (!row.header || last.rows.at(-1)?.header)) last.rows.push(row);
      else groups.push({ kind: 'table', rows: [row] });
    } else if (kind === 'quotation') {
      if (last?.kind === 'quotation') last.paragraphs.push(content);
      else groups.push({ kind, paragraphs: [content] });
    } else groups.push({ kind: kind === 'code' || kind === 'term' ? kind : 'paragraph', text: content });
  }
  return groups;
}

/** Gives out ids. A page's own anchors have the first claim, wherever in it they stand. */
class SectionIds {
  private readonly unclaimed: Set<string | undefined>;
  /** For each id that is taken, this has the last number that was appended to make another. */
  private readonly taken = new Map<string, number>();

  constructor(blocks: readonly BlockSpan[]) {
    this.unclaimed = new Set(blocks.map(({ anchor }) => anchor));
    for (const { anchor } of blocks) if (anchor !== undefined) this.taken.set(anchor, 1);
  }

  take(anchor: string | undefined, fallback: string): string {
    if (anchor !== undefined && this.unclaimed.delete(anchor)) return anchor;
    const base = anchor ?? fallback;
    let id = base;
    let number = this.taken.get(base) ?? 1;
    while (this.taken.has(id)) id = `${base}-${++number}`;
    this.taken.set(id, 1).set(base, number);
    return id;
  }
}

function headingLevel({ level = 2 }: BlockSpan): number {
  return Math.min(level, DEEPEST_HEADING);
}

/** Pages are independent of headings, so a chapter of a PDF runs over its pages. */
function isEndedBy(section: PageSection, kind: PageSection['kind'], level: number): boolean {
  if (section.kind === 'term') return kind !== 'page';
  return section.kind === kind && (kind === 'page' || level <= (section.level ?? 0));
}

function titleOf(text: string, { start, end }: BlockSpan): string {
  const title = text.slice(start, Math.min(end, start + MAX_TITLE_LENGTH));
  return title
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .toWellFormed();
}

function slugOf(title: string): string {
  const words = title
    .slice(0, MAX_SLUG_LENGTH)
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join('-') ?? 'section';
}
