import type { DocumentBlock } from '../model/mod.js';

/** A snippet is made of whole units: sentences, lines of code, rows of a table and headings. */
export interface TextUnit {
  start: number;
  end: number;
  /** Units of one block share this object. */
  block: DocumentBlock;
}

/**
 * Matches the end of a sentence with its closing marks, or an empty line. A full stop ends no sentence if a small letter
 * follows it, or if it ends an initial or a common abbreviation.
 */
const SENTENCE_END =
  /[.!?](?<!(?:^|[\s(.])(?:[A-Za-z]|[Cc]f|vs|Mrs?|Ms|Dr|St|Fig|No)\.)["')\]’”]*(?=\s+[^\sa-z]|\s*$)|[。！？।؟][」』）]?|\n[ \t\r]{0,80}(?=\n)/g;
const LINE_END = /\n/g;
const FINAL_MARK = /[.!?:。！？।؟]["')\]’”」』）]*$/;
const MIN_PROSE_CHARS = 40;

/** Splits the text between two offsets into units, without the white space round them. Code keeps its indentation. */
export function unitsBetween(text: string, blocks: readonly DocumentBlock[], from: number, to: number): TextUnit[] {
  const units: TextUnit[] = [];
  for (const block of blocks) {
    if (block.end <= from || block.start >= to) continue;
    const offset = Math.max(from, block.start);
    const part = text.slice(offset, Math.min(to, block.end));
    const boundary =
      block.kind === 'code' ? LINE_END : isHeading(block) || block.kind === 'row' ? undefined : SENTENCE_END;
    for (let start = 0, end = 0; start < part.length; start = end) {
      if (boundary) boundary.lastIndex = start;
      end = boundary?.test(part) ? boundary.lastIndex : part.length;
      const written = part.slice(start, end).trimEnd();
      const indentation = block.kind === 'code' ? 0 : written.length - written.trimStart().length;
      if (written !== '')
        units.push({ start: offset + start + indentation, end: offset + start + written.length, block });
    }
  }
  return units;
}

export function isHeading({ kind }: DocumentBlock): boolean {
  return kind === 'heading' || kind === 'term';
}

export function endsSentence(text: string): boolean {
  return FINAL_MARK.test(text.slice(-8));
}

/** Tells a sentence of running text from a menu, a motto or an entry in a table of contents. */
export function isProse(text: string, { start, end, block }: TextUnit): boolean {
  if (block.kind !== 'paragraph' && block.kind !== 'quotation') return false;
  const sentence = text.slice(start, end);
  // Menus and headings start most of their words with a capital.
  const capitals = sentence.match(/(?<=\s)\p{Lu}/gu)?.length ?? 0;
  return sentence.length >= MIN_PROSE_CHARS && endsSentence(sentence) && 16 * capitals < sentence.length;
}
