import type { DocumentBlock, Word } from '../model/mod.js';
import { densestSpan } from './densest-span.js';
import { stemmerOf } from './languages.js';
import { endsSentence, isProse, type TextUnit, unitsBetween } from './sentences.js';
import { isStopWord } from './stop-words.js';
import { UnitRuns } from './unit-runs.js';
import { WordFinder } from './word-finder.js';

type Range = [start: number, end: number];

export interface Snippet {
  /** The text is whole sentences on one line, and code on lines of its own. It has `…` where it cuts a sentence. */
  text: string;
  /** This holds the range of each query word in `text`, in UTF-16 units. The ranges ascend and do not overlap. */
  highlights: Range[];
  /** If the text has code, these are the ranges of it. */
  code?: Range[];
}

const ELLIPSIS = '…';
/** A snippet's end may move by this many characters so that it falls between words. */
const CUT_SLACK = 24;
/** Spans that differ by a few characters, such as a plural's, are equally close. */
const SPAN_SLACK = 4;
/** These match white space, control characters, and those that would reorder the text around the snippet. */
const BLANK = /[\s\p{Cc}\u202a-\u202e\u2066-\u2069]{2,}|[^\S ]|[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const CONTROL = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Sentences are added to a snippet while it stays within the usual length. Those with the words may take the most. */
const USUAL_CHARS = 240;
const MAX_CHARS = 360;
/** The first sentence of prose is looked for this far into a text. */
const LEAD_CHARS = 4000;

export interface SnippetOptions {
  maxChars?: number;
  /** This is the page's own limit on a snippet's length. It can only lower `maxChars`. */
  limit?: number;
  /** These say whether the text starts or ends in the middle of a block of a longer one. */
  before?: boolean;
  after?: boolean;
  /** If the index tells which of the words the text has, the others are not searched for in every other spelling. */
  present?: readonly boolean[];
  /** The text is one paragraph unless these divide it. */
  blocks?: readonly DocumentBlock[];
  /** These whole numbers say what each word is worth in this text, in place of the words' own weights. */
  weights?: readonly number[];
  /** This asks for the text's start, wherever the words stand. */
  isFromStart?: boolean;
}

/** The pages of one answer share their finders, which remember the tokens that they have analysed. */
const finders = new WeakMap<Word[], WordFinder[]>();

/** Stop words are not found, unless the query has no other words. */
function finderOf(words: Word[], stemmer: number): WordFinder {
  const byStemmer = finders.get(words) ?? [];
  finders.set(words, byStemmer);
  const hasOthers = (): boolean => words.some(({ text, weight }) => weight > 0 && !isStopWord(text));
  return (byStemmer[stemmer] ??= new WordFinder(
    hasOthers() ? words.map((word) => (isStopWord(word.text) ? { ...word, weight: 0 } : word)) : words,
    stemmer,
  ));
}

/**
 * Returns the sentences in which most of `words` lie closest, or the text's first prose if it has none of them. The
 * page is not analysed again for this. The index has the words' positions and the byte offset of every 128th, so a
 * caller unpacks only the stretch around the best passage, and `WordFinder` searches that.
 */
export function snippet(text: string, language: string, words: Word[], options: SnippetOptions = {}): Snippet {
  const maxChars = Math.min(options.maxChars ?? MAX_CHARS, options.limit ?? Infinity);
  const room = Math.max(0, maxChars - 2 * ELLIPSIS.length);
  const blocks = options.blocks ?? [{ kind: 'paragraph', start: 0, end: text.length }];
  const weights = options.weights ?? words.map(({ weight }) => Math.ceil(100 * weight));
  const finder = finderOf(words, stemmerOf(language));
  const matches = options.isFromStart ? [] : finder.search(text, room, options.present);
  const span = densestSpan(matches, weights, Math.min(room, USUAL_CHARS), SPAN_SLACK);

  const from = Math.max(0, span.start - maxChars - 1);
  const to = Math.min(text.length, span.weight > 0 ? span.end + maxChars + 1 : LEAD_CHARS);
  const units = unitsBetween(text, blocks, from, to);
  const isCut = { before: from > 0 || options.before === true, after: to < text.length || options.after === true };
  const fitting = new UnitRuns(units, isCut, maxChars, Math.min(maxChars, USUAL_CHARS));
  const isLead = (unit: TextUnit, i: number): boolean =>
    options.isFromStart ? unit.block.kind !== 'heading' : fitting.fits(i, i) && isProse(text, unit);
  const lead = (): number => Math.max(0, units.findIndex(isLead));
  const run = span.weight > 0 ? fitting.densest(span, matches, weights) : fitting.from(lead());

  let shown: Omit<Snippet, 'highlights'>;
  if (run !== undefined) shown = joined(text, units.slice(run[0], run[1] + 1));
  else shown = { text: excerpt(text, span, Math.min(room, USUAL_CHARS), options) };
  return {
    text: shown.text,
    highlights: wordRanges(shown.text, language, words),
    ...(shown.code && { code: shown.code }),
  };
}

/** Returns the range of each of the words in a text, in any of its forms. The ranges ascend and do not overlap. */
export function wordRanges(text: string, language: string, words: Word[]): Range[] {
  const ranges: Range[] = [];
  for (const match of finderOf(words, stemmerOf(language)).within(text, 0, text.length)) {
    const previous = ranges.at(-1);
    if (previous && match.start <= previous[1]) previous[1] = Math.max(previous[1], match.end);
    else ranges.push([match.start, match.end]);
  }
  return ranges;
}

/** Joins sentences by spaces. Code keeps its lines, less the indentation that they all share. */
function joined(text: string, units: TextUnit[]): Omit<Snippet, 'highlights'> {
  let shown = '';
  const code: Range[] = [];
  for (let first = 0, last = 0; first < units.length; first = ++last) {
    const isCode = units[first].block.kind === 'code';
    const continues = ({ block }: TextUnit): boolean => (isCode ? block === units[first].block : block.kind !== 'code');
    while (last + 1 < units.length && continues(units[last + 1])) last++;
    const written = text.slice(units[first].start, units[last].end);
    const part = isCode ? asCode(written) : asLine(written);
    if (part === '') continue;
    shown += shown === '' ? part : `\n${part}`;
    if (isCode) code.push([shown.length - part.length, shown.length]);
  }
  return { text: shown, ...(code.length > 0 && { code }) };
}

export function asLine(text: string): string {
  return text.toWellFormed().replace(BLANK, ' ').trim();
}

/** A tab stays, since it matters in some languages. */
function asCode(text: string): string {
  const lines = text
    .toWellFormed()
    .split('\n')
    .map((line) => line.replace(CONTROL, (control) => (control === '\t' ? control : ' ')).trimEnd())
    .filter((line) => line !== '');
  const indentation = Math.min(...lines.map((line) => line.length - line.trimStart().length));
  return lines.map((line) => line.slice(indentation)).join('\n');
}

/** Cuts a span with some context out of a sentence that is too long to show whole. */
function excerpt(text: string, span: { start: number; end: number }, room: number, options: SnippetOptions): string {
  const [start, end] = surround(text, span.start, span.end, room);
  const line = asLine(text.slice(start, end));
  const startsWithin = start > 0 ? !endsSentence(text.slice(0, start).trimEnd()) : options.before;
  const stopsShort = (options.after === true || end < text.length) && !endsSentence(line);
  return line === '' ? '' : (startsWithin ? ELLIPSIS : '') + line + (stopsShort ? ELLIPSIS : '');
}

/** Widens a span to `room`, from the start of its sentence if that is near, and cuts between words. */
function surround(text: string, first: number, last: number, room: number): [number, number] {
  const spare = room - (last - first);
  let start = Math.max(0, Math.min(first - Math.floor(spare / 3), text.length - room));
  if (start > 0) {
    const lead = text.slice(start - 1, first);
    const sentence = /[.!?]\s|[\n。]/.exec(lead);
    const space = lead.slice(0, CUT_SLACK).search(/\s/);
    if (sentence) start += sentence.index + sentence[0].length - 1;
    else if (space >= 0) start += space;
  }
  let end = Math.min(text.length, start + room);
  if (end < text.length) {
    const from = Math.max(last, end - CUT_SLACK);
    const space = text.slice(from, end + 1).search(/\s\S*$/);
    if (space >= 0) end = from + space;
  }
  const splitsPair = (index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00;
  return [splitsPair(start) ? start + 1 : start, splitsPair(end) ? end - 1 : end];
}
