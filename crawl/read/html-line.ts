import type { TextRange } from './blocks.js';
import { oneLine } from './text.js';

/** Unicode's line separator stands for a `<br>` until its block ends. */
export const LINE_BREAK = '\u2028';
/** Rules about a word look no further back than this many characters. */
const TAIL = 16;
// oxlint-disable-next-line no-control-regex
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xa0]/g;
// oxlint-disable-next-line no-control-regex
const GAP = /[\s\x00-\x1f\x7f-\x9f]/;

/** Gathers the pieces of one block's text, and tidies its white space at the end. */
export class HtmlLine {
  readonly pieces: string[] = [];
  #unquotable?: Set<number>;

  add(text: string, unquotable = false): void {
    if (unquotable) (this.#unquotable ??= new Set()).add(this.pieces.length);
    this.pieces.push(text);
  }

  /** Returns the last few characters before a piece. */
  before(piece: number): string {
    return this.pieces
      .slice(Math.max(0, piece - 3), piece)
      .map((text) => text.slice(-TAIL))
      .join('');
  }

  /** Returns the text from a piece on, or undefined if it has too many pieces to be a mark or a word. */
  since(piece: number): string | undefined {
    return this.pieces.length - piece > TAIL ? undefined : this.pieces.slice(piece).join('');
  }

  finish(isCode: boolean): { text: string; unquotable?: TextRange[] } {
    const raw = this.pieces.join('');
    const text = isCode ? tidyCode(raw) : tidyProse(raw);
    return { text, unquotable: this.#unquotable && this.#rangesIn(text, this.#unquotable) };
  }

  /** Tidying changes only the gaps, so the other characters of the pieces and of the text pair up in order. */
  #rangesIn(text: string, unquotable: Set<number>): TextRange[] {
    const ranges: TextRange[] = [];
    let open: TextRange | undefined;
    let at = 0;
    for (const [index, piece] of this.pieces.entries()) {
      const isUnquotable = unquotable.has(index);
      for (let i = 0; i < piece.length; i++) {
        if (GAP.test(piece[i])) continue;
        while (GAP.test(text.charAt(at))) at++;
        at++;
        if (!isUnquotable) open = undefined;
        else if (open === undefined) ranges.push((open = { start: at - 1, end: at }));
        else open.end = at;
      }
    }
    return ranges;
  }
}

function tidyProse(raw: string): string {
  return raw.includes(LINE_BREAK) ? raw.split(LINE_BREAK).map(oneLine).filter(Boolean).join('\n') : oneLine(raw);
}

/** Code keeps its indentation, and at most one empty line in a row. */
function tidyCode(raw: string): string {
  const lines = raw.split(/\r\n?|[\n\u2028\u2029]/).map((line) => line.replace(CONTROL, ' ').trimEnd());
  return lines
    .filter((line, index) => line !== '' || (index > 0 && lines[index - 1] !== ''))
    .join('\n')
    .trimEnd();
}
