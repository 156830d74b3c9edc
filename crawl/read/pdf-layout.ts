import type { Block } from './blocks.js';
import { oneLine } from './text.js';

/** A run is a piece of text in one font, as pdf.js gives it. `transform` is its matrix on the page. */
export interface TextRun {
  str: string;
  transform: number[];
  width: number;
  hasEOL: boolean;
}

/** Lengths are in points, and `y` grows upwards. */
export interface PdfLine {
  text: string;
  size: number;
  left: number;
  right: number;
  y: number;
}

/** A line counts as large when it is this many times the size of the body text. */
const LARGE = 1.15;
const MAX_HEADING_LENGTH = 200;
const BULLET = /^[•◦▪■●‣\uf0a7\uf0b7] ?/;
/** English joins these words to others with a hyphen, and seldom without. */
const COMPOUND_START = /^(?:self|well)$/i;
const COMPOUND_END =
  /^(?:resistant|tolerant|based|related|friendly|oriented|specific|driven|known|term|scale|level|aware|owned|sized)$/;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー、。，]/u;

/** Groups runs into lines. A line has the size of its longest run, so that a drop capital or an index does not count. */
export function pdfLinesOf(runs: TextRun[]): PdfLine[] {
  const lines: PdfLine[] = [];
  let line: PdfLine | undefined;
  let longest = 0;
  for (const { str, transform, width, hasEOL } of runs) {
    const [, , skew, height, left, y] = transform;
    const length = str.trim().length;
    if (line === undefined && length > 0) {
      lines.push((line = { text: '', size: 0, left, right: left, y }));
      longest = 0;
    }
    if (line !== undefined) {
      line.text += str;
      if (length > 0) line.right = Math.max(line.right, left + width);
      if (length > longest) [longest, line.size, line.y] = [length, Math.round(2 * Math.hypot(skew, height)) / 2, y];
    }
    if (hasEOL) line = undefined;
  }
  return lines.map((each) => ({ ...each, text: oneLine(each.text) })).filter(({ text }) => text !== '');
}

/** Turns lines into paragraphs, headings and items, by what is usual in the whole document. */
export class PdfLayout {
  /** A hyphen at the end of a line may or may not belong to the word. These are the readings that the text lacks. */
  readonly otherSpellings = new Set<string>();
  readonly #words = new Set<string>();
  readonly #bodySize: number;
  /** This is the usual distance between lines, as a multiple of their size. */
  readonly #leading: number;
  readonly #headingSizes: number[];

  constructor(pages: PdfLine[][]) {
    const lines = pages.flat();
    this.#bodySize = commonest(lines.map(({ size, text }) => [size, text.length]));
    const steps = lines.slice(1).map(({ y, size }, i) => Math.round((10 * (lines[i].y - y)) / size) / 10);
    this.#leading = commonest(steps.filter((step) => step >= 0.8 && step <= 2.5).map((step) => [step, 1])) || 1.2;
    const sizes = new Set(lines.map(({ size }) => size));
    this.#headingSizes = [...sizes].filter((size) => size >= LARGE * this.#bodySize).sort((a, b) => b - a);
    for (const [i, { text }] of lines.entries()) {
      const words = text.toLowerCase().match(/[\p{L}-]+/gu) ?? [];
      for (const word of words.slice(i > 0 && lines[i - 1].text.endsWith('-') ? 1 : 0)) this.#words.add(word);
    }
  }

  blocksOf(lines: PdfLine[]): Block[] {
    const groups: PdfLine[][] = [];
    for (const line of lines) {
      const group = groups.at(-1);
      if (group !== undefined && this.#continues(group, line)) group.push(line);
      else groups.push([line]);
    }
    return groups.map((group): Block => {
      const text = group.map((line, i) => this.#withEnding(line.text, group.at(i + 1)?.text)).join('');
      const level = this.#headingSizes.indexOf(group[0].size) + 1;
      if (level > 0 && text.length <= MAX_HEADING_LENGTH && /\p{L}.*\p{L}/u.test(text)) {
        return { kind: 'heading', level: Math.min(level, 6), text };
      }
      const item = text.replace(BULLET, '');
      return item === text || item === '' ? { kind: 'paragraph', text } : { kind: 'item', level: 1, text: item };
    });
  }

  /** Notes a word that is broken between two pages, whose halves stay where they are. */
  notePageBreak(last: PdfLine | undefined, first: PdfLine | undefined): void {
    const halves = last && first && halvesOf(last.text, first.text);
    if (halves) this.otherSpellings.add(halves.join(''));
  }

  #continues(group: PdfLine[], line: PdfLine): boolean {
    const last = group[group.length - 1];
    if (Math.abs(last.size - line.size) > 0.5 || BULLET.test(line.text)) return false;
    if (halvesOf(last.text, line.text)) return true;
    const step = (last.y - line.y) / line.size;
    if (step <= 0 || step > this.#leading + 0.25) return false;
    if (this.#headingSizes.includes(line.size)) return true;
    // A line that left room for the next word ends a paragraph, and an indented one after a full stop starts one.
    const room = Math.max(group[0].right, line.right) - last.right;
    const nextWord = ((line.right - line.left) * line.text.split(' ', 1)[0].length) / line.text.length;
    const endsSentence = /[.!?:。]["”)]?$/.test(last.text.slice(-2));
    if (endsSentence && line.left > last.left + line.size / 2 && !BULLET.test(last.text)) return false;
    return room < nextWord + (endsSentence ? 2 : 8) * line.size;
  }

  /** Returns a line with the ending that joins it to the next. */
  #withEnding(text: string, next: string | undefined): string {
    if (next === undefined) return text;
    const halves = halvesOf(text, next);
    if (halves === undefined) {
      const isUnspaced = UNSPACED_SCRIPT.test(text.slice(-1)) && UNSPACED_SCRIPT.test(next[0]);
      return isUnspaced || /\S-$/.test(text.slice(-2)) ? text : `${text} `;
    }
    const [joined, hyphenated] = [halves.join(''), halves.join('-')];
    const occurs = (word: string): boolean => this.#words.has(word.toLowerCase());
    const isCompound =
      !occurs(joined) &&
      (occurs(hyphenated) ||
        (halves[0].length > 3 && (COMPOUND_START.test(halves[0]) || COMPOUND_END.test(halves[1]))) ||
        /^\p{Lu}\p{Ll}/u.test(next) ||
        halves.every((half) => half.length > 3 && occurs(half)));
    if (!occurs(joined)) this.otherSpellings.add(isCompound ? joined : hyphenated);
    return isCompound ? text : text.slice(0, -1);
  }
}

/** Returns the letters on each side of a hyphen that ends a line. */
function halvesOf(text: string, next: string): [string, string] | undefined {
  if (!/[-\u00ad\u2010]/.test(text.slice(-1))) return undefined;
  const before = /\p{L}+$/u.exec(text.slice(-41, -1))?.[0];
  const after = /^\p{L}{1,40}/u.exec(next)?.[0];
  return before && after ? [before, after] : undefined;
}

/** Returns the value with the most weight, or 0 if there is none. */
function commonest(weighted: [value: number, weight: number][]): number {
  const totals = new Map<number, number>();
  for (const [value, weight] of weighted) totals.set(value, (totals.get(value) ?? 0) + weight);
  return [...totals].sort((a, b) => b[1] - a[1] || a[0] - b[0]).at(0)?.[0] ?? 0;
}
