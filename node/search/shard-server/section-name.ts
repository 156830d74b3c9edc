import { asLine, type TextSection } from '../../../index/mod.js';
import type { PageContent, PassageSection, StoredBlock } from '../../../protocol/mod.js';
import type { QuotableText } from './quotable-text.js';

export const MAX_HEADING_LENGTH = 200;

/**
 * Names the section that a result leads to: the innermost heading, or term with an anchor, that `section` lies under. It
 * has no name if that is only the page's title. `headingEnd` is where the heading ends, in bytes.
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
  const pages = earlier.filter(({ kind }) => kind === 'page');
  const page = pages.length === 0 ? undefined : (pages[pages.length - 1].level ?? pages.length);
  const block = earlier.findLast(({ kind, anchor }) => kind === 'heading' || (kind === 'term' && anchor));
  const headingEnd = block?.end ?? 0;
  const range = block && { start: block.start, end: Math.min(block.end, block.start + 4 * MAX_HEADING_LENGTH) };
  const heading = range ? asLine(asLine(text.read(range)).slice(0, MAX_HEADING_LENGTH)) : '';
  if (page !== undefined) {
    const id = `page=${page}`;
    return { name: { id, heading, page, anchor: type === 'pdf' ? id : '' }, headingEnd };
  }
  const isTitle = block === headings[0] && (title.includes(heading) || block?.level === 1);
  if (block === undefined || heading === '' || isTitle) return { headingEnd };
  const id = block.anchor ?? `heading=${headings.length}`;
  return { name: { id, heading, anchor: block.anchor ?? outerAnchor(headings) }, headingEnd };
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
