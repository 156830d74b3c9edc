// This is Snowball's English algorithm (Porter2) for words of the letters a to z. The package's general interpreter
// is far slower, and a test holds the two equal. A `Y` stands for a y that is a consonant.

/** Lists rules written as `suffix:replacement` by their last letter, with the longest suffix first. */
function rules(written: string): Map<string, [suffix: string, replacement: string][]> {
  const byLetter = new Map<string, [string, string][]>();
  for (const [suffix, replacement = ''] of written.split(/\s+/).map((rule) => rule.split(':'))) {
    const others = byLetter.get(suffix.slice(-1)) ?? [];
    others.push([suffix, replacement]);
    byLetter.set(
      suffix.slice(-1),
      others.sort(([a], [b]) => b.length - a.length),
    );
  }
  return byLetter;
}

const STEP_1A = rules('sses:ss ied:i ies:i s us:us ss:ss');
const STEP_1B = rules('eed:ee eedly:ee ed edly ing ingly');
const STEP_2 = rules(`tional:tion enci:ence anci:ance abli:able entli:ent izer:ize ization:ize ational:ate ation:ate
  ator:ate alism:al aliti:al alli:al fulness:ful ousli:ous ousness:ous iveness:ive iviti:ive biliti:ble bli:ble ogi:og
  fulli:ful lessli:less li`);
const STEP_3 = rules('tional:tion ational:ate alize:al icate:ic iciti:ic ical:ic ful ness ative');
const STEP_4 = rules('al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion');
/** These suffixes are replaced only after one of the given letters. */
const PRECEDED_BY = new Map(Object.entries({ ogi: 'l', li: 'cdeghkmnrt', ion: 'st' }));

const EXCEPTIONS = new Map([
  ...Object.entries({ skis: 'ski', skies: 'sky', dying: 'die', lying: 'lie', tying: 'tie', idly: 'idl' }),
  ...Object.entries({ gently: 'gentl', ugly: 'ugli', early: 'earli', only: 'onli', singly: 'singl' }),
  ...['sky', 'news', 'howe', 'atlas', 'cosmos', 'bias', 'andes'].map((word) => [word, word] as const),
]);
const FINISHED_AFTER_1A = /^(?:inning|outing|canning|herring|earring|proceed|exceed|succeed)$/;
const PREFIX = /^(?:gener|commun|arsen)/;
const SHORT_SYLLABLE = /(?:^[aeiouy][^aeiouy]|[^aeiouy][aeiouy][^aeiouywxY])$/;
const VOWELS = new Uint8Array(128).map((_, unit) => Number('aeiouy'.includes(String.fromCharCode(unit))));

/** `plain` has three letters or more. */
export function stemEnglish(plain: string): string {
  const exception = EXCEPTIONS.get(plain);
  if (exception !== undefined) return exception;
  const hasY = plain.includes('y');
  let word = hasY ? plain.replace(/^y/, 'Y').replace(/([aeiouy])y/g, '$1Y') : plain;
  const r1 = PREFIX.exec(word)?.[0].length ?? regionAfter(word, 0);
  const r2 = regionAfter(word, r1);
  word = withoutPlural(word);
  if (FINISHED_AFTER_1A.test(word)) return word;
  word = withoutTense(word, r1);
  if (hasY) word = word.replace(/(?<=.[^aeiouy])[yY]$/, 'i');
  word = replaceSuffix(word, STEP_2, r1);
  word = replaceSuffix(word, STEP_3, word.endsWith('ative') ? r2 : r1);
  word = replaceSuffix(word, STEP_4, r2);
  const last = word.length - 1;
  const isSilent = word[last] === 'e' && last >= r1 && (last >= r2 || !SHORT_SYLLABLE.test(word.slice(0, last)));
  if (isSilent || (last >= r2 && word.endsWith('ll'))) word = word.slice(0, last);
  return hasY ? word.toLowerCase() : word;
}

function firstVowel(word: string, from: number): number {
  let index = from;
  while (index < word.length && VOWELS[word.charCodeAt(index)] === 0) index++;
  return index;
}

/** Returns the place after the first consonant that follows a vowel. */
function regionAfter(word: string, from: number): number {
  let index = firstVowel(word, from);
  while (index < word.length && VOWELS[word.charCodeAt(index)] === 1) index++;
  return Math.min(word.length, index + 1);
}

function longestRule(word: string, step: typeof STEP_2): [string, string] | undefined {
  return step.get(word[word.length - 1])?.find(([suffix]) => word.endsWith(suffix));
}

function withoutPlural(word: string): string {
  const rule = longestRule(word, STEP_1A);
  if (rule === undefined || (rule[0] === 's' && firstVowel(word, 0) >= word.length - 2)) return word;
  return word.slice(0, -rule[0].length) + (rule[1] === 'i' && word.length <= 4 ? 'ie' : rule[1]);
}

function withoutTense(word: string, r1: number): string {
  const rule = longestRule(word, STEP_1B);
  if (rule === undefined) return word;
  const base = word.slice(0, -rule[0].length);
  if (rule[1] === 'ee') return base.length >= r1 ? `${base}ee` : word;
  if (firstVowel(base, 0) === base.length) return word;
  if (/([bdfgmnprt])\1$/.test(base)) return base.slice(0, -1);
  return /(?:at|bl|iz)$/.test(base) || (base.length === r1 && SHORT_SYLLABLE.test(base)) ? `${base}e` : base;
}

/** Applies the step's longest matching rule, if its suffix lies in the region that starts at `region`. */
function replaceSuffix(word: string, step: typeof STEP_2, region: number): string {
  const rule = longestRule(word, step);
  if (rule === undefined) return word;
  const start = word.length - rule[0].length;
  const applies = start >= region && (PRECEDED_BY.get(rule[0])?.includes(word[start - 1]) ?? true);
  return applies ? word.slice(0, start) + rule[1] : word;
}
