// These functions put a search's explanation into words, for the web page and the command line.
import { count, figure } from '../../runtime/figures.js';
import type { SearchAnswer, SearchResult } from './answer.js';

export type ScoreExplanation = NonNullable<SearchResult['explain']>;

/** A score is shown with three decimals, so a smaller part of it would read as 0. */
const LEAST_SHOWN = 0.0005;
const WORDS_NAMED = 3;
const REASONS_NAMED = 2;
/** A part of a score is worth a mention if it is this share of it. */
const NOTABLE_SHARE = 0.03;

const PLACES: Record<string, string | undefined> = {
  title: 'its title',
  headings: 'its headings',
  url: 'its address',
  body: 'its text',
  rest: 'its menus or comments',
  anchors: 'the links to it',
};

const PHASES: Record<string, string | undefined> = {
  statistics: 'count how common each word is',
  'top-k': 'find the pages that match best',
  window: 'fetch details of the best pages, to rank them more closely',
  snippets: 'fetch the titles and passages to show',
  spelling: 'look for a better spelling',
  prefixes: 'find the words that a prefix stands for',
  compounds: 'find longer words that hold the words',
  synonyms: 'check which synonyms the pages use',
  flags: 'check whether a word with a minus is a flag',
  quotes: 'check whether any page has the quoted words',
  passage: 'choose the weightiest words of a long query',
  'named page': 'find the page or site that the query names',
  'other hosts': 'find pages of other sites, since one fills the list',
  'other versions': 'find the newest version of a page',
  'further hits': 'find pages of the hosts that you have raised',
  'related pages': 'find the pages that link to a page, or are like it',
  meaning: 'find the pages that are closest in meaning',
  links: 'follow the links between the best pages',
  pictures: 'fetch the captions of pictures',
  topics: 'fetch the starts of the pages to group',
  verification: 'check the answers against signed records',
};

const conjunction = new Intl.ListFormat('en-GB');

/** Says what a phase of a search is for, in words that follow "to". */
export function phasePurpose(name: string): string {
  return PHASES[name] ?? '';
}

/** Accounts for the difference between the pages that match the words and the total of an answer. */
export function describeTotal({ total, totalIsExact }: SearchAnswer, matches: number): string {
  const about = totalIsExact ? '' : 'about ';
  const matching = `The words match ${about}${count(matches, 'page')}.`;
  if (total === matches) return matching;
  return total < matches
    ? `${matching} Leaving out ${figure(matches - total)} as copies, other versions or hidden here gives ${about}${figure(total)}.`
    : `${matching} Adding ${figure(total - matches)} found by meaning or by name gives ${about}${figure(total)}.`;
}

/** Leaves out the parts of a score that are too small to show, and puts the largest of the rest first. */
export function shownParts({ words, adjustments }: ScoreExplanation): ScoreExplanation {
  const byScore = (a: { score: number }, b: { score: number }): number => b.score - a.score;
  const isShown = ({ score }: { score: number }): boolean => Math.abs(score) >= LEAST_SHOWN;
  return { words: words.filter(isShown).sort(byScore), adjustments: adjustments.filter(isShown).sort(byScore) };
}

/** Says where a page has a word, and how often. */
export function describePlaces({ fields }: ScoreExplanation['words'][number]): string {
  const times = (amount: number): string => (amount === 1 ? 'once' : `${figure(amount)} times`);
  return Object.entries(fields)
    .map(([field, { count: amount }]) => `${times(amount)} in ${PLACES[field] ?? field}`)
    .join(', ');
}

/** Says why a result stands at this position of the query's list, which counts from 1. */
export function whyRanked(explain: ScoreExplanation, position: number, query: string): string {
  const { words, adjustments } = shownParts(explain);
  const named = words.slice(0, WORDS_NAMED);
  const places = Object.keys(PLACES).filter((field) =>
    named.some(({ score, fields }) => field in fields && fields[field].score >= NOTABLE_SHARE * score),
  );
  const quoted = conjunction.format(named.map(({ word }) => `“${word}”`));
  const where = conjunction.format(places.flatMap((field) => PLACES[field] ?? []));
  const found = named.length === 0 ? 'it fits the query without its words' : `it has ${quoted} in ${where}`;
  if (/(?:^|[\s(])sort:date\b/i.test(query)) return `This is result ${position} by date, and is listed since ${found}.`;

  const total = [...words, ...adjustments].reduce((sum, { score }) => sum + score, 0);
  const reasons = (sign: 1 | -1): string =>
    adjustments
      .filter(({ score }) => sign * score >= NOTABLE_SHARE * total)
      .sort((a, b) => sign * (b.score - a.score))
      .slice(0, REASONS_NAMED)
      .map(({ name, reason = name }) => reason)
      .join(', and ');
  const [gains, losses] = [reasons(1), reasons(-1)];
  return [
    `This is result ${position} because ${found}.`,
    gains && `What lifts it most: ${gains}.`,
    losses && `What holds it back: ${losses}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
