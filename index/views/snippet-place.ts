import { densestSpan } from '../analysis/densest-span.js';
import { parentSections } from '../analysis/sections.js';
import { stretchAround } from '../analysis/text-offsets.js';
import type { WordMatch } from '../analysis/word-finder.js';
import { type BodyPositions, type Query, type WeightedQuery, type Word } from '../model/mod.js';
import { bestPassage } from '../signals/passage.js';

/** About this many words fill a snippet. */
const SNIPPET_WORDS = 35;
/** The reader already sees a word that the headings have, so it is worth this share of its weight in the snippet. */
const HEADING_WORD_SHARE = 0.25;

export interface SnippetPlace {
  /** This is an index into the page's sections. */
  section: number;
  /** This says how well the section answers, from 0 to 1. */
  score: number;
  /** These are UTF-8 offsets into the page's text. They may reach into the neighbouring sections. */
  bytes: [from: number, to: number];
  /** This says for each word whether it stands there. */
  present: boolean[];
  /** These whole numbers say what each word is worth there. */
  weights: number[];
  /** This is true if the section's own heading has every word that the section has. */
  isNamedByHeading: boolean;
}

/**
 * Returns the words that snippets look for and mark, with their rarity in their weights. The weightiest has 1. Stop words
 * and words that only frame a question are left out, unless the query has no others.
 */
export function snippetWords({ words }: Query, weighted: WeightedQuery): Word[] {
  const scoring = [...words.keys()].filter(
    (i) => weighted.words[i].multiplier > 0 && weighted.words[i].terms.length > 0,
  );
  const weighty = scoring.filter((i) => !words[i].framing);
  const chosen = weighty.length > 0 ? weighty : scoring;
  const most = Math.max(...chosen.map((i) => weighted.words[i].multiplier));
  // The weight is sent in 32 bits, and this node's own shard must see the same number as a peer's.
  return chosen.map((i) => {
    const { terms, multiplier } = weighted.words[i];
    return { text: words[i].text, terms, weight: Math.fround(multiplier / most) };
  });
}

/** Returns the places as they would be if one section had none of the words. */
export function withoutSection(places: BodyPositions, section: number): BodyPositions {
  const { starts } = places.sections;
  const [start, end] = [starts[section], starts.at(section + 1) ?? Infinity];
  return { ...places, positions: places.positions.map((some) => some.filter((at) => at < start || at >= end)) };
}

/** Chooses the section that answers best, and the stretch of it from which the snippet will be taken. */
export function snippetPlace(places: BodyPositions, words: Word[]): SnippetPlace {
  const { positions, titlePositions, textOffsets, sections } = places;
  const inText = positions.map((some) =>
    some.at(-1)! >= textOffsets.words ? some.filter((at) => at < textOffsets.words) : some,
  );
  const shares = words.map(({ weight }, word) => ({ word, share: weight }));
  const passage = bestPassage({ sections, words: textOffsets.words, bodyPositions: inText, titlePositions }, shares);
  const { starts, headingEnds } = sections;
  const has = (word: number, from: number, to: number): boolean => inText[word].some((at) => at >= from && at < to);

  // Passages are cut blindly, so words that stand together may lie on both sides of a cut.
  const [body, end] = [headingEnds[passage.section], starts.at(passage.section + 1) ?? Infinity];
  const matches: WordMatch[] = [];
  inText.forEach((some, word) => {
    for (const at of some) if (at >= body && at < end) matches.push({ start: at, end: at + 1, word });
  });
  matches.sort((a, b) => a.start - b.start);

  const parents = parentSections(sections.depths);
  const isInHeading = (word: number, section: number): boolean => has(word, starts[section], headingEnds[section]);
  const isInHeadings = (word: number, section: number): boolean =>
    section >= 0 && (isInHeading(word, section) || isInHeadings(word, parents[section]));
  const weights = words.map(({ weight }, word) =>
    Math.ceil(100 * weight * (isInHeadings(word, passage.section) ? HEADING_WORD_SHARE : 1)),
  );
  const isNamedByHeading =
    words.some((_, word) => isInHeading(word, passage.section)) &&
    words.every((_, word) => isInHeading(word, passage.section) || !has(word, body, end));
  const span =
    isNamedByHeading || matches.length === 0
      ? { start: body, end: body + SNIPPET_WORDS }
      : densestSpan(matches, weights, SNIPPET_WORDS, 0);
  const stretch = stretchAround(textOffsets, span.start, span.end);
  const [from, to] = [Math.max(body, stretch.positions[0]), Math.min(end, stretch.positions[1])];
  const present = words.map((_, word) => has(word, from, to));
  return { section: passage.section, score: passage.score, bytes: stretch.bytes, present, weights, isNamedByHeading };
}
