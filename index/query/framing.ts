import { isEnglishStopWord, isStopWord } from '../analysis/stop-words.js';
import { ENGLISH_FRAMES, ENGLISH_FRAMING_WORDS, FRAMING_WORDS, UNSPACED_FRAMES } from './framing-words.js';
import type { TypedWord } from './typed-words.js';

/** This is the weight of a word that only frames a question. */
export const FRAMING_WEIGHT = 0.1;

/** Tells whether the form at this index of a typed word only frames the query, or is incidental to pasted text. */
export type Framing = (word: TypedWord, form?: number) => boolean;

/**
 * Finds the words that only frame a question, as `how do I` and `wie kann ich` do. Rarity cannot tell, since `I` and
 * `how` are rare in manuals. The answer depends on the text alone, so it is the same at every node.
 */
export function framingOf(text: string, words: readonly TypedWord[]): Framing {
  const forms = words.map((word) => word.forms[0]);
  const ambiguous = ambiguousWordsOf(forms);
  const inFrames = wordsInFrames(forms);
  const hasLowerCase = text !== text.toUpperCase();
  const framing = new Map<TypedWord, boolean[]>();
  words.forEach((word, i) => {
    const frames = inFrames.has(i) || isAlwaysFraming(forms[i]) || ambiguous.some((some) => some.has(forms[i]));
    if (word.weight !== undefined)
      framing.set(
        word,
        word.forms.map(() => true),
      );
    else framing.set(word, word.unspaced ? framingPairs(text, word) : [frames && !isMeant(text, word, hasLowerCase)]);
  });
  return (word, form = 0) => framing.get(word)?.[form] ?? false;
}

export function isAlwaysFraming(form: string): boolean {
  return isStopWord(form) || ENGLISH_FRAMING_WORDS.has(form) || FRAMING_WORDS.some(({ sure }) => sure.has(form));
}

/** Tells whether a word frames questions in any language, though it may mean something in another. */
export function mayFrame(form: string): boolean {
  return isAlwaysFraming(form) || FRAMING_WORDS.some(({ ambiguous }) => ambiguous.has(form));
}

/** A query is taken to be in a language if it has a sure word of it, and more of its framing words than of English ones. */
function ambiguousWordsOf(forms: string[]): ReadonlySet<string>[] {
  const distinct = [...new Set(forms)];
  const english = distinct.filter(isEnglishStopWord).length;
  return FRAMING_WORDS.filter(
    ({ sure, ambiguous }) =>
      distinct.some((form) => sure.has(form) && !isEnglishStopWord(form)) &&
      distinct.filter((form) => sure.has(form) || ambiguous.has(form)).length > english,
  ).map(({ ambiguous }) => ambiguous);
}

/** Returns the indexes of the words that stand in a frame such as `the best way to`. */
function wordsInFrames(forms: string[]): Set<number> {
  const line = forms.join(' ');
  const found = new Set<number>();
  for (const frame of ENGLISH_FRAMES) {
    for (const { index, 0: match } of line.matchAll(frame)) {
      const first = line.slice(0, index).split(' ').length - 1;
      match.split(' ').forEach((_, i) => found.add(first + i));
    }
  }
  return found;
}

/** A word is meant if it is in capitals among other words, as in `WHO report`, or is code, as in `Promise.all` and `any()`. */
function isMeant(text: string, { start, end }: TypedWord, hasLowerCase: boolean): boolean {
  const written = text.slice(start, end);
  if (hasLowerCase && /^[A-Z]{2,}$/.test(written) && !/^(?:AND|OR|NOT)$/.test(written)) return true;
  return (
    written.length > 1 && (text[end] === '(' || /[\w)](?:\.|::|->)$/.test(text.slice(Math.max(0, start - 3), start)))
  );
}

function framingPairs(text: string, { start, end, forms, cuts = [] }: TypedWord): boolean[] {
  const pairs = forms.map(() => false);
  let first = 0;
  for (const { index, 0: match } of text.slice(start, end).matchAll(UNSPACED_FRAMES)) {
    while (cuts[first + 1] <= start + index) first++;
    for (let pair = Math.max(0, first - 1); pair < forms.length && cuts[pair] < start + index + match.length; pair++) {
      pairs[pair] = true;
    }
  }
  return pairs;
}
