import { pack, unpack } from '../../index/mod.js';

/** A kind is stored as its place in this list, so new ones go at the end. One that is not listed reads as a paragraph. */
export const BLOCK_KINDS = ['paragraph', 'heading', 'term', 'item', 'row', 'quotation', 'code', 'page'] as const;
/** A record has at most this many blocks, and as many unquotable ranges. The last one stands for all that follow. */
export const MAX_BLOCKS = 100_000;
export const MAX_ANCHOR_LENGTH = 300;
export const MAX_BLOCK_LEVEL = 1_000_000;

/** A block's first number holds these flags, and its kind times `KIND_UNIT`. */
const [HAS_LEVEL, HAS_ANCHOR, ORDERED, HEADER, KIND_UNIT] = [1, 2, 4, 8, 16];

/** A range includes its start and excludes its end. A record counts UTF-8 bytes, and an unpacked page UTF-16 units. */
export interface StoredRange {
  start: number;
  end: number;
}

export interface StoredBlock extends StoredRange {
  kind: (typeof BLOCK_KINDS)[number];
  level?: number;
  anchor?: string;
  ordered?: boolean;
  header?: boolean;
}

/** Returns why these are not the blocks of the text, which they must cover in order, all but its white space. */
export function blocksFault(text: string, blocks: readonly StoredRange[]): string | undefined {
  const leavesOut = (from: number, to?: number): string | undefined =>
    text.slice(from, to).trim() === '' ? undefined : `no block holds the text from offset ${from}`;
  let previous = 0;
  for (const [i, block] of blocks.entries()) {
    const fault = rangeFault(text, block) ?? (block.start < previous ? 'starts before the last one ends' : undefined);
    if (fault !== undefined) return `block ${i} ${fault}`;
    const gap = leavesOut(previous, block.start);
    if (gap !== undefined) return gap;
    previous = block.end;
  }
  return leavesOut(previous);
}

/** Returns why this is no range of the text, in words that follow its name. */
export function rangeFault(text: string, { start, end }: StoredRange): string | undefined {
  if (start < 0 || start > end) return 'ends before it starts';
  if (end > text.length) return `ends at ${end}, and the text has ${text.length} UTF-16 units`;
  return splitsPair(text, start) || splitsPair(text, end) ? 'cuts a character in two' : undefined;
}

/** Encodes each block as its kind, its distance from the one before and its length. The blocks must have no fault. */
export function packBlocks(text: string, blocks: readonly StoredBlock[]): Uint8Array {
  const kept = blocks.slice(0, MAX_BLOCKS);
  if (blocks.length > MAX_BLOCKS) {
    kept[MAX_BLOCKS - 1] = { kind: 'paragraph', start: kept[MAX_BLOCKS - 1].start, end: blocks[blocks.length - 1].end };
  }
  const bytesTo = byteCounter(text);
  return pack((out) => {
    for (const { kind, level = 0, anchor = '', ordered, header, start, end } of kept) {
      const hasLevel = Number.isInteger(level) && level > 0;
      const hasAnchor = anchor !== '' && anchor.length <= MAX_ANCHOR_LENGTH;
      const flags = (hasLevel ? HAS_LEVEL : 0) | (hasAnchor ? HAS_ANCHOR : 0) | (ordered ? ORDERED : 0);
      out.varints([
        BLOCK_KINDS.indexOf(kind) * KIND_UNIT + flags + (header ? HEADER : 0),
        bytesTo(start),
        bytesTo(end),
      ]);
      if (hasLevel) out.varint(Math.min(level, MAX_BLOCK_LEVEL));
      if (hasAnchor) out.prefixed(Buffer.from(anchor));
    }
  });
}

/**
 * Returns the blocks with offsets in bytes. Throws a RangeError if the table is malformed or runs past the text. Given a
 * range, it stops there, and of the earlier blocks keeps only headings, terms, pages and whatever follows a term.
 */
export function unpackBlocks(table: Uint8Array, textBytes: number, within?: StoredRange): StoredBlock[] {
  const { start: from, end: to } = within ?? { start: 0, end: Infinity };
  const bytes = Buffer.from(table.buffer, table.byteOffset, table.length);
  const blocks: StoredBlock[] = [];
  return unpack(table, (input) => {
    for (let rows = 0, end = 0; !input.done; rows++) {
      if (rows === MAX_BLOCKS) throw new RangeError('the table has too many rows');
      const head = input.varint(0xffff);
      const kind = BLOCK_KINDS.at(Math.floor(head / KIND_UNIT)) ?? 'paragraph';
      const start = end + input.varint(textBytes - end);
      end = start + input.varint(textBytes - start);
      const level = head & HAS_LEVEL ? Math.max(1, input.varint(MAX_BLOCK_LEVEL)) : undefined;
      const anchorBytes = head & HAS_ANCHOR ? input.varint(table.length - input.at) : 0;
      input.at = start > to ? table.length : input.at + anchorBytes;
      const marksSection = kind === 'heading' || kind === 'term' || kind === 'page' || blocks.at(-1)?.kind === 'term';
      if (start > to || (end < from && !marksSection)) continue;
      const block: StoredBlock = { kind, start, end };
      if (level !== undefined) block.level = level;
      if (head & HAS_ANCHOR) block.anchor = bytes.toString('utf8', input.at - anchorBytes, input.at);
      if (head & ORDERED) block.ordered = true;
      if (head & HEADER) block.header = true;
      if ((block.anchor?.length ?? 0) > MAX_ANCHOR_LENGTH) throw new RangeError('an anchor is too long');
      blocks.push(block);
    }
    return blocks;
  });
}

/** Encodes the union of the ranges. They may come in any order, and are widened to whole characters. */
export function packRanges(text: string, ranges: readonly StoredRange[]): Uint8Array<ArrayBuffer> {
  const union: StoredRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const start = Math.max(0, range.start - Number(splitsPair(text, range.start)));
    const end = Math.min(text.length, range.end + Number(splitsPair(text, range.end)));
    if (start >= end) continue;
    const last = union.at(-1);
    if (last && (start <= last.end || union.length === MAX_BLOCKS)) last.end = Math.max(last.end, end);
    else union.push({ start, end });
  }
  const bytesTo = byteCounter(text);
  return pack((out) => out.varints(union.flatMap(({ start, end }) => [bytesTo(start), bytesTo(end)])));
}

/** Returns the ranges with offsets in bytes. Throws a RangeError if the table is malformed or runs past the text. */
export function unpackRanges(table: Uint8Array, textBytes: number): StoredRange[] {
  return unpack(table, (input) => {
    let [offset, rows] = [0, 0];
    const next = (): number => (offset += input.varint(textBytes - offset));
    return input.untilEnd(() => {
      if (++rows > MAX_BLOCKS) throw new RangeError('the table has too many rows');
      return { start: next(), end: next() };
    });
  });
}

/** Converts ascending ranges of a UTF-8 text to UTF-16 units. Throws a RangeError if one cuts a character. */
export function inUnits<Range extends StoredRange>(text: Buffer, ranges: readonly Range[]): Range[] {
  let [bytes, units] = [0, 0];
  const unitsAt = (offset: number): number => {
    if (offset > text.length || (text[offset] & 0xc0) === 0x80) throw new RangeError('an offset cuts a character');
    units += text.toString('utf8', bytes, offset).length;
    bytes = offset;
    return units;
  };
  return ranges.map((range) => ({ ...range, start: unitsAt(range.start), end: unitsAt(range.end) }));
}

/** Returns a function that takes ascending offsets, and counts the UTF-8 bytes since the last one. */
function byteCounter(text: string): (offset: number) => number {
  let previous = 0;
  return (offset) => Buffer.byteLength(text.slice(previous, (previous = offset)));
}

function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}
