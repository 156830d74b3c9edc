import { clip, detach, MAX_TEXT } from './text.js';

/**
 * A `term` is what a definition list defines, such as a function in a reference manual. A `page` has no text: it marks
 * where a page of a PDF, a slide or a sheet starts.
 */
export type BlockKind = 'paragraph' | 'heading' | 'term' | 'item' | 'row' | 'quotation' | 'code' | 'page';

export interface BlockStyle {
  kind: BlockKind;
  /** This is a heading's level from 1 to 6, a list item's depth from 1, or the number of a page. */
  level?: number;
  /** This is the URL fragment that leads to the block, without `#` and not percent-encoded. */
  anchor?: string;
  /** This is set on the items of a numbered list. */
  ordered?: boolean;
  /** This is set on a table row whose cells are headers. */
  header?: boolean;
}

/** A range holds offsets in UTF-16 code units. It includes its start and excludes its end. */
export interface TextRange {
  start: number;
  end: number;
}

/** A block is one unit of content as a reader finds it. Code keeps its lines and indentation, and tabs part a row's cells. */
export interface Block extends BlockStyle {
  text: string;
  /** The page forbids snippets to quote these ranges of the block's text. */
  unquotable?: TextRange[];
}

/** A span is a block's place in the page's text. */
export interface BlockSpan extends BlockStyle, TextRange {}

export interface JoinedBlocks {
  text: string;
  blocks: BlockSpan[];
  unquotable: TextRange[];
  isCut: boolean;
}

export function paragraph(text: string): Block {
  return { kind: 'paragraph', text };
}

/**
 * Every block from here has the same hidden class in V8. An object that starts as a spread and then gains a field gets a
 * class of its own, which makes all the code that reads blocks slow, and has it compiled again and again.
 */
export function styledBlock(
  { kind, level, anchor, ordered, header }: BlockStyle,
  text: string,
  unquotable?: TextRange[],
): Block {
  return { kind, level, anchor, ordered, header, text, unquotable };
}

/** A span is sent between threads, so it has only the fields that are set. */
function spanOf({ kind, level, anchor, ordered, header }: BlockStyle, start: number, end: number): BlockSpan {
  const span: BlockSpan = { kind, start, end };
  if (level !== undefined) span.level = level;
  if (anchor !== undefined) span.anchor = anchor;
  if (ordered !== undefined) span.ordered = ordered;
  if (header !== undefined) span.header = header;
  return span;
}

/** Joins blocks into one text of at most `MAX_TEXT` characters, and notes where each lies in it. */
export function joinBlocks(blocks: Block[], separator: string): JoinedBlocks {
  const texts: string[] = [];
  const spans: BlockSpan[] = [];
  const ranges: TextRange[] = [];
  let length = 0;
  let isCut = false;
  for (const block of blocks) {
    const { text: whole, unquotable = [] } = block;
    const start = texts.length === 0 || whole === '' ? length : length + separator.length;
    const text = clip(whole, Math.max(0, MAX_TEXT - start));
    isCut = text.length < whole.length;
    if (isCut && text === '') break;
    length = start + text.length;
    if (text !== '') texts.push(text);
    spans.push(spanOf(block, start, length));
    for (const range of unquotable) {
      if (range.start < text.length)
        ranges.push({ start: start + range.start, end: Math.min(length, start + range.end) });
    }
    if (isCut) break;
  }
  // Joining several texts makes a new string, so only a single one needs to be copied.
  const text = texts.length === 1 ? detach(texts[0]) : texts.join(separator);
  return { text, blocks: spans, unquotable: ranges, isCut };
}
