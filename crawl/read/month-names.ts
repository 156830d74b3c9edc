/** The names of these languages are known in any page. Where two differ on a name, the earlier one wins. */
const COMMON_LANGUAGES = 'en de de-AT fr es it pt nl sv da nb fi pl cs ru uk tr'.split(' ');
const IRREGULAR: [string, number][] = [
  ['sept', 9],
  ['mrz', 3],
  ['maerz', 3],
];

/** Holds the names of each language that was asked for. Subtags have at most three letters, which bounds it. */
const namesByLanguage = new Map<string, Map<string, number>>();
let commonNames: Map<string, number> | undefined;

function plain(name: string): string {
  return name
    .toLowerCase()
    .normalize('NFD')
    .replace(/[\u0300-\u036f.]/g, '');
}

/** Takes the names from the runtime's locale data, both as they stand alone and as they stand after a day. */
function namesIn(language: string, widths: ('long' | 'short')[]): [string, number][] {
  if (Intl.DateTimeFormat.supportedLocalesOf(language).length === 0) return [];
  const options = widths.flatMap((month) => [{ month }, { month, day: 'numeric' } as const]);
  return options.flatMap((fields) => {
    const format = new Intl.DateTimeFormat(language, { ...fields, calendar: 'gregory', timeZone: 'UTC' });
    return Array.from({ length: 12 }, (_, month): [string, number] => {
      const parts = format.formatToParts(Date.UTC(2001, month, 15));
      return [plain(parts.find(({ type }) => type === 'month')?.value.replace(/^(?:de |d’)/, '') ?? ''), month + 1];
    });
  });
}

function ownNames(language: string): Map<string, number> {
  let names = namesByLanguage.get(language);
  if (names === undefined) {
    names = new Map(/^[a-z]{2,3}$/.test(language) ? [...namesIn(language, ['long', 'short']), ...IRREGULAR] : []);
    namesByLanguage.set(language, names);
  }
  return names;
}

/**
 * Returns the month, from 1 to 12, that a word names. Short names count only in English, German and the page's own
 * `language`, which is a primary subtag or '', because many of them are ordinary words elsewhere.
 */
export function monthNamed(word: string, language: string): number | undefined {
  const name = plain(word);
  const month = ownNames(language).get(name) ?? ownNames('en').get(name) ?? ownNames('de').get(name);
  if (month !== undefined) return month;
  commonNames ??= new Map(COMMON_LANGUAGES.toReversed().flatMap((common) => namesIn(common, ['long'])));
  return commonNames.get(name);
}
