const MAX_LENGTH = 100;
const DAY_MS = 86_400_000;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** These are the zones that RFC 5322 names, and those of Europe and Japan. Others, such as IST, have several meanings. */
const ZONE_HOURS = new Map([
  ...Object.entries({ z: 0, ut: 0, utc: 0, gmt: 0, cet: 1, cest: 2, eet: 2, eest: 3, jst: 9 }),
  ...Object.entries({ est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7 }),
]);

const WEEKDAY = /^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? /;
/** Matches a time of day with its zone. Go writes both an offset and a name, and then the offset holds. */
const CLOCK = new RegExp(
  String.raw`(?:,? (?:at )?|t|(?<=\d{4}):)(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?|(?= ?[ap]\.?m))` +
    String.raw`(?: ?(?<half>[ap])\.?m\.?)?` +
    String.raw`(?: ?(?:gmt|utc)?(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?(?: [a-z]{3,5})?| ?(?<zone>[a-z]{1,4}))?(?= \d{4}$|$)`,
);

type CalendarDay = [year: number, month: number, day: number];

const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`;
const NAME = String.raw`(\p{L}{3,})\.?`;
/** Each form gives the calendar day for its groups. */
const DAY_FORMS: [string, (a: string, b: string, c: string) => CalendarDay | undefined][] = [
  [String.raw`(\d{4})`, (year) => [+year, 1, 1]],
  [String.raw`(\d{4})[-/](\d\d?)`, (year, month) => [+year, +month, 1]],
  [String.raw`(\d{4})(\d\d)(\d\d)`, (year, month, day) => [+year, +month, +day]],
  [String.raw`(\d{4})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[.日일]?`, (year, month, day) => [+year, +month, +day]],
  [String.raw`(\d\d?)\. ?(\d\d?)\. ?(\d{4})`, (day, month, year) => [+year, +month, +day]],
  [String.raw`(\d\d?)[-/](\d\d?)[-/](\d{4})`, (first, second, year) => eitherOrder(+year, +first, +second)],
  [
    String.raw`${DAY}\.?[ /-]?(?:of |de )?${NAME},?[ /-]?(?:de )?(\d{4})`,
    (day, name, year) => [+year, monthOf(name), +day],
  ],
  [String.raw`${NAME}[ /-]${DAY},?[ /-](\d{4})`, (name, day, year) => [+year, monthOf(name), +day]],
  [String.raw`(\d{4})[ /-]${NAME}[ /-](\d\d?)`, (year, name, day) => [+year, monthOf(name), +day]],
  [String.raw`${NAME},? (\d{4})`, (name, year) => [+year, monthOf(name), 1]],
];
const DAY_PATTERNS = DAY_FORMS.map(([source, dayOf]) => [new RegExp(`^${source}$`, 'u'), dayOf] as const);

/**
 * Reads a date in any spelling that has one meaning, and returns epoch milliseconds. A time with no zone is UTC, so that
 * a file means the same on every machine. Unlike a date within a page, the whole text must be understood.
 */
export function importedTime(written: string | number): number | undefined {
  if (String(written).length > MAX_LENGTH) return undefined;
  const text = String(written)
    .trim()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/ \([^()]*\)$|\[[\w/+-]+\]$/, '')
    .replace(WEEKDAY, '')
    .replace(/^((?:19|20)\d{6}(?=\d{4}(?:\d\d)?z?$)|\d{8}[t ])(\d\d)(\d\d)(\d\d)?/, expandedClock);
  if (/^\d{9,19}(?:\.\d+)?$/.test(text)) return unixTime(Number(text));
  const clock = CLOCK.exec(text);
  const day = startOfDay(clock ? text.replace(clock[0], '') : text);
  const sinceMidnight = clock?.groups ? timeOfClock(clock.groups) : 0;
  return day === undefined || sinceMidnight === undefined ? undefined : day + sinceMidnight;
}

function expandedClock(_: string, day: string, hour: string, minute: string, second: string = '00'): string {
  return `${day.slice(0, 8)}t${hour}:${minute}:${second}`;
}

/** The size tells seconds from milli-, micro- and nanoseconds, for any time from 1973 to 2286. */
function unixTime(count: number): number | undefined {
  const units = [1, 1e3, 1e6, 1e9].find((perSecond) => count >= 1e8 * perSecond && count < 1e10 * perSecond);
  return units === undefined ? undefined : Math.round((count / units) * 1000);
}

function eitherOrder(year: number, first: number, second: number): CalendarDay | undefined {
  if (first > 12 || first === second) return [year, second, first];
  return second > 12 ? [year, first, second] : undefined;
}

/** Returns 0 for a word that names no month. */
function monthOf(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name)) + 1;
}

function startOfDay(text: string): number | undefined {
  for (const [pattern, dayOf] of DAY_PATTERNS) {
    const match = pattern.exec(text);
    const day = match && dayOf(match[1], match[2], match[3]);
    if (day) return timeOfDay(day);
  }
  return startOfNumberedDay(text);
}

function timeOfDay([year, month, day]: CalendarDay): number | undefined {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

/** Reads ISO 8601's ordinal dates, such as 2024-061, and its week dates, such as 2024-W09-5. */
function startOfNumberedDay(text: string): number | undefined {
  const match = /^(?<year>[1-9]\d{3})(?:-(?<ordinal>\d{3})|-?w(?<week>\d\d)(?:-?(?<weekday>[1-7]))?)$/.exec(text);
  const { year, ordinal, week, weekday = '1' }: Partial<Record<string, string>> = match?.groups ?? {};
  if (year === undefined) return undefined;
  // A week belongs to the year of its Thursday.
  const firstThursday = 1 + ((11 - new Date(Date.UTC(+year, 0, 1)).getUTCDay()) % 7);
  const time = Date.UTC(+year, 0, week === undefined ? Number(ordinal) : firstThursday + 7 * (+week - 1));
  if (new Date(time).getUTCFullYear() !== +year) return undefined;
  return week === undefined ? time : time + (+weekday - 4) * DAY_MS;
}

/** Returns the milliseconds from the day's midnight in UTC. */
function timeOfClock(groups: Partial<Record<string, string>>): number | undefined {
  const [hour, minute, second, hours, minutes] = ['hour', 'minute', 'second', 'hours', 'minutes'].map((name) =>
    Number(groups[name] ?? 0),
  );
  const { fraction = '', half, sign, zone = 'z' } = groups;
  const named = ZONE_HOURS.get(zone);
  const isValid = hour <= (half ? 12 : 23) && minute < 60 && second <= 60 && hours < 24 && minutes < 60;
  if (!isValid || named === undefined) return undefined;
  const offset = 60 * named + (sign === '-' ? -1 : 1) * (60 * hours + minutes);
  const fullHour = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  return 1000 * (60 * (60 * fullHour + minute - offset) + second) + Number(fraction.slice(0, 3).padEnd(3, '0'));
}
