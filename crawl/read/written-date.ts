import { parseDate } from './date.js';
import { monthNamed } from './month-names.js';

export const DAY_MS = 86_400_000;

/** A written date is a day that a text names, with the range of the text that does so. */
export interface WrittenDate {
  time: number;
  start: number;
  end: number;
  /** This is true if the year has two digits, so that the date might as well be a version. */
  isDoubtful: boolean;
}

const YEAR = String.raw`((?:19|20)\d\d)`;
const MONTH = String.raw`(\p{L}[\p{L}\p{M}]{2,14})\.?`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th|er|º|°)?`;
/** Adjacent elements may leave no space between a word and a date, but a single letter starts a version or a code. */
const START = String.raw`(?<!\d|\d[.\/-]|(?<!\p{Ll})\p{Script=Latin})`;
const END = String.raw`(?!\d|[.\/]\d{1,3}(?![\d:]))`;

/** Each form names the order of its groups. `?` stands for a day or a month, whichever the other is not. */
const FORMS: readonly [order: string, pattern: RegExp][] = (
  [
    ['ymd', String.raw`${YEAR}(?:[-/]|\. ?| ?[年년] ?)(\d\d?)(?:[-/]|\. ?| ?[月월] ?)(\d\d?)`],
    ['dmy', String.raw`(\d\d?)\. ?(\d\d?)\. ?${YEAR}`],
    ['dmy', String.raw`(\d\d?) tháng (\d\d?)(?:,| năm) ${YEAR}`],
    ['??y', String.raw`(\d\d?) ?[-/] ?(\d\d?) ?[-/] ?${YEAR}`],
    ['dny', String.raw`${DAY}\.?[ /-]?(?:de |of |d['’])?${MONTH},?[ /-]?(?:del? )?${YEAR}`],
    ['ndy', String.raw`(?<!\p{Script=Latin})${MONTH} ?${DAY}(?:[,.] ?| )${YEAR}`],
    ['ynd', String.raw`${YEAR}\.?[ -]${MONTH}[ -](\d\d?)`],
    ['dmy', String.raw`(\d\d)\.(\d\d)\.(\d\d)`],
    ['??y', String.raw`(\d\d?)/(\d\d?)/(\d\d)`],
  ] as const
).map(([order, source]) => [order, new RegExp(START + source + END, 'gu')]);
const MAY_HAVE_DATE = /(?:19|20)\d\d|\d[./]\d\d?[./]\d\d/;
const ARABIC_DIGIT = /[\u0660-\u0669\u06f0-\u06f9]/g;

/** Returns the start of a day in UTC, or undefined if the calendar has no such day. */
export function timeOfDay(year: number, month: number, day: number): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day && year > 1970 ? date.getTime() : undefined;
}

/** Returns the second of a day that is nearest to a time. */
export function withinDay(time: number, day: number): number {
  return Math.min(Math.max(time, day), day + DAY_MS - 1000);
}

/** Tells the day from the month in `3/4/2020`. English without a region settles nothing, as its writers differ. */
function dayAndMonth(first: number, second: number, tag: string): [day: number, month: number] | undefined {
  if (first > 12 || first === second) return [first, second];
  if (second > 12 || /^en[-_](?:us|ph)/.test(tag)) return [second, first];
  return /^(?:$|en(?:$|[-_]ca)|ja|zh|ko)/.test(tag) ? undefined : [first, second];
}

function timeOfMatch(order: string, groups: string[], tag: string): number | undefined {
  const field = (letter: string): string => groups[order.indexOf(letter)];
  const year = Number(field('y')) + (field('y').length === 2 ? 2000 : 0);
  if (order[0] === '?') {
    const settled = dayAndMonth(Number(groups[0]), Number(groups[1]), tag);
    return settled && timeOfDay(year, settled[1], settled[0]);
  }
  const language = /^[a-z]{2,3}(?![a-z])/.exec(tag)?.[0] ?? '';
  const month = order.includes('n') ? monthNamed(field('n'), language) : Number(field('m'));
  return month === undefined ? undefined : timeOfDay(year, month, Number(field('d')));
}

/** Finds the dates in a short text, in order. `language` is the tag that the page declares, or ''. */
export function writtenDates(written: string, language: string): WrittenDate[] {
  const text = written.replace(ARABIC_DIGIT, (digit) => String(digit.charCodeAt(0) % 16));
  if (!MAY_HAVE_DATE.test(text)) return [];
  const [line, tag] = [text.replace(/\s/g, ' '), language.trim().toLowerCase()];
  const dates: WrittenDate[] = [];
  for (const [order, pattern] of FORMS) {
    pattern.lastIndex = 0;
    // `matchAll` copies its pattern, and V8 compiles the copy again after a full collection. These take 0.1 s to compile.
    for (let match = pattern.exec(line); match !== null; match = pattern.exec(line)) {
      const { 0: whole, 1: a, 2: b, 3: c, index: start } = match;
      const end = start + whole.length;
      if (dates.some((date) => date.start < end && start < date.end)) continue;
      const time = timeOfMatch(order, [a, b, c], tag);
      if (time !== undefined) dates.push({ time, start, end, isDoubtful: order[2] === 'y' && c.length === 2 });
    }
  }
  return dates.sort((a, b) => a.start - b.start);
}

/**
 * Reads the value of a date's tag or attribute. Days are shown and compared in UTC, so a time that falls on another day
 * there is moved to the nearest moment of the day that the page names.
 */
export function statedTime(value: string, language: string): number | undefined {
  const text = value.trim().slice(0, 100);
  if (/^1\d{9}(?:\d{3})?$/.test(text)) return Number(text.padEnd(13, '0'));
  const day = writtenDates(text.replace(/^(\d{4})(\d\d)(\d\d)(?!\d)/, '$1-$2-$3'), language).at(0)?.time;
  if (day === undefined) return /^\d{4}(?:[-/]\d\d)?$/.test(text) ? parseDate(text) : undefined;
  const time = /\d:\d\d/.test(text) ? (parseDate(text) ?? day) : day;
  return Math.abs(time - day) > 2 * DAY_MS ? day : withinDay(time, day);
}
