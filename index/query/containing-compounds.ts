import { COMPOUNDING, endEntry, MIN_PART_LENGTH, stemOfEndEntry } from '../analysis/compound-ends.js';
import { cachedStem, termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import { type CollectionTotals, multiplier, type VocabularyEntry, type Word } from '../model/mod.js';
import { QUERY_LIMITS } from './limits.js';
import { wordOf } from './typed-words.js';

/** Compounds are found from the whole swarm's vocabulary and statistics, so every node finds the same. */
export interface CompoundSource {
  totals: CollectionTotals;
  /** Returns the number of pages with a word that has been counted. */
  pagesWith(word: Word): number;
  /** Returns the vocabulary's entries with this prefix, the most frequent first. */
  startingWith(prefix: string): Promise<VocabularyEntry[]>;
  count(words: Word[]): Promise<void>;
}

/** A candidate is a compound if pages have one of `others`, which are the readings of its other part. */
interface PossibleCompound {
  compound: Word;
  others: Word[];
}

/** A compound scores at most this share of what the word itself would. */
const COMPOUND_WEIGHT = 0.25;
/** A word is taken for English, and costs no look-up, unless one in this many of its pages has compounds. */
const MAX_PAGES_FOR_EACH_NATIVE = 20;
/** At most this many candidates, the most frequent, are checked for each end of a word. */
const MAX_CANDIDATES = 60;
const MAX_COMPOUND_LENGTH = 40;
/** These letters may link the two words, as in `Arbeit-s-zimmer` and `Sonne-n-blume`. */
const LINKS = ['', 's', 'e', 'n', 'es', 'en', 'er', 'ns', 'ens'];
/** A word of fewer letters is not looked for within the other part, where it would be found by chance. */
const MIN_INNER_LENGTH = 4;
/** A stemmer takes more from the end of a long word, so a word is also stemmed behind this stand-in for a first part. */
const FIRST_PART = 'kontor';
/** These derive or inflect a word, so they make no compound even if some page has them as words. */
const AFFIX =
  /^(?:ver|ent|zer|vor|ab|ge|be|miss|(?:ung|lich|keit|heit|schaft|isch|haft|chen|lein|end|ern|inn|ing|lijk|heid|ier|ion|ist|ten|ren|ste)(?:e[mnrs]?|s)?)$/;

/** Makes a word that matches only in the pages of these stemmers. No other is run, because stemming is slow. */
function wordIn(stemmers: number, text: string): Word {
  const masks = new Map<string, number>();
  for (let stemmer = 0; stemmers >>> stemmer !== 0; stemmer++) {
    if (((stemmers >>> stemmer) & 1) === 0) continue;
    const term = cachedStem(text, stemmer);
    masks.set(term, (masks.get(term) ?? 0) | (1 << stemmer));
  }
  return { text, terms: Array.from(masks, ([term, mask]) => ({ text: term, stemmers: mask })), weight: 1 };
}

function canBePart(text: string): boolean {
  return /^[a-z]+$/.test(text) && text.length >= MIN_PART_LENGTH && !isStopWord(text) && !AFFIX.test(text);
}

/** Returns the word as pages with compounds have it, if it could be part of one. `compoundsWith` needs it counted. */
export function inCompoundingLanguages(text: string): Word[] {
  if (!canBePart(text)) return [];
  const terms = termsOf(text).map((term) => ({ text: term.text, stemmers: term.stemmers & COMPOUNDING }));
  return [{ text, terms: terms.filter(({ stemmers }) => stemmers !== 0), weight: 1 }];
}

/** Finds the compounds that each word begins or ends. It asks nothing if no page is in a language that has them. */
export async function compoundsWith(texts: string[], source: CompoundSource): Promise<Map<string, Word[]>> {
  const languages = COMPOUNDING & source.totals.stemmers;
  const isNative = (word: Word): boolean =>
    source.pagesWith(wordOf(word.text)) <= MAX_PAGES_FOR_EACH_NATIVE * source.pagesWith(word);
  const words = languages === 0 ? [] : texts.flatMap(inCompoundingLanguages).filter(isNative);
  const candidates = await Promise.all(
    words.map(async ({ text }) =>
      (await Promise.all([endingIn(text, languages, source), beginningWith(text, languages, source)])).flat(),
    ),
  );
  const asked = candidates.flat().flatMap(({ compound, others }) => [compound, ...others]);
  if (asked.length > 0) await source.count(asked);
  return new Map(words.map(({ text }, i) => [text, chosen(wordOf(text), candidates[i], source)]));
}

/** Lists the compounds whose last part may be the word, as `Pumpe` is in `Wasserpumpe`. */
async function endingIn(text: string, languages: number, source: CompoundSource): Promise<PossibleCompound[]> {
  const tails = new Map<string, number>();
  const behind = wordIn(languages, FIRST_PART + text).terms;
  for (const term of [
    ...wordIn(languages, text).terms,
    ...behind.map((whole) => ({ ...whole, text: whole.text.slice(FIRST_PART.length) })),
  ]) {
    if (term.text.length >= MIN_PART_LENGTH) tails.set(term.text, (tails.get(term.text) ?? 0) | term.stemmers);
  }
  const found = await Promise.all(
    Array.from(tails, async ([tail, stemmers]) => {
      const stems = (await source.startingWith(endEntry(tail))).map(({ word }) => stemOfEndEntry(word));
      return stems
        .filter((stem) => stem.length <= MAX_COMPOUND_LENGTH && canBePart(stem.slice(0, -tail.length)))
        .slice(0, MAX_CANDIDATES)
        .map((stem): PossibleCompound => {
          const firsts = unlinked(stem.slice(0, -tail.length));
          const lasts = firsts.flatMap((first) => innerCuts(first).map((cut) => first.slice(-cut)));
          const compound = { text: stem, terms: [{ text: stem, stemmers }], weight: COMPOUND_WEIGHT };
          return { compound, others: partsOf([...firsts, ...lasts], stemmers) };
        });
    }),
  );
  return found.flat().slice(0, MAX_CANDIDATES);
}

/** Lists the compounds whose first part may be the word, as `Wasser` is in `Wasserpumpe`. */
async function beginningWith(text: string, languages: number, source: CompoundSource): Promise<PossibleCompound[]> {
  const stems = wordIn(languages, text).terms.map((term) => term.text);
  const forms = [text, ...stems.filter((stem) => text.startsWith(stem) && stem.length >= MIN_PART_LENGTH)];
  const prefix = forms.reduce((shortest, form) => (form.length < shortest.length ? form : shortest));
  // `Schule` loses its `e` in `Schulhof`, but no word loses more.
  const firsts = forms.flatMap((form) => (text.length - form.length <= 2 ? LINKS.map((link) => form + link) : []));
  const candidates: PossibleCompound[] = [];
  for (const { word } of await source.startingWith(prefix)) {
    if (candidates.length === MAX_CANDIDATES) break;
    const rests = firsts.flatMap((first) => (word.startsWith(first) ? [word.slice(first.length)] : []));
    if (word.length > MAX_COMPOUND_LENGTH || !rests.some(canBePart) || rests.some((rest) => AFFIX.test(rest))) continue;
    const nexts = rests.flatMap((rest) => innerCuts(rest).map((cut) => rest.slice(0, cut)));
    const compound = { ...wordIn(languages, word), weight: COMPOUND_WEIGHT };
    candidates.push({ compound, others: partsOf([...rests, ...nexts], languages) });
  }
  return candidates;
}

/** Returns a first part as it stands, and without each link that it may end in. */
function unlinked(first: string): string[] {
  return LINKS.filter((link) => first.endsWith(link)).map((link) => first.slice(0, first.length - link.length));
}

/** If the other part is a compound itself, the word next to ours has one of these lengths. */
function innerCuts(part: string): number[] {
  const count = Math.min(8, part.length - MIN_PART_LENGTH - MIN_INNER_LENGTH + 1);
  return Array.from({ length: Math.max(0, count) }, (_, i) => MIN_INNER_LENGTH + i);
}

function partsOf(texts: string[], stemmers: number): Word[] {
  return [...new Set(texts)].filter(canBePart).map((text) => wordIn(stemmers, text));
}

/** Keeps the candidates whose other part is a word too, and weighs each so that its rarity gains it nothing. */
function chosen(word: Word, candidates: PossibleCompound[], source: CompoundSource): Word[] {
  const rarity = (of: Word): number => multiplier(1, Math.max(1, source.pagesWith(of)), source.totals.pages);
  const taken = new Map(word.terms.map(({ text, stemmers }) => [text, stemmers]));
  const compounds: Word[] = [];
  for (const { compound, others } of candidates) {
    const pages = source.pagesWith(compound);
    // Almost any three letters are a word somewhere, so such a part must be as common as the compound.
    const isWord = (other: Word): boolean =>
      source.pagesWith(other) >= (other.text.length > MIN_PART_LENGTH ? 1 : pages);
    const isNew = compound.terms.every(({ text, stemmers }) => ((taken.get(text) ?? 0) & stemmers) === 0);
    if (pages === 0 || !isNew || !others.some(isWord)) continue;
    for (const { text, stemmers } of compound.terms) taken.set(text, (taken.get(text) ?? 0) | stemmers);
    compounds.push({ ...compound, weight: compound.weight * Math.min(1, rarity(word) / rarity(compound)) });
  }
  return compounds.slice(0, QUERY_LIMITS.expansions);
}
