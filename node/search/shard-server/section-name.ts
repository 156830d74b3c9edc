import { asLine, type TextSection } from '../../../index/mod.js';
import type { PageContent, PassageSection, StoredBlock } from '../../../protocol/mod.js';
import type { QuotableText } from './quotable-text.js';

export const MAX_HEADING_LENGTH = 200;
/** Manuals mark the label of a boxed remark as a heading, though the text after the box goes on with the section before. */
const ASIDE = /^(?:note|tip|hint|warning|caution|important)$/i;
const MAX_ASIDE_BYTES = 9;
/** Only this many headings are tested for that, since each may need another chunk inflated. */
const MAX_ASIDES = 8;

/**
 * Names the section that a result leads to: the innermost heading, or term with an anchor, that `section` lies under. It
 * has no name if that is only the page's title. `headingEnd` is where the heading ends, in bytes, or 0 if the result
 * does not show it.
 */
export function sectionAt(
  { type }: PageContent,
  title: string,
  blocks: readonly StoredBlock[],
  section: TextSection,
  text: QuotableText,
): { name?: PassageSection; headingEnd: number } {
  const earlier = blocks.filter(({ end }) => end <= section.headingEnd);
  const headings = earlier.filter(({ kind }) => kind === 'heading');
  const recent = new Set(headings.slice(-MAX_ASIDES));
  const isAside = (block: StoredBlock): boolean =>
    recent.has(block) && block.end - block.start <= MAX_ASIDE_BYTES && ASIDE.test(text.read(block));
  const pages = earlier.filter(({ kind }) => kind === 'page');
  const page = pages.length === 0 ? undefined : (pages[pages.length - 1].level ?? pages.length);
  const block = earlier.findLast((some) =>
    some.kind === 'heading' ? !isAside(some) : some.kind === 'term' && some.anchor,
  );
  const headingEnd = block?.end ?? 0;
  const range = block && { start: block.start, end: Math.min(block.end, block.start + 4 * MAX_HEADING_LENGTH) };
  const heading = range ? asLine(asLine(text.read(range)).slice(0, MAX_HEADING_LENGTH)) : '';
  if (page !== undefined) {
    const id = `page=${page}`;
    return { name: { id, heading, page, anchor: type === 'pdf' ? id : '' }, headingEnd };
  }
  const number = block === undefined ? 0 : headings.indexOf(block) + 1;
  // The name of the site may be a heading before the page's own.
  const isTitle =
    number === 1
      ? title.includes(heading) || block?.level === 1 || block?.start === 0
      : number === 2 && title.startsWith(`${heading} `);
  if (block === undefined || heading === '' || isTitle) return { headingEnd: title.includes(heading) ? headingEnd : 0 };
  const id = block.anchor ?? `heading=${number}`;
  return { name: { id, heading, anchor: block.anchor ?? outerAnchor(headings.slice(0, number)) }, headingEnd };
}

/** Returns the anchor of the nearest heading that the last one stands under, or '' if none has one. */
function outerAnchor(headings: readonly StoredBlock[]): string {
  let depth = Infinity;
  for (const { level = 2, anchor } of headings.toReversed()) {
    if (level < depth && anchor) return anchor;
    depth = Math.min(depth, level);
  }
  return '';
}
