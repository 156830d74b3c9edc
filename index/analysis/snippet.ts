import type { BodyPositions, Word } from '../model/mod.js';
import { stemmerOf } from './languages.js';
import { stretchAround } from './text-offsets.js';
import { WordFinder, type WordMatch } from './word-finder.js';

export interface Snippet {
  /** The text is one line. It has `…` where it starts after the page's start or stops within a sentence. */
  text: string;
  /** This holds the range of each query word in `text`, in UTF-16 units. The ranges ascend and do not overlap. */
  highlights: [start: number, end: number][];
}

const ELLIPSIS = '…';
/** A snippet's end may move by this many characters so that it falls between words. */
const CUT_SLACK = 24;
/** Matches white space, control characters, and those that would reorder the text around the snippet. */
const BLANK = /[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;

const MAX_CHARS = 240;
/** A word and its space are assumed to take this many characters where only positions are known. */
const CHARS_PER_WORD = 7;

export interface SnippetOptions {
  maxChars?: number;
  /** This is the page's own limit on a snippet's length. It can only lower `maxChars`. */
  limit?: number;
  /** These say whether the text is an extract of a longer one, which goes on before it or after it. */
  before?: boolean;
  after?: boolean;
  /** If the index tells which of the words the text has, the others are not searched for in every other spelling. */
  present?: readonly boolean[];
}

export interface SnippetSource {
  /** These are UTF-8 offsets into the page's text. */
  bytes: [from: number, to: number];
  /** This says for each word whether it stands there. */
  present: boolean[];
}

/** The pages of one answer share their finders, which remember the tokens that they have analysed. */
const finders = new WeakMap<Word[], WordFinder[]>();

function finderOf(words: Word[], stemmer: number): WordFinder {
  const byStemmer = finders.get(words) ?? [];
  finders.set(words, byStemmer);
  return (byStemmer[stemmer] ??= new WordFinder(words, stemmer));
}

/** Chooses the stretch of a page's text from which its snippet will be taken. */
export function snippetSource({ positions, textOffsets }: BodyPositions, words: Word[]): SnippetSource {
  const inText = positions.map((some) => some.filter((position) => position < textOffsets.words));
  const alone = inText.filter((some) => some.length > 0).length === 1;
  const matches: WordMatch[] = [];
  inText.forEach((some, word) => {
    for (const at of alone ? some.slice(0, 1) : some) {
      matches.push({ start: at * CHARS_PER_WORD, end: (at + 1) * CHARS_PER_WORD, word });
    }
  });
  matches.sort((a, b) => a.start - b.start);
  const [start, end] = bestSpan(matches, words, MAX_CHARS);
  const stretch = stretchAround(textOffsets, start / CHARS_PER_WORD, end / CHARS_PER_WORD);
  const [from, to] = stretch.positions;
  return { bytes: stretch.bytes, present: inText.map((some) => some.some((at) => at >= from && at < to)) };
}

/** Returns the passage of up to `maxChars` where most of `words` lie closest, or the text's start if it has none. */
export function snippet(text: string, language: string, words: Word[], options: SnippetOptions = {}): Snippet {
  const { limit = Infinity, before = false, after = false, present } = options;
  const maxChars = Math.min(options.maxChars ?? MAX_CHARS, limit);
  const finder = finderOf(words, stemmerOf(language));
  const room = Math.max(0, maxChars - 2 * ELLIPSIS.length);
  const fits = text.length <= (before || after ? room : maxChars);
  const [first, last] = fits ? [0, 0] : bestSpan(finder.search(text, room, present), words, room);
  const [start, end] = fits ? [0, text.length] : surround(text, first, last, room);
  const line = text.slice(start, end).toWellFormed().replace(BLANK, ' ').trim();
  const stopsShort = (after || end < text.length) && !/[.!?。]$/.test(line);
  const shown = line === '' ? '' : (before || start > 0 ? ELLIPSIS : '') + line + (stopsShort ? ELLIPSIS : '');

  const highlights: [number, number][] = [];
  for (const match of finder.within(shown, 0, shown.length)) {
    const previous = highlights.at(-1);
    if (previous && match.start <= previous[1]) previous[1] = Math.max(previous[1], match.end);
    else highlights.push([match.start, match.end]);
  }
  return { text: shown, highlights };
}

/** Finds the span within `room` with the most weight of distinct words. Ties go to the shortest, then to the first. */
function bestSpan(matches: WordMatch[], words: Word[], room: number): [number, number] {
  const weightOf = (match: WordMatch): number => Math.ceil(100 * words[match.word].weight);
  const inSpan = new Uint32Array(words.length);
  let best = { weight: 0, start: 0, end: 0 };
  let weight = 0;
  let left = 0;
  matches.forEach((match, right) => {
    if (inSpan[match.word]++ === 0) weight += weightOf(match);
    while (left < right && (inSpan[matches[left].word] > 1 || match.end - matches[left].start > room)) {
      if (--inSpan[matches[left].word] === 0) weight -= weightOf(matches[left]);
      left++;
    }
    const { start } = matches[left];
    // Spans that differ by a few characters, such as a plural's, are equally close.
    if (weight > best.weight || (weight === best.weight && match.end - start < best.end - best.start - 4)) {
      best = { weight, start, end: match.end };
    }
  });
  return [best.start, Math.min(best.end, best.start + room)];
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
