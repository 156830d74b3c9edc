import type { BlockSpan } from '../../crawl/mod.js';

/**
 * Makes a page's text and blocks from one string a block. `## ` starts a heading, `: ` a term, `- ` an item and three
 * backticks code. A form feed starts a page, and `{name}` at the end of a heading or a term is its anchor.
 */
export function structured(...lines: string[]): { text: string; blocks: BlockSpan[]; headings: string[] } {
  let [text, pages] = ['', 0];
  const blocks = lines.map((line): BlockSpan => {
    if (text !== '' && !text.endsWith('\n\n')) text += '\n\n';
    const start = text.length;
    if (line === '\f') return { kind: 'page', level: ++pages, start, end: start };
    const [, mark = '', content, anchor] = /^(#+ |: |- |```)?(.*?)(?: \{([^{}]+)\})?$/s.exec(line)!;
    const place = { start, end: (text += content).length, ...(anchor && { anchor }) };
    if (mark.startsWith('#')) return { kind: 'heading', level: mark.length - 1, ...place };
    return { kind: ({ ': ': 'term', '- ': 'item', '```': 'code' } as const)[mark] ?? 'paragraph', ...place };
  });
  const headings = blocks.filter(({ kind }) => kind === 'heading').map(({ start, end }) => text.slice(start, end));
  return { text, blocks, headings };
}
