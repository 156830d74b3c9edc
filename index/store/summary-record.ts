import { BitReader, BitWriter, codeOrder, floorLog2 } from '../encoding/bits.js';
import { ByteReader } from '../encoding/bytes.js';
import type { AnalysedPage, PageSummary, SectionTable, TextOffsets } from '../model/mod.js';

/** These are the usual pieces of a URL, the most frequent first. Any other character is coded by its number. */
const URL_PIECES = [
  ...'e t a / i o r s n c l . d m p u - h g'.split(' '),
  ...'https:// .html b f 1 0 2 _ v w y k x 3 4 5 6 7 8 9 % www. http:// j q z = ? & : A C S E D B F'.split(' '),
  ...'G H I J K L M N O P Q R T U V W X Y Z'.split(' '),
];
const URL_PIECE = /https?:\/\/|www\.|\.html|[^]/g;
const URL_CODES = new Map(URL_PIECES.map((piece, code) => [piece, code]));

/** These are the orders of the exponential Golomb codes. */
const URL_ORDER = 3;
const SIZE_ORDER = 6;
const WORDS_ORDER = 9;
const OFFSET_ORDER = 7;
const SECTION_ORDER = 6;
const HEADING_ORDER = 2;
const USUAL_OFFSET_GAP = 800;

/**
 * Writes the sketch, and then as bits: the title's key, the URL, the key terms with their counts, the title's own
 * words, whether the page is HTML, the sampled shingles, the sections and the text offsets.
 */
export function encodeSummary({ summary, textOffsets }: Pick<AnalysedPage, 'summary' | 'textOffsets'>): Uint8Array {
  const out = new BitWriter();
  out.prefixed(summary.sketch);
  out.bits(summary.titleKey, 16);
  writeUrl(out, summary.url);
  writeKeyTerms(out, summary);
  out.code(summary.ownTitleWords, HEADING_ORDER);
  out.bits(Number(summary.isHtml), 1);
  writeShingles(out, summary.shingles);
  writeSections(out, summary.sections);
  // The offsets come last, because a search reads five times as many summaries as offsets, and they have no bound.
  writeTextOffsets(out, textOffsets);
  out.align();
  return out.copy();
}

export function decodeSummary(bytes: Uint8Array): PageSummary {
  return readSummary(bytes).summary;
}

/** Decodes what leads from a position to its section and its text. */
export function decodeLayout(bytes: Uint8Array): { sections: SectionTable; textOffsets: TextOffsets } {
  const { summary, input } = readSummary(bytes);
  const words = input.code(WORDS_ORDER);
  const offsets: number[] = [];
  for (let left = input.code(1), offset = 0, gap = USUAL_OFFSET_GAP; left > 0; left--) {
    const change = input.code(OFFSET_ORDER);
    gap += change % 2 === 0 ? change / 2 : -(change + 1) / 2;
    offsets.push((offset += gap));
  }
  return { sections: summary.sections, textOffsets: { offsets, words } };
}

function readSummary(bytes: Uint8Array): { summary: PageSummary; input: BitReader } {
  const head = new ByteReader(bytes);
  const sketch = new Uint8Array(head.prefixed());
  const input = new BitReader(bytes, head.at);
  const titleKey = input.bits(16);
  let url = '';
  for (let left = input.code(SIZE_ORDER); left > 0; left--) {
    const code = input.code(URL_ORDER);
    url += code < URL_PIECES.length ? URL_PIECES[code] : String.fromCharCode(code - URL_PIECES.length);
  }
  const keyTerms = new Uint16Array(input.bits(7));
  const keyCounts = new Uint8Array(keyTerms.length);
  const least = input.bits(3);
  for (let i = 0, hash = -1, order = gapOrder(keyTerms.length); i < keyTerms.length; i++) {
    keyTerms[i] = hash += input.code(order) + 1;
    keyCounts[i] = 1 << (least + input.code(0));
  }
  const ownTitleWords = input.code(HEADING_ORDER);
  const isHtml = input.bits(1) === 1;
  const shingles = readShingles(input);
  const sections = readSections(input);
  return { summary: { url, titleKey, sketch, keyTerms, keyCounts, ownTitleWords, isHtml, shingles, sections }, input };
}

function writeShingles(out: BitWriter, shingles: Uint16Array): void {
  const order = codeOrder(shingles.at(-1) ?? 0, shingles.length || 1);
  out.code(shingles.length, 3);
  out.bits(order, 4);
  shingles.forEach((hash, i) => out.code(i === 0 ? hash : hash - shingles[i - 1] - 1, order));
}

function readShingles(input: BitReader): Uint16Array {
  const shingles = new Uint16Array(input.code(3));
  for (let i = 0, hash = -1, order = input.bits(4); i < shingles.length; i++)
    shingles[i] = hash += input.code(order) + 1;
  return shingles;
}

/** Writes for each section how far it starts from the heading before it, the length of its own heading, and its depth. */
function writeSections(out: BitWriter, { starts, headingEnds, depths }: SectionTable): void {
  out.code(starts.length, 1);
  starts.forEach((start, i) => {
    if (i > 0) out.code(start - headingEnds[i - 1], SECTION_ORDER);
    out.code(headingEnds[i] - start, HEADING_ORDER);
    out.bits(depths[i], 4);
  });
}

function readSections(input: BitReader): SectionTable {
  const table: SectionTable = { starts: [], headingEnds: [], depths: [] };
  for (let i = 0, count = input.code(1), position = 0; i < count; i++) {
    table.starts.push(i === 0 ? 0 : (position += input.code(SECTION_ORDER)));
    table.headingEnds.push((position += input.code(HEADING_ORDER)));
    table.depths.push(input.bits(4));
  }
  return table;
}

function writeUrl(out: BitWriter, url: string): void {
  const pieces = url.match(URL_PIECE) ?? [];
  out.code(pieces.length, SIZE_ORDER);
  for (const piece of pieces) out.code(URL_CODES.get(piece) ?? URL_PIECES.length + piece.charCodeAt(0), URL_ORDER);
}

function writeKeyTerms(out: BitWriter, { keyTerms, keyCounts }: PageSummary): void {
  const least = floorLog2(keyCounts.reduce((a, b) => Math.min(a, b), 128));
  out.bits(keyTerms.length, 7);
  out.bits(least, 3);
  for (let i = 0, order = gapOrder(keyTerms.length); i < keyTerms.length; i++) {
    out.code(i === 0 ? keyTerms[i] : keyTerms[i] - keyTerms[i - 1] - 1, order);
    out.code(floorLog2(keyCounts[i]) - least, 0);
  }
}

/** Writes how each gap between offsets differs from the gap before it. */
function writeTextOffsets(out: BitWriter, { offsets, words }: TextOffsets): void {
  out.code(words, WORDS_ORDER);
  out.code(offsets.length, 1);
  let gap = USUAL_OFFSET_GAP;
  offsets.forEach((offset, i) => {
    const change = offset - (i === 0 ? 0 : offsets[i - 1]) - gap;
    out.code(change >= 0 ? 2 * change : -2 * change - 1, OFFSET_ORDER);
    gap += change;
  });
}

/** Returns the order of code that suits the gaps between this many 16-bit hashes. */
function gapOrder(terms: number): number {
  return 15 - floorLog2(terms + (terms >> 1) + 1);
}
