import type { SectionTable } from '../model/mod.js';
import type { TextSection } from './sections.js';

/** The last section in a page's table stands for all that follow it. */
export const MAX_SECTIONS = 4096;

/** Lists the offsets whose positions the table needs: the start of each section, and the end of its heading. */
export function sectionMarks(sections: readonly TextSection[]): number[] {
  return sections.flatMap(({ start, headingEnd }) => [start, headingEnd]);
}

/** `marked` has the position of each mark that a word follows, and `end` is the position after the text's last word. */
export function sectionTable(sections: readonly TextSection[], marked: readonly number[], end: number): SectionTable {
  const reached = sections.slice(0, Math.max(1, Math.ceil(marked.length / 2)));
  return {
    starts: reached.map((_, i) => (i === 0 ? 0 : marked[2 * i])),
    headingEnds: reached.map((_, i) => marked.at(2 * i + 1) ?? end),
    depths: reached.map(({ depth }) => depth),
  };
}
