import { spelledOut, withoutProclitics } from '../analysis/aliases.js';
import { DOTTED_THOUSANDS, termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import { VARIANT_WEIGHT, type Word } from '../model/mod.js';
import { isPlain, type TypedWord } from './typed-words.js';

/** A shorter rest is too often another word by chance. */
const MIN_LENGTH_AFTER_PROCLITIC = 4;

/** Returns the other words that a page may have for this one: `mueller` for `müller`, and `12500` for `12.500`. */
export function otherSpellings(written: string, typed: TypedWord): Word[] {
  const [form] = typed.forms;
  const texts = DOTTED_THOUSANDS.test(form) ? [form.replace('.', '')] : [];
  if (isPlain(typed) && !isStopWord(form)) {
    const spelled = typed.spaced === undefined ? spelledOut(written) : undefined;
    if (spelled !== undefined) texts.push(spelled);
    texts.push(...withoutProclitics(form).filter(({ length }) => length >= MIN_LENGTH_AFTER_PROCLITIC));
  }
  return texts.map((text) => apartFrom(form, text)).filter(({ terms }) => terms.length > 0);
}

/** Makes a variant that leaves out the languages in which it has the typed word's stem, so that none scores twice. */
function apartFrom(form: string, text: string): Word {
  const terms = termsOf(text).map((term) => {
    const taken = termsOf(form).find((own) => own.text === term.text)?.stemmers ?? 0;
    return { text: term.text, stemmers: (term.stemmers & ~taken) >>> 0 };
  });
  return { text, terms: terms.filter(({ stemmers }) => stemmers !== 0), weight: VARIANT_WEIGHT };
}

/** Returns the words in a row that a page may have for this one. Four digits are left whole, since most are years. */
export function spacedSpelling({ forms: [form], spaced }: TypedWord): readonly string[] | undefined {
  return spaced ?? (/^[1-9]\d{4,8}$/.test(form) ? form.split(/(?=(?:\d{3})+$)/) : undefined);
}
