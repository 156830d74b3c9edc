import { withoutAccents, wordsOf } from '../read/words.js';
import { type JudgedPage, type WordsByPart, prominenceOf, wordsOfPage } from './relevance.js';
import { stemOf, TermMatcher } from './term-matcher.js';
import { FULL_WEIGHT, MAX_TERMS, type Topic } from './topic.js';

/** A page need not have all the words of a long description: n words weigh as much together as n to this power. */
const SURPLUS_EXPONENT = 0.3;
/** Of several words, one alone hardly puts a page on the topic: "file systems" is not about every file. */
const MOST_FOR_ONE_OF_SEVERAL = 0.52;
const TERMS_OF_EXAMPLES = 12;
const CANDIDATES_PER_EXAMPLE = 60;
/** An example would have this relevance if there were no upper limit, since the terms suit it better than its kin. */
const EXAMPLE_RELEVANCE = 1.45;
const ADDRESS_WORD = /^(?:html?|php|aspx?|jsp|pdf|txt|index|docs?|wiki|www)$/;

type Terms = Topic['terms'];

export interface TopicSources {
  words: string;
  examples: JudgedPage[];
  /** Pages of the examples' sites that are no examples, such as front pages. Their words say little about the topic. */
  background: JudgedPage[];
  isStopWord: (word: string) => boolean;
}

/** Weighs the words that describe a topic, and those that stand out in its examples. Returns none if there are none. */
export function topicTerms(sources: TopicSources): Terms {
  const [typed, learnt] = [termsOfWords(sources), termsOfExamples(sources)];
  // Where both are given, a page needs to satisfy only one of them well, or both in part.
  const share = typed.length > 0 && learnt.length > 0 ? 0.7 : 1;
  const terms = new Map<string, Terms[number]>();
  for (const { word, weight } of [...typed, ...learnt]) {
    const term = terms.get(stemOf(word)) ?? { word, weight: 0 };
    terms.set(stemOf(word), { ...term, weight: Math.min(FULL_WEIGHT, term.weight + Math.round(share * weight)) });
  }
  return [...terms.values()];
}

function distinct(words: string[]): string[] {
  const byStem = new Map<string, string>();
  for (const word of words) if (!byStem.has(stemOf(word))) byStem.set(stemOf(word), word);
  return [...byStem.values()];
}

function termsOfWords({ words, isStopWord }: TopicSources): Terms {
  // In lower case, a name in camel case stays one word. Pages give it both whole and in parts.
  const all = distinct(wordsOf(words.toLowerCase()).map(withoutAccents));
  const weighty = all.filter((word) => !isStopWord(word) && !/^[a-z]$/.test(word));
  const kept = (weighty.length > 0 ? weighty : all).slice(0, MAX_TERMS - TERMS_OF_EXAMPLES);
  const share = kept.length === 1 ? 1 : Math.min(MOST_FOR_ONE_OF_SEVERAL, kept.length ** (SURPLUS_EXPONENT - 1));
  return kept.map((word) => ({ word, weight: FULL_WEIGHT * share }));
}

function termsOfExamples({ examples, background, isStopWord }: TopicSources): Terms {
  const pages = examples.map(wordsOfPage);
  const isTerm = (word: string): boolean =>
    !/^[a-z]{1,2}$|^\d|^.$/u.test(word) && !isStopWord(word) && !ADDRESS_WORD.test(word);
  const candidates = distinct(pages.flatMap((page) => frequentWords(page, isTerm)));
  const matcher = new TermMatcher(candidates);
  const inExamples = pages.map((page) => prominenceOf(matcher, page));
  const inBackground = background.map((page) => prominenceOf(matcher, wordsOfPage(page)));
  const ranked = candidates.map((word, i) => {
    const mean = inExamples.reduce((sum, page) => sum + page[i], 0) / pages.length;
    const common = Math.max(0, ...inBackground.map((page) => page[i]));
    // The power lets the few words of the titles and addresses outweigh the many that the text merely uses.
    return { word, mean, merit: (mean * (1 - common)) ** 3 };
  });
  const best = ranked
    .filter(({ merit }) => merit > 0)
    .sort((a, b) => b.merit - a.merit)
    .slice(0, TERMS_OF_EXAMPLES);
  const scale = EXAMPLE_RELEVANCE / best.reduce((sum, { mean, merit }) => sum + mean * merit, 0);
  return best.map(({ word, merit }) => ({ word, weight: FULL_WEIGHT * scale * merit }));
}

function frequentWords({ title, address, text }: WordsByPart, isTerm: (word: string) => boolean): string[] {
  const counts = new Map<string, number>();
  for (const word of text.map(withoutAccents).filter(isTerm)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const frequent = [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
  const named = [...title, ...address].map(withoutAccents).filter(isTerm);
  return [...named, ...frequent].slice(0, CANDIDATES_PER_EXAMPLE);
}
