import { termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import { idf, VARIANT_WEIGHT } from '../model/mod.js';
import type { Expression, ParsedQuery } from './parse.js';
import { MAX_PHRASE_WORDS, type SynonymList, type SynonymPhrase } from './synonym-list.js';
import { type TypedWord, typedWords } from './typed-words.js';
import { wordNetSynonyms } from './wordnet.js';

/** A synonym from WordNet weighs this much times its closeness. The operator's are surer, and weigh as variants do. */
const WORDNET_WEIGHT = 0.3;
/** Each word of a phrase also scores by itself, so WordNet's phrases are taken only if they are this close. */
const LEAST_PHRASE_CLOSENESS = 0.65;
/** At most this many words or phrases of a query get synonyms, each up to `MAX_SYNONYMS` out of `MAX_CANDIDATES`. */
const MAX_EXPANDED = 48;
const [MAX_CANDIDATES, MAX_SYNONYMS] = [20, 10];

export const SYNONYM_ORIGINS = ['list', 'wordnet'] as const;

/** Holds the synonyms that one origin gives for a word of a query, or for several in a row. */
export interface SynonymSet {
  typed: TypedWord[];
  from: (typeof SYNONYM_ORIGINS)[number];
  synonyms: (SynonymPhrase & { weight: number })[];
}

/**
 * Returns the synonyms that a query could have: the list's for any word, and WordNet's for a word after `~`. Phrases and
 * exclusions get none, and a word after `+` only with `~`.
 */
export function candidateSynonyms(parsed: ParsedQuery, list: SynonymList | undefined): SynonymSet[] {
  if (parsed.url !== undefined || (list === undefined && !parsed.text.includes('~'))) return [];
  const isMarked = ({ start, end }: TypedWord): boolean =>
    !parsed.pasted && /^[\s(+:]?~$/.test(parsed.text.slice(Math.max(0, start - 2), start)) && parsed.text[end] !== '/';
  const sets: SynonymSet[] = [];
  for (const run of runsOf(parsed.expression, isMarked)) {
    for (let first = 0; first < run.length && sets.length < MAX_EXPANDED; first++) {
      const found = [list && fromList(run, first, list), isMarked(run[first]) ? fromWordNet(run[first]) : undefined];
      sets.push(...found.filter((set) => set !== undefined).filter(({ synonyms }) => synonyms.length > 0));
    }
  }
  return sets;
}

/**
 * Keeps the synonyms that some page has. One that is rarer than the typed word loses weight, so that a page never scores
 * more for the synonym than its weight's share of what it would for the word.
 */
export function usefulSynonyms(sets: SynonymSet[], pages: number, pagesWith: (form: string) => number): SynonymSet[] {
  const rarity = (forms: readonly string[]): number =>
    forms.reduce((sum, form) => sum + idf(pagesWith(form), pages), 0);
  return sets.flatMap((set) => {
    const typedRarity = rarity(formsOfRun(set.typed));
    const synonyms = set.synonyms
      .filter(({ forms }) => forms.every((form) => pagesWith(form) > 0))
      .slice(0, MAX_SYNONYMS)
      .map(({ text, forms, weight }) => ({ text, forms, weight: weight * Math.min(1, typedRarity / rarity(forms)) }));
    return synonyms.length === 0 ? [] : { ...set, synonyms };
  });
}

export function formsOfRun(typed: TypedWord[]): string[] {
  return typed.flatMap(({ forms }) => forms);
}

/** Returns the stretches of words that stand in a row, of those that may have synonyms. */
function runsOf(expression: Expression, isMarked: (word: TypedWord) => boolean, isRequired = false): TypedWord[][] {
  if (expression.kind === 'word') return !isRequired || isMarked(expression.word) ? [[expression.word]] : [];
  if (expression.kind === 'required') return runsOf(expression.child, isMarked, true);
  if (!('children' in expression)) return [];
  const runs: TypedWord[][] = [];
  let joins = false;
  for (const child of expression.children) {
    const inner = runsOf(child, isMarked, isRequired);
    const isWord = expression.kind === 'and' && child.kind === 'word' && inner.length > 0;
    if (isWord && joins) runs[runs.length - 1].push(child.word);
    else runs.push(...inner);
    joins = isWord;
  }
  return runs;
}

/** The longest phrase that the list has at this place wins. */
function fromList(run: TypedWord[], first: number, list: SynonymList): SynonymSet | undefined {
  for (let end = Math.min(run.length, first + MAX_PHRASE_WORDS); end > first; end--) {
    const typed = run.slice(first, end);
    const synonyms = list.of(formsOfRun(typed), MAX_CANDIDATES).map((one) => ({ ...one, weight: VARIANT_WEIGHT }));
    if (synonyms.length > 0) return { typed, from: 'list', synonyms };
  }
  return undefined;
}

function fromWordNet(typed: TypedWord): SynonymSet {
  const [form] = typed.forms;
  const stemOf = (word: string): string => termsOf(word)[0].text;
  const seen = new Set([stemOf(form)]);
  const synonyms: SynonymSet['synonyms'] = [];
  for (const { text, closeness } of isStopWord(form) ? [] : wordNetSynonyms(form)) {
    const forms = formsOfRun(typedWords(text, { start: 0, end: text.length }));
    const isNoise = forms.length > 1 ? closeness < LEAST_PHRASE_CLOSENESS : text.length < 2;
    if (isNoise || forms.length === 0 || forms.some(isStopWord)) continue;
    // A form of the word itself, or a phrase that holds it, finds no further page.
    const stems = forms.map(stemOf);
    if (stems.includes(stemOf(form)) || seen.has(stems.join(' '))) continue;
    seen.add(stems.join(' '));
    if (synonyms.push({ text, forms, weight: WORDNET_WEIGHT * closeness }) === MAX_CANDIDATES) break;
  }
  return { typed: [typed], from: 'wordnet', synonyms };
}
