import { type PageContent, type StoredBlock, type StoredRange, unpackBytes } from '../../../protocol/mod.js';

const SPACE = 0x20;

/** Reads ranges of a stored page's text, with spaces in place of what may not be quoted. Offsets count bytes. */
export class QuotableText {
  /** A snippet and its heading mostly lie in one chunk, which is then inflated once. */
  private readonly chunks = new Map<number, Buffer>();

  constructor(
    private readonly content: PageContent,
    private readonly unquotable: readonly StoredRange[],
  ) {}

  read(range: StoredRange): string {
    return withoutCutEnd(this.bytes(range).toString());
  }

  /** Returns the text of a range, and the blocks within it in that text's units, if the page has any. */
  withBlocks(range: StoredRange, all: readonly StoredBlock[]): { text: string; blocks?: StoredBlock[] } {
    const bytes = this.bytes(range);
    const text = withoutCutEnd(bytes.toString());
    let [done, units] = [0, 0];
    const unitsAt = (offset: number): number => {
      const next = Math.min(bytes.length, Math.max(done, offset - range.start));
      units += text.length === bytes.length ? next - done : bytes.toString('utf8', done, next).length;
      done = next;
      return Math.min(units, text.length);
    };
    const within = all.filter(({ start, end }) => end > range.start && start < range.end);
    const blocks = within.map(({ kind, start, end }) => ({ kind, start: unitsAt(start), end: unitsAt(end) }));
    return { text, blocks: blocks.length > 0 ? blocks : undefined };
  }

  private bytes({ start: from, end: to }: StoredRange): Buffer {
    const bytes = unpackBytes(this.content, from, to, this.chunks) ?? Buffer.alloc(0);
    for (const { start, end } of this.unquotable) {
      if (end > from && start < from + bytes.length) {
        bytes.fill(SPACE, Math.max(0, start - from), Math.min(bytes.length, end - from));
      }
    }
    return bytes;
  }
}

function withoutCutEnd(text: string): string {
  return text.endsWith('\ufffd') ? text.slice(0, -1) : text;
}
