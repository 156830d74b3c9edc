import type { ResultSection, SearchResult } from './answer.js';

/** A part of a snippet is prose or code. Its highlights count from its own start. */
export type SnippetPart = Pick<SearchResult, 'snippet' | 'highlights'> & { isCode: boolean };

/** Divides a snippet into its prose and its code, without the line breaks between them. */
export function snippetParts({ snippet, highlights, code = [] }: SearchResult): SnippetPart[] {
  const ends = [0, ...code.flat(), snippet.length];
  return ends.slice(1).flatMap((edge, i) => {
    const isCode = i % 2 === 1;
    const start = ends[i] + Number(!isCode && snippet[ends[i]] === '\n');
    const end = edge - Number(!isCode && snippet[edge - 1] === '\n');
    if (start >= end) return [];
    const within = highlights.filter(([from, to]) => from >= start && to <= end);
    const shifted = within.map(([from, to]): [number, number] => [from - start, to - start]);
    return { snippet: snippet.slice(start, end), highlights: shifted, isCode };
  });
}

/** Words a section for a reader: its heading, and its page if the heading does not name that. */
export function sectionLabel({ title, page }: ResultSection): string {
  return page === undefined || title === `Page ${page}` ? title : `${title} (page ${page})`;
}

/** Names another form of a page by its file. */
export function formLabel(url: string): string {
  return URL.parse(url)?.pathname.split('/').findLast(Boolean) ?? url;
}
