import type { DocumentBlock } from '../model/mod.js';

/** Headings have the depths 1 to 6. A defined term lies below all of them, and one with no anchor below one with. */
export const [DEEPEST_HEADING, ANCHORED_TERM, PLAIN_TERM] = [6, 7, 8];
/** A section of this depth has no heading of its own. It is the text before the first heading, or the top of a PDF's page. */
export const NO_HEADING = 0;

/** A section runs from a heading, a defined term or the top of a page to the next of any of them. Offsets are the blocks'. */
export interface TextSection {
  start: number;
  /** The section's own heading runs from `start` to here. */
  headingEnd: number;
  end: number;
  depth: number;
}

/** Returns the depth of the section that a block starts, or undefined if it starts none. */
export function sectionDepth({ kind, level, anchor }: DocumentBlock): number | undefined {
  if (kind === 'heading') return Math.min(level || 2, DEEPEST_HEADING);
  if (kind === 'term') return anchor ? ANCHORED_TERM : PLAIN_TERM;
  return kind === 'page' ? NO_HEADING : undefined;
}

/** Splits a text of this length into sections, which cover it in order. A text with no blocks is one section. */
export function splitSections(length: number, blocks: readonly DocumentBlock[] = []): TextSection[] {
  const sections: TextSection[] = [{ start: 0, headingEnd: 0, end: length, depth: NO_HEADING }];
  blocks.forEach((block, i) => {
    const depth = sectionDepth(block);
    if (depth === undefined) return;
    const last = sections[sections.length - 1];
    // Terms in a row, such as the short and the long name of an option, share the description that follows them.
    if (depth === PLAIN_TERM && blocks[i - 1]?.kind === 'term') last.headingEnd = block.end;
    else {
      last.end = block.start;
      if (last.start === last.end && last.depth === NO_HEADING) sections.pop();
      sections.push({ start: block.start, headingEnd: block.end, end: length, depth });
    }
  });
  return sections;
}

/** Returns for each section the index of the one whose heading it stands under, or -1 if there is none. */
export function parentSections(depths: ArrayLike<number>): Int32Array {
  const parents = new Int32Array(depths.length);
  for (let i = 0, latest = -1; i < depths.length; i++) {
    let parent = latest;
    if (depths[i] !== NO_HEADING) {
      while (parent >= 0 && depths[parent] >= depths[i]) parent = parents[parent];
      latest = i;
    }
    parents[i] = parent;
  }
  return parents;
}

/** Splits a page into sections, and gives each the headings that it stands under, from the outermost to its own. */
export function sectionsWithHeadings(
  text: string,
  blocks?: readonly DocumentBlock[],
): (TextSection & { headings: string[] })[] {
  const sections = splitSections(text.length, blocks);
  const parents = parentSections(sections.map(({ depth }) => depth));
  const paths: string[][] = [];
  return sections.map((section, i) => {
    const own = section.depth === NO_HEADING ? [] : [text.slice(section.start, section.headingEnd)];
    paths.push([...(paths[parents[i]] ?? []), ...own]);
    return { ...section, headings: paths[i] };
  });
}
