import { type Block, paragraph } from './blocks.js';
import { emptyExtraction, type Extraction } from './extraction.js';
import { clip, MAX_TEXT, oneLine, TEXT_CUT } from './text.js';

const LINE_END = /\r\n|[\r\n\f\u2028\u2029]/;
const UNDERLINE = /^\s*([=~*#^-])\1{2,}\s*$/;
const BULLET = /^\s*[*•-]\s+(?=\S)/;
/** Prose is wrapped at no fewer columns than this. Shorter lines were broken on purpose. */
const MIN_WRAP_COLUMNS = 40;

/** The title is the first line that has a letter or a digit. URLs in the text are not links. */
export function readPlainText(text: string): Extraction {
  const lines = clip(text, MAX_TEXT).split(LINE_END).map(withoutControls);
  const title = lines.find((line) => /[\p{L}\p{N}]/u.test(line)) ?? '';
  const blocks = groupsOf(lines).flatMap(blocksOf);
  const headings = blocks.filter(({ kind }) => kind === 'heading').map((heading) => heading.text);
  return { ...emptyExtraction(), title, blocks, headings, cut: text.length > MAX_TEXT ? TEXT_CUT : undefined };
}

function withoutControls(line: string): string {
  return line.replace(/[^\P{Cc}\t]/gu, ' ').trimEnd();
}

/** Returns the runs of lines that blank lines part. */
function groupsOf(lines: string[]): string[][] {
  const groups: string[][] = [[]];
  for (const line of lines) {
    if (line !== '') groups[groups.length - 1].push(line);
    else if (groups[groups.length - 1].length > 0) groups.push([]);
  }
  return groups.filter((group) => group.length > 0);
}

function blocksOf(group: string[]): Block[] {
  const isHeading = group.length > 1 && UNDERLINE.test(group[1]) && !UNDERLINE.test(group[0]);
  if (!isHeading) return bodyOf(group);
  const heading: Block = { kind: 'heading', level: group[1].includes('=') ? 1 : 2, text: oneLine(group[0]) };
  return group.length > 2 ? [heading, ...bodyOf(group.slice(2))] : [heading];
}

function bodyOf(lines: string[]): Block[] {
  if (BULLET.test(lines[0])) return itemsOf(lines);
  if (isWrappedProse(lines)) return [paragraph(oneLine(lines.join(' ')))];
  // Indented lines, columns and drawings mean something by their layout, which only code keeps.
  if (lines.some((line) => /^\s|\S(?: {3}|\t)/.test(line))) return [{ kind: 'code', text: lines.join('\n') }];
  return lines.map((line) => paragraph(oneLine(line)));
}

function itemsOf(lines: string[]): Block[] {
  const items: string[][] = [];
  for (const line of lines) {
    if (BULLET.test(line)) items.push([line.replace(BULLET, '')]);
    else items[items.length - 1].push(line);
  }
  return items.map((item) => ({ kind: 'item', level: 1, text: oneLine(item.join(' ')) }));
}

/** Wrapped prose fills each line but the last, and has one margin after the first. An RFC indents it by three. */
function isWrappedProse(lines: string[]): boolean {
  const margins = lines.map((line) => line.length - line.trimStart().length);
  const margin = margins[margins.length - 1];
  if (margin > 3 || lines[lines.length - 1].startsWith('\t')) return false;
  if (lines.length === 1) return margin === 0 ? !/\S(?: {3}|\t)/.test(lines[0]) : /[.:?!]$/.test(lines[0]);
  return lines.every(
    (line, i) =>
      (i === 0 || margins[i] === margin) &&
      (i === lines.length - 1 || line.length >= MIN_WRAP_COLUMNS) &&
      !/\S(?: {3}|\t)/.test(line),
  );
}
