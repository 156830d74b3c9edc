import { parseDate } from './date.js';
import type { Page } from './page.js';
import type { FetchedResource } from './resource.js';
import { DAY_MS, timeOfDay, withinDay } from './written-date.js';

export type DateKind = 'published' | 'modified';

/** A stated date is one that a document may mean as its own. */
export interface StatedDate {
  kind: DateKind;
  time: number;
  /** This says how sure the statement is: `DECLARED` and more for metadata, and less for what was found in the text. */
  confidence: number;
}

export const DECLARED = 100;
/** A day in the address outranks a date that merely stands near the heading, but not one that is labelled. */
const ADDRESS_CONFIDENCE = 50;
const AGREEMENT = 40;
/** A site's day may have begun while it is still the day before in UTC. */
const MAX_ZONE_OFFSET_MS = 14 * 3_600_000;

const DAY_IN_PATH =
  /(?<=[/_-])((?:199|20\d)\d)(?:\/(\d\d?)\/(\d\d?)(?=\/|$|[_-]\D)|-(\d\d)-(\d\d)(?!\d)|\/?(\d\d)(\d\d)(?=[/_.-]|$))/g;
const MONTH_IN_PATH = /\/((?:199|20\d)\d)[/-](\d\d)\//;
/** A date in such a path is the subject of the page or the version of an interface. */
const NOT_OF_PUBLICATION = /\/(?:calendar|kalender|events?|termine?|agenda|api|reference)\//i;

function dayInPath(path: string): number | undefined {
  if (NOT_OF_PUBLICATION.test(path)) return undefined;
  const days = Array.from(path.matchAll(DAY_IN_PATH), (match) => {
    const [year, month, day] = match.slice(1).filter(Boolean).map(Number);
    return timeOfDay(year, month, day);
  });
  return days.find((day) => day !== undefined);
}

/** A document gets the same dates at any two addresses for which this is the same. */
export function datesInAddress(url: string): string {
  const path = new URL(url).pathname;
  return [dayInPath(path), MONTH_IN_PATH.exec(path)?.[0]].join();
}

/** Moves a time onto the address's day, if a difference of zones can explain that it lies outside. */
function onDayOfPath(time: number, day: number): number {
  const moved = withinDay(time, day);
  return time % DAY_MS !== 0 && Math.abs(moved - time) <= MAX_ZONE_OFFSET_MS ? moved : time;
}

function agreesWithPath(time: number, path: string, day: number | undefined): boolean {
  if (day !== undefined) return Math.abs(time - day) < 2 * DAY_MS;
  return new Date(time).toISOString().slice(0, 7) === MONTH_IN_PATH.exec(path)?.slice(1).join('-');
}

/**
 * Chooses a page's dates from those that it states, its address and its headers. None lies after the fetch. Metadata is
 * trusted most, then a labelled date near the heading, then the address, and then any other date near the heading or a
 * labelled one below. A date that agrees with the address gains trust.
 */
export function chooseDates(
  found: { published?: number; modified?: number; statedDates?: StatedDate[] },
  { url, headers, fetchedAt = Infinity }: FetchedResource,
): Pick<Page, 'date' | 'published' | 'modified'> {
  const path = new URL(url).pathname;
  const day = dayInPath(path);
  const hasPassed = (time: number | undefined): time is number =>
    time !== undefined && time <= fetchedAt + MAX_ZONE_OFFSET_MS;
  const fields = (['published', 'modified'] as const).flatMap((kind): StatedDate[] => {
    const time = found[kind];
    return time === undefined ? [] : [{ kind, time, confidence: 2 * DECLARED }];
  });
  const all = [...fields, ...(found.statedDates ?? [])].map((date) => {
    const agrees = date.kind === 'published' && agreesWithPath(date.time, path, day);
    // A tag in UTC may fall on the day before or after the site's own, which the address names.
    const time = agrees && day !== undefined ? onDayOfPath(date.time, day) : date.time;
    return { ...date, time, confidence: date.confidence + (agrees ? AGREEMENT : 0) };
  });
  if (day !== undefined) all.push({ kind: 'published', time: day, confidence: ADDRESS_CONFIDENCE });
  const usable = all.filter(({ time }) => hasPassed(time)).sort((a, b) => b.confidence - a.confidence);
  const published = usable.find(({ kind }) => kind === 'published')?.time;
  const modified = usable.find(({ kind, time }) => kind === 'modified' && time > (published ?? 0) - DAY_MS)?.time;
  const date = [published, modified, parseDate(headers['last-modified'])].find(hasPassed);
  return {
    ...(date === undefined ? {} : { date }),
    ...(published === undefined ? {} : { published }),
    ...(modified === undefined ? {} : { modified }),
  };
}
