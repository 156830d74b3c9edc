import { hashText } from '../../read/hash-text.js';
import type { Page } from '../../read/page.js';
import { hostOf, pathOf, withoutQuery } from '../../url/url.js';
import { kindOf, parametersOf, patternOf, piecesOf, type UrlPattern } from './url-pattern.js';

/** A longer text is compared line by line, which is quicker than word by word. */
const MAX_WORDWISE_LENGTH = 20_000;
const MIN_SENTENCE_LENGTH = 20;
/** A page that combines filters names them in a short sentence, which is new each time and says nothing. */
const MAX_SUMMARY_LENGTH = 100;
const FIGURE = /^\D{0,2}(\d+(?:[.,]\d+)?)(?: ?[^\d\s]{1,4})?$/;
const DAY_OR_YEAR = /^(?:\d\d?|\d{4}|\d{6}|\d{8})$/;

/**
 * The hashes of what a response holds: its words, sentences, pictures and links. One maps to true if it is substantial,
 * as a sentence or a link out of the pattern is.
 */
export type PageFeatures = Map<number, boolean>;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

function tokensOf({ variables }: UrlPattern): string[] {
  return variables.flatMap(({ kind, value }) => (kind === 'token' ? value : []));
}

/**
 * Adds a page's text. Words of links are left out, since a list of titles must not make the pages themselves look
 * known. So is what only repeats the URL's own token or date, and the count of results on a page that `combines` known values.
 */
export function addText(features: PageFeatures, page: Page, pattern: UrlPattern, combines: boolean): void {
  const { url, title, text, rest = '', links, images } = page;
  for (const image of images) features.set(hashText(`i${withoutQuery(image.url)}`), false);
  if (text.length + rest.length > MAX_WORDWISE_LENGTH) {
    for (const line of `${text}\n${rest}`.split('\n')) features.set(hashText(line), line.length >= MIN_SENTENCE_LENGTH);
    return;
  }
  const tokens = tokensOf(pattern).flatMap(wordsOf);
  const isEcho = (word: string): boolean =>
    (pattern.dated && DAY_OR_YEAR.test(word)) ||
    tokens.some((token) => token === word || (word.length >= 6 && token.startsWith(word)));
  const inUrl = new Set(wordsOf(pathOf(url).replace(/%../g, ' ')));
  const inLinks = new Set(links.flatMap((link) => (link.url === url ? [] : wordsOf(link.text))));
  const addLine = (words: string[], countsNumbers: boolean): void => {
    const isNumber = (word: string): boolean => /^\d+$/.test(word);
    for (const word of words) {
      if (!isEcho(word) && (countsNumbers || !isNumber(word))) features.set(hashText(`w${word}`), false);
    }
    const sentence = words.filter((word) => !isEcho(word) && !isNumber(word) && !inUrl.has(word)).join(' ');
    if (sentence.length >= (combines ? MAX_SUMMARY_LENGTH : MIN_SENTENCE_LENGTH))
      features.set(hashText(`s${sentence}`), true);
  };
  const proseOf = (line: string): string[] => wordsOf(line).filter((word) => !inLinks.has(word));
  addLine(wordsOf(title), true);
  const lines = text.split('\n').map(proseOf);
  const count = combines
    ? lines.find((words) => words.some((word) => /^\d+$/.test(word) && !inUrl.has(word)))
    : undefined;
  for (const words of lines) addLine(words, words !== count || inLinks.size === 0);
  if (pattern.dated) addFigures(features, text, inUrl);
  // Numbers in the furniture are clocks and counters, which differ on every visit.
  for (const line of rest.split('\n')) addLine(proseOf(line), false);
}

/** A day's readings or results are small numbers in labelled rows. Those of a calendar follow one another. */
function addFigures(features: PageFeatures, text: string, inUrl: Set<string>): void {
  const figures = text.split('\n').flatMap((line) => {
    const [label, ...cells] = line.split('\t');
    return /\p{L}/u.test(label) ? cells.flatMap((cell) => FIGURE.exec(cell)?.[1] ?? []) : [];
  });
  const isInRun = (figure: string, i: number): boolean =>
    Number(figures[i + 1]) === Number(figure) + 1 || Number(figures[i - 1]) === Number(figure) - 1;
  const own = figures.filter(
    (figure, i) => !isInRun(figure, i) && !inUrl.has(figure.padStart(2, '0')) && !inUrl.has(figure),
  );
  if (own.length > 0) features.set(hashText(`n${own.join(' ')}`), false);
}

/**
 * Adds a page's links. A link's path and parameters count apart, so a new combination of known ones is nothing new.
 * Nor is a link from one date to the next, or to a date of a pattern for which `isEmpty` holds.
 */
export function addLinks(
  features: PageFeatures,
  { url, pattern }: { url: string; pattern: UrlPattern },
  links: Iterable<string>,
  isEmpty: (pattern: UrlPattern) => boolean,
): void {
  const ownPairs = new Set(pattern.variables.map(({ name, value }) => `${name}=${value}`));
  const tokens = tokensOf(pattern);
  const tokenNames = new Set(pattern.variables.flatMap(({ kind, name }) => (kind === 'token' ? name : [])));
  const root = pattern.template.slice(0, -'/**'.length);
  for (const link of links) {
    const isLocal = hostOf(link) === hostOf(url);
    const theirs = isLocal ? patternOf(link) : undefined;
    const isSibling = theirs?.template === pattern.template;
    if (pattern.dated && theirs?.dated && (isSibling || isEmpty(theirs))) continue;
    const pieces = pattern.combined && isLocal ? piecesOf(link, root) : undefined;
    // A session id or a commit stands at the same place in the page's links as in its own URL.
    const carried = theirs?.variables.filter(({ kind, name }) => kind === 'token' && tokenNames.has(name)) ?? [];
    const masks = [...tokens, ...carried.map(({ value }) => value)];
    const path = masks.reduce((text, token) => text.replace(token, '*'), withoutQuery(link));
    const leadsOut = !isSibling && !(path.startsWith(url) && !url.includes('?'));
    for (const piece of pieces ?? [path]) features.set(hashText(`l${piece}`), leadsOut);
    for (const [name, value] of parametersOf(link)) {
      if (kindOf(value) === 'address' || masks.includes(value) || (link !== url && ownPairs.has(`?${name}=${value}`)))
        continue;
      const isOwn = isSibling && pattern.variables.some((variable) => variable.name === `?${name}`);
      features.set(hashText(`p${pieces ? '' : path} ${name}=${value}`), !isOwn);
    }
  }
}

/** Adds the target of a redirect, less any way back that it carries. */
export function addRedirect(features: PageFeatures, to: string): void {
  const pairs = parametersOf(to).filter(([, value]) => kindOf(value) !== 'address');
  features.set(hashText(`r${withoutQuery(to)} ${pairs.join('&')}`), false);
}
