import type { BlockGroup, ListEntry } from '../../node/mod.js';

/** Matches what Markdown would read as markup anywhere in a line. An underscore within a word is none. */
const INLINE_MARKUP = /[\\`*[~]|<(?=\S)|&(?=#?\w{1,32};)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
/** Matches control characters other than tabs and line feeds, and those that would reorder the text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Writes CommonMark, with the tables of GitHub's dialect. A page's own text never becomes markup. */
export function toMarkdown(groups: readonly BlockGroup[]): string {
  return groups
    .map(markdownOf)
    .filter((part) => part !== '')
    .join('\n\n');
}

function markdownOf(group: BlockGroup): string {
  switch (group.kind) {
    case 'paragraph':
      return prose(group.text);
    case 'term':
      return term(group.text);
    case 'code':
      return fenced(group.text);
    case 'quotation':
      return `> ${group.paragraphs.map(prose).join('\n\n').replaceAll('\n', '\n> ')}`;
    case 'list':
      return list(group.entries);
    case 'table':
      return table(group.rows);
    case 'section': {
      const { kind, level = 1, title } = group.section;
      if (kind === 'term') return term(group.text);
      if (kind === 'page') return `---\n\n*${title}*\n\n${prose(group.text)}`.trimEnd();
      // A heading's trailing hashes would be dropped as its closing mark.
      return `${'#'.repeat(level)} ${inline(group.text).replace(/#$/, '\\#')}`;
    }
  }
}

function inline(text: string): string {
  return text.replace(UNSAFE, ' ').replace(/\s+/g, ' ').trim().replace(INLINE_MARKUP, '\\$&');
}

function term(text: string): string {
  const line = inline(text);
  return line === '' ? '' : `**${line}**`;
}

/** Keeps the text's lines and paragraphs, and escapes what would start a block. */
function prose(text: string): string {
  return text
    .split(/\r\n?|\n/)
    .map((line) =>
      inline(line)
        .replace(/^(\d{1,9})([.)])(?= |$)/, '$1\\$2')
        .replace(/^[#>+=|:-]/, '\\$&'),
    )
    .join('\n')
    .trim()
    .replace(/\n+/g, (breaks) => (breaks.length === 1 ? '  \n' : '\n\n'));
}

function fenced(text: string): string {
  const code = text.replace(/\r\n?/g, '\n').replace(UNSAFE, ' ');
  const fence = '`'.repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}\n${code}\n${fence}`;
}

function list(entries: readonly ListEntry[]): string {
  // Each depth is indented to where the text of its parent starts.
  const indents = [''];
  const lines = entries.map(({ text, depth, number }, i) => {
    const marker = number === undefined ? '- ' : `${number}. `;
    const indent = indents[depth - 1];
    indents[depth] = indent + ' '.repeat(marker.length);
    const item = prose(text).replaceAll('\n', `\n${indents[depth]}`);
    // An empty item cannot interrupt a paragraph, and its dash would make the line above a heading.
    return `${item === '' && i > 0 ? '\n' : ''}${indent}${marker}${item}`;
  });
  return lines.join('\n');
}

/** Markdown needs a row of headers as wide as the table, so one is left empty if the table has none. */
function table(rows: readonly { cells: string[]; header: boolean }[]): string {
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => inline(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  const [head, body] = rows[0].header ? [rows[0].cells, rows.slice(1)] : [[], rows];
  const header = Array.from({ length: width }, (_, column) => head.at(column) ?? '');
  return [line(header), `|${' --- |'.repeat(width)}`, ...body.map(({ cells }) => line(cells))].join('\n');
}
