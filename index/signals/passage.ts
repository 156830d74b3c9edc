import { parentSections } from '../analysis/sections.js';
import { BODY, type Evidence, type SectionTable } from '../model/mod.js';
import type { QueryShares, WordShare } from './signal.js';

/** A section of more positions than this is cut into equal passages. */
const PASSAGE_WORDS = 100;
/** The longest text that is indexed has about this many passages of full length. */
const MAX_CUTS = 2048;
/** These are the parameters of BM25 within a passage, whose length is compared with the usual one. */
const USUAL_WORDS = 60;
const LENGTH_DAMPING = 0.3;
const SATURATION = 1.2;
/** A word in the passage's own heading, in one further out, or in the title counts as this many occurrences. */
const IN_HEADING = 3;
const IN_OUTER_HEADING = 2;
const IN_TITLE = 2;

/** Holds what the index knows of where a query's words stand in a page. */
export interface WordPlaces {
  sections: SectionTable;
  /** This is the number of positions in the body, or near it. */
  words: number;
  bodyPositions: number[][];
  titlePositions: number[][];
}

export interface BestPassage {
  /** This is the passage's BM25 score as a share of the highest possible, from 0 to 1. */
  score: number;
  section: number;
  /** The passage has the positions from `start` to just before `end`. */
  start: number;
  end: number;
}

/** Returns the score of a page's best passage, from 0 to 1. */
export function passage({ summary, lengths, bodyPositions, titlePositions }: Evidence, query: QueryShares): number {
  const places = { sections: summary.sections, words: lengths[BODY], bodyPositions, titlePositions };
  return bestPassage(places, query.withVariants).score;
}

/** Scores every passage of a page together with its headings, from positions alone. A tie goes to the first. */
export function bestPassage(places: WordPlaces, words: readonly WordShare[]): BestPassage {
  const { starts, headingEnds, depths } = places.sections;
  const passages = passagesOf(places);
  const parents = parentSections(depths);
  const scores = new Float64Array(passages.length);
  const counts = new Uint32Array(passages.length);
  const fromHeadings = new Float64Array(starts.length);
  for (const { word, share } of words) {
    const positions = places.bodyPositions[word];
    const fromTitle = places.titlePositions[word].length > 0 ? IN_TITLE : 0;
    if (positions.length === 0 && fromTitle === 0) continue;
    counts.fill(0);
    fromHeadings.fill(0);
    for (let i = 0, at = 0; i < positions.length; i++) {
      while (positions[i] >= passages[at].end) at++;
      const { section } = passages[at];
      if (positions[i] < headingEnds[section]) fromHeadings[section] = IN_HEADING;
      else counts[at]++;
    }
    for (let section = 0; section < starts.length; section++) {
      const parent = parents[section];
      if (fromHeadings[section] === 0)
        fromHeadings[section] = parent >= 0 && fromHeadings[parent] > 0 ? IN_OUTER_HEADING : fromTitle;
    }
    for (let at = 0; at < passages.length; at++) {
      const x = counts[at] * passages[at].factor + fromHeadings[passages[at].section];
      scores[at] += (share * x) / (SATURATION + x);
    }
  }
  let best = 0;
  for (let at = 1; at < scores.length; at++) if (scores[at] > scores[best]) best = at;
  const { section, start, end } = passages[best];
  return { score: scores[best], section, start, end };
}

interface PassageSpan extends Omit<BestPassage, 'score'> {
  /** This is what one occurrence adds to a word's weighted frequency. */
  factor: number;
}

/** The passages cover all positions in order. Their number is bounded, whatever lengths a peer claims. */
function passagesOf({ sections: { starts }, words }: WordPlaces): PassageSpan[] {
  const passages: PassageSpan[] = [];
  const total = Math.max(words, starts[starts.length - 1]);
  const most = Math.max(PASSAGE_WORDS, total / MAX_CUTS);
  starts.forEach((first, section) => {
    const length = (starts.at(section + 1) ?? total) - first;
    const parts = Math.max(1, Math.ceil(length / most));
    const factor = 1 / (1 - LENGTH_DAMPING + (LENGTH_DAMPING * length) / parts / USUAL_WORDS);
    for (let part = 0; part < parts; part++) {
      const [start, end] = [first + (length * part) / parts, first + (length * (part + 1)) / parts];
      passages.push({ section, start, end, factor });
    }
  });
  passages[passages.length - 1].end = Infinity;
  return passages;
}
