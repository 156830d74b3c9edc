import { styledBlock, type TextRange } from './blocks.js';
import type { PlacedBlock, Region } from './html-region.js';

/** A cell with more than this is a column of the page's layout, and not a datum. */
const MAX_CELL_TEXT = 1000;
const MAX_CELL_LINES = 4;
const MAX_COLUMN_SPAN = 20;

export interface OpenRow {
  region: Region;
  /** `first` is the index that the cell's first block has, or would have, among the page's blocks. */
  cells: { first: number; isHeader: boolean; span: number }[];
}

export function columnSpanOf(colspan: string | undefined): number {
  return Math.min(MAX_COLUMN_SPAN, Math.max(1, parseInt(colspan ?? '') || 1));
}

/** Replaces the blocks of a row's cells, which are the last of `blocks`, by one block if the row holds data. */
export function mergeRow(blocks: PlacedBlock[], { region, cells }: OpenRow): void {
  if (cells.length < 2) return;
  const ends = cells.map((_, index) => cells[index + 1]?.first ?? blocks.length);
  if (cells.some(({ first }, index) => ends[index] - first > MAX_CELL_LINES)) return;
  const contents = cells.map(({ first }, index) => blocks.slice(first, ends[index]));
  if (isNumbering(contents[0], contents[1])) return void blocks.splice(cells[0].first, contents[0].length);
  if (!contents.every(isDatum) || contents.every((content) => content.length === 0)) return;

  const unquotable: TextRange[] = [];
  let text = '';
  let linked = 0;
  for (const [column, content] of contents.entries()) {
    for (const [index, { block, linkShare }] of content.entries()) {
      if (index > 0) text += ' ';
      const offset = text.length;
      for (const { start, end } of block.unquotable ?? [])
        unquotable.push({ start: offset + start, end: offset + end });
      text += block.text.replaceAll('\n', ' ');
      linked += linkShare * block.text.length;
    }
    text += '\t'.repeat(cells[column].span);
  }
  text = text.trimEnd();
  const isHeader = cells.every((cell, column) => cell.isHeader || (column === 0 && contents[0].length === 0));
  blocks.length = cells[0].first;
  blocks.push({
    block: styledBlock(
      { kind: 'row', header: isHeader || undefined },
      text,
      unquotable.length > 0 ? unquotable : undefined,
    ),
    region,
    linkShare: linked / text.length,
    hasCode: contents.some((content) => content.some(({ hasCode }) => hasCode)),
    control: undefined,
  });
}

/** Tells whether a cell holds nothing but the numbers of the lines of code in the next. */
function isNumbering([numbers, more]: PlacedBlock[], [code]: PlacedBlock[]): boolean {
  if (numbers === undefined || more !== undefined || code?.block.kind !== 'code') return false;
  const lines = numbers.block.text.split('\n');
  return lines.length > 1 && lines.every((line, index) => Number(line) === Number(lines[0]) + index);
}

function isDatum(content: PlacedBlock[]): boolean {
  let length = 0;
  let lines = 0;
  for (const { block } of content) {
    length += block.text.length;
    if (length > MAX_CELL_TEXT || !['paragraph', 'item', 'quotation'].includes(block.kind)) return false;
    lines += block.text.split('\n').length;
  }
  return lines <= MAX_CELL_LINES;
}
