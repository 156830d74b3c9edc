import { primaryLanguage } from '../../index/mod.js';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz'.split('');
const MAX_TAG_LENGTH = 100;
/** Matches a BCP 47 tag or a POSIX locale, or a list of them, whose first then counts. */
const TAG = /^[a-z]{2,3}(?:[-_][a-z\d]{1,8})*(?:[.@][\w-]+)*(?:$|\s*,)/;
const NOT_STATED = /^(?:und(?:[-_].*)?)?$/;

let codesByName: Map<string, string> | undefined;

/**
 * Returns the primary subtag for a language's tag, three-letter code, English name or own name. The result is '' if the
 * text states no language, and undefined if it is none of these.
 */
export function languageNamed(written: string): string | undefined {
  const text = written.trim().toLowerCase().normalize('NFC');
  if (NOT_STATED.test(text)) return '';
  const primary = text.length <= MAX_TAG_LENGTH && TAG.test(text) ? primaryLanguage(text.split(/[.@]/, 1)[0]) : '';
  if (primary.length === 2) return primary;
  if (primary === '') return (codesByName ??= namesOfLanguages()).get(text);
  const short = new Intl.Locale(primary).language;
  return short.length === 2 ? short : primary;
}

function namesOfLanguages(): Map<string, string> {
  const options = { type: 'language', fallback: 'none' } as const;
  const english = new Intl.DisplayNames('en', options);
  const names = new Map<string, string>();
  for (const code of LETTERS.flatMap((first) => LETTERS.map((second) => first + second))) {
    // A withdrawn code has the name of the one that replaced it.
    if (english.of(code) === undefined || new Intl.Locale(code).language !== code) continue;
    for (const name of [english.of(code), new Intl.DisplayNames([code, 'en'], options).of(code)])
      if (name !== undefined) names.set(name.toLowerCase().normalize('NFC'), code);
  }
  return names;
}
