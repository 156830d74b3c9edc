// These stemmers take folded words and remove inflections only.

const MIN_STEM = 3;

function longestFirst(endings: string): string[] {
  return endings.split(' ').sort((a, b) => b.length - a.length);
}

function withoutEnding(word: string, endings: readonly string[], least = MIN_STEM): string {
  const ending = endings.find((some) => word.endsWith(some) && word.length - some.length >= least);
  return ending === undefined ? word : word.slice(0, -ending.length);
}

const POLISH_CASES = longestFirst(
  'a e i o u y ia ie ii io iu ach iach ami iami om iom ow iow owi iowi owie em iem ej iej ego iego emu iemu ych ich ym im ymi imi',
);
const POLISH_VERBS = longestFirst(
  'ac ec ic yc owac owal owan uj ujesz ujemy ujecie al il yl am asz amy acie aj isz ysz imy ymy an en',
);
/** These are removed before the case endings, which would take their last letters. */
const LONG_POLISH_VERBS = POLISH_VERBS.filter((ending) => ending.length > 2);
/** The locative softens a stem's last consonant (`komputerze`), and an `e` comes and goes before it (`domek`, `domku`). */
const POLISH_ALTERNATIONS: readonly [RegExp, string][] = [
  [/rz$/, 'r'],
  [/dz$/, 'd'],
  [/(?<=..[^aeiouy])i?ek$/, 'k'],
];

export function stemPolish(word: string): string {
  let stem = /^.{3,}cie$/.test(word) && !/[aiyj]e?cie$/.test(word) ? `${word.slice(0, -3)}t` : word;
  stem = stem.replace(/(?<=..[^aeiouy])ce$/, 'ka').replace(/(?<=..[^aeiouy])iec$/, 'c');
  stem = withoutEnding(stem, LONG_POLISH_VERBS, 4);
  // A bare stem can look inflected (`system`, `poziom`), so its other forms must lose that ending too.
  stem = withoutEnding(withoutEnding(stem, POLISH_CASES), POLISH_CASES);
  stem = POLISH_ALTERNATIONS.reduce((text, [ending, plain]) => text.replace(ending, plain), stem);
  return withoutEnding(stem, POLISH_VERBS, 4);
}

/** Matches the article, with the conjunction and the preposition that may be written before it. */
const ARABIC_ARTICLE = /^[وف]?(?:[بك]?ال|لل)(?:ال)?(?=..)/;
/** These are the Arabic possessive pronouns, and the Persian plural and comparative. */
const ARABIC_CLITICS = longestFirst('ها هم هما هن كم نا هاي هايي ترين');
const ARABIC_ENDINGS = longestFirst('ات ان ون ين يه ه ي ت ا');

/** Stems Arabic, Persian and Urdu alike, since a word does not say which it is. */
export function stemArabic(word: string): string {
  if (word === 'الله') return word;
  const bare = withoutEnding(word.replace(ARABIC_ARTICLE, ''), ARABIC_CLITICS);
  return withoutEnding(withoutEnding(bare, ARABIC_ENDINGS), ARABIC_ENDINGS);
}

/** Turns `mueller` into `muller`, which is what `Müller` folds to. It spares `Quelle`, `Feuer` and `Statuen`. */
export function withoutSpelledUmlauts(word: string): string {
  return word.replace(/([ao])e(?!$)|(?<![aeq])(u)e(?!s?$|(?<=tue)n$)/g, '$1$2');
}
