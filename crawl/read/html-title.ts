import type { PlacedBlock } from './html-region.js';
import { oneLine } from './text.js';

/** These are the texts of an HTML page that may be its title. */
export interface TitleChoices {
  /** This is the text of `<title>`. */
  element: string;
  /** These are the titles that the page declares for sharing, in Open Graph or JSON-LD. */
  declared: string[];
  siteName: string;
  heading: string;
  /** This is true if the heading is an `<h1>`. */
  isTopHeading: boolean;
}

const MAX_LENGTH = 500;
/** Only this many headings are compared with the title. */
const MAX_HEADINGS = 100;
const SEPARATOR = /\s[-–—|·•»«›>:/~]{1,2}\s|\s?[|｜│]\s?/;
/** Editors and frameworks leave these titles behind. */
const PLACEHOLDER =
  /^(?:(?:untitled|unbenannte?s?|sans titre|sin t[ií]tulo|senza titolo|new|neue)(?: (?:document|dokument|page|seite))?[ -]?\d*|no title|title|page title|insert title here|document|default|index(?:\.\w+)?|home(?: ?page)?|startseite|accueil|loading[.…]*|null|undefined|(?:react|vue|vite|next|my) app|无标题文档|無題ドキュメント|\{\{.*\}\})$/iu;
/** A shorter heading, such as "Installation", says too little without the rest of the title. */
const MIN_HEADLINE_WORDS = 4;

/** Reduces a text to its words, so that titles can be compared whatever their case and punctuation. */
function wordsOf(text: string): string[] {
  return (
    text
      .slice(0, MAX_LENGTH)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

function keyOf(text: string): string {
  return wordsOf(text).join('');
}

/** Returns the share of a heading's words that a title has, and the share of the title that they make. */
function overlap(heading: string[], title: string[]): number {
  const shared = heading.filter((word) => title.includes(word)).length;
  return shared === 0 || shared < heading.length / 2 ? 0 : shared / heading.length + Math.min(1, shared / title.length);
}

/** Tells whether two titles name the same thing. */
export function isSameTitle(a: string, b: string): boolean {
  return overlap(wordsOf(a), wordsOf(b)) >= 1.2;
}

/** Returns the index of the block that heads the page: the heading that is most like its titles, or else the first. */
export function mainHeadingOf(blocks: PlacedBlock[], titles: string[], siteName: string): number | undefined {
  const [wanted, site] = [titles.map(wordsOf), keyOf(siteName)];
  let best: { index: number; score: number } | undefined;
  for (let index = 0, seen = 0; index < blocks.length && seen < MAX_HEADINGS; index++) {
    const { block, linkShare } = blocks[index];
    if (block.kind !== 'heading') continue;
    const words = wordsOf(block.text);
    const isSite = words.join('') === site || isLogo(blocks[index]);
    const likeness = isSite ? -1 : Math.max(0, ...wanted.map((title) => overlap(words, title)));
    const score = likeness + (block.level === 1 ? 0.7 : 0) - 0.2 * linkShare - 0.002 * seen++;
    if (words.length > 0 && score > (best?.score ?? -Infinity)) best = { index, score };
  }
  return best?.index;
}

/** Tells whether a heading names the site, or a menu, and not the page. */
function isLogo({ region }: PlacedBlock): boolean {
  for (let at: typeof region | undefined = region, steps = 0; at && steps < 4; at = at.parent, steps++) {
    const { class: names = '', id = '', href = '' } = at.attributes;
    if (at.name === 'body') break;
    if (at.name === 'nav' || /^(?:https?:\/\/[^/]+)?\/$/.test(href)) return true;
    if (/(?:site|blog)[-_]?(?:title|name|brand)|\blogo\b/i.test(`${names} ${id}`)) return true;
  }
  return false;
}

function namesSite(text: string, siteName: string, host: string): boolean {
  const key = keyOf(text).replace(/^www/, '');
  const labels = host
    .replace(/^www\./, '')
    .split('.')
    .map(keyOf);
  return key === keyOf(siteName) || key === labels.join('') || (labels.length > 1 && key === labels.at(-2));
}

/** Removes the site's name from the end or the start of a title. */
function withoutSite(title: string, siteName: string, host: string): string {
  const parts = title.split(SEPARATOR);
  if (parts.length < 2) return title;
  const [first, last] = [parts[0], parts[parts.length - 1]];
  if (namesSite(last, siteName, host))
    return title.slice(0, title.length - last.length).replace(/\s?\S{1,2}\s$|\s?[|｜│]$/, '');
  return namesSite(first, siteName, host) ? title.slice(title.indexOf(parts[1], first.length)) : title;
}

/**
 * Chooses a page's title. `<title>` stands, unless it is a placeholder or only the site's name, or the page is an
 * article whose headline is known. A manual's titles keep the manual's name, which tells its pages from others'.
 */
export function chooseTitle(choices: TitleChoices, url: string, isDated: boolean): string {
  const { hostname, pathname, search } = new URL(url);
  const line = (text: string): string => oneLine(text.slice(0, 4 * MAX_LENGTH));
  const [element, heading, { siteName }] = [line(choices.element), line(choices.heading), choices];
  const isRoot = search === '' && /^\/(?:[a-z]{2}\/?)?(?:index\.\w+)?$/.test(pathname);
  const isUseless = (text: string): boolean =>
    text.split(SEPARATOR).every((part) => isPlaceholder(part) || (!isRoot && namesSite(part, siteName, hostname)));
  const declared = choices.declared
    .map((text) => withoutSite(line(text), siteName, hostname))
    .filter((text) => !isUseless(text));
  const own = isUseless(heading) ? '' : heading;

  const isEchoed = own !== '' && [element, ...declared].some((title) => keyOf(title).includes(keyOf(own)));
  const isDeclared = declared.some((title) => keyOf(title) === keyOf(own));
  if (isUseless(element)) return isEchoed ? own : (declared.at(0) ?? (own || element || heading));
  if (isRoot || (!isDated && declared.length === 0)) return element;
  const isLong = wordsOf(own).length >= MIN_HEADLINE_WORDS;
  const isWhole = isDeclared || isLong || element.split(SEPARATOR).some((part) => keyOf(part) === keyOf(own));
  if (isEchoed && isWhole && (isDated || isLong)) return own;
  if (!isDated) return element;
  const isLike = [element, ...declared].some((title) => isSameTitle(own, title));
  return choices.isTopHeading && isLong && isLike ? own : (declared.at(0) ?? withoutSite(element, siteName, hostname));
}

function isPlaceholder(text: string): boolean {
  return keyOf(text) === '' || PLACEHOLDER.test(text);
}
