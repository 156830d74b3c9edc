const ISO =
  /^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?)?)?$/i;
const WITH_MONTH_NAME = /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\b\d{2,4}\b/i;
const WITH_ZONE = /(?:\b(?:GMT|UTC?|Z|[ECMP][SD]T)|:\d\d ?[+-]\d\d:?\d\d|GMT[+-]\d+)$/i;

/**
 * Parses an ISO 8601 date, or one that names its month as HTTP and RSS do, into epoch milliseconds. Without a zone it
 * is UTC, so that every node reads the same. A form such as 01/02/2024 is ambiguous and gives undefined.
 */
export function parseDate(text: string | undefined): number | undefined {
  const value = text?.trim();
  if (!value || value.length > 64) return undefined;
  const iso = ISO.exec(value);
  let time = NaN;
  if (iso !== null) {
    const [month, day, hour, minute] = ['1', '1', '0', '0'].map((least, i) => (iso[i + 2] ?? least).padStart(2, '0'));
    const offset = /^([+-]\d\d):?(\d\d)?/.exec(iso[7] ?? '');
    const zone = offset ? `${offset[1]}:${offset[2] ?? '00'}` : 'Z';
    time = Date.parse(`${iso[1]}-${month}-${day}T${hour}:${minute}${iso[6] ?? ''}${zone}`);
  } else if (WITH_MONTH_NAME.test(value)) time = Date.parse(WITH_ZONE.test(value) ? value : `${value} GMT`);
  // Zero and earlier are what programs write when they have no date.
  return time > 0 ? time : undefined;
}
