import type { Block } from './blocks.js';
import type { Region } from './html-region.js';

/**
 * A hint is what an element's name, role and class say about its text.
 * - `main`: the page declares that its content lies here.
 * - `article`: it is named like a piece of content, as a teaser may be too.
 * - `contents`: it is a table of contents or an index, whose links are its text.
 * - `furniture`: it is navigation, a footer, a dialog or the like.
 * - `suspect`: it is named like furniture, but themes give such names to the wrappers of content too.
 * - `label`: it is furniture if it is short, as a byline or a caption is.
 * - `comments`: visitors wrote it.
 */
export type HintKind = 'main' | 'article' | 'contents' | 'furniture' | 'suspect' | 'label' | 'comments';

export interface Hint {
  kind: HintKind;
  /** This is the word that gave the hint. */
  word: string;
  /** The word is the element's whole name, or a whole class or id, so it leaves little doubt. */
  isPlain?: boolean;
}

const either = (words: string): string => words.trim().split(/\s+/).join('|');
const exactly = (words: string): RegExp => new RegExp(`^(?:${either(words)})$`);
/** Matches the first words where hyphens part them from the rest of a name, and the second anywhere in it. */
const within = (words: string, stems?: string): RegExp =>
  new RegExp(`(?<![a-z])(?:${either(words)})(?![a-z])${stems === undefined ? '' : `|${either(stems)}`}`);

/** Of the rules that an element's names match, the first holds. */
const NAME_RULES: [HintKind, RegExp][] = [
  [
    'comments',
    within('comments? commentlist commentaires? comentarios? kommentare? respond disqus pingbacks? trackbacks?'),
  ],
  [
    'furniture',
    within(
      'navbar navheader navfooter navbox consent gdpr skip-link skip-to pagination noscript privacy-(?:notice|banner|bar)',
      `breadcrumb onetrust cookies?-?(?:ban|bar|bot|box|not|cons|law|pop|mess|msg|modal|dialog|warn|info|alert|hin|overlay|disclaim|accept)
       (?:js|javascript)-(?:warning|notice|required|disabled)`,
    ),
  ],
  [
    'article',
    exactly('(?:article|entry|post|story|blog|news|main|page)-?(?:body|content|text) hentry article post entry story'),
  ],
  [
    'suspect',
    within(
      `nav navigation pager menu submenu topbar toolbar masthead banner aside rail widgets? share shares sharing socials?
       related recommended recommendations? popular trending promo ads? advert advertisement advertising sponsor sponsored
       subscribe subscription signup login paywall cta donate modal popup overlay author bio contact disclaimer disclosure`,
      'cookie sidebar newsletter sharedaddy shariff relatedposts footer carousel',
    ),
  ],
  ['contents', within('toc toctree contents index indextable')],
  [
    'label',
    within(
      `meta metadata postmeta postmetadata byline date timestamp tags tagcloud categories caption credits? copyright
       rating feedback search prev previous next more-link read-more readmore noprint nocontent buttons site-header ^header$ skip`,
    ),
  ],
];
/** Such a class tells what an element has or is about, and not what it is. */
const DESCRIBES =
  /^(?:tag|category|format|type|status|author-\d|lang|language|highlight|hljs)-|(?<![a-z])(?:has|no|with|without|is|not)-(?!js-)|[:[]|-(?:enabled|disabled)$/;
const FURNITURE_ELEMENTS = new Set(['nav', 'footer', 'noscript', 'dialog', 'select', 'button', 'search']);
const FURNITURE_ROLE = exactly(
  'navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar button tooltip',
);
/** Manuals put their notes in `<aside>`. */
const NOTE = /note|admonition|callout|topic|tip|warning|caution|danger|important/;
const SECTIONING = exactly('article main section');
/** Authors write the id of a table or a question in capitals, or with three words or more. */
const TITLE_ID = /^[A-Z\d-]+$|^[a-z]+-[a-z]+-[a-z]/;
const MAX_NAMES = 500;

/** Reads the hints of one page, whose elements repeat a few class names many times. */
export class HintReader {
  readonly #rules = new Map<string, { rank: number; hint: Hint } | undefined>();
  readonly #hints = new Map<string, Hint | undefined>();

  /** `first` is the first block in the region. */
  hintOf(region: Region, first: Block): Hint | undefined {
    const { name, attributes } = region;
    const startsWithHeading = first.kind === 'heading';
    const { role = '', itemprop = '', id = '', class: names = '', 'aria-label': label } = attributes;
    if (name === 'body' || name === 'html') return undefined;
    if (name === 'main' || role === 'main') return { kind: 'main', word: 'main' };
    if (itemprop.includes('articleBody')) return { kind: 'main', word: 'articleBody' };
    if (isPartOfText(region, first)) return undefined;
    if (FURNITURE_ELEMENTS.has(name) || (role !== '' && FURNITURE_ROLE.test(role)))
      return { kind: 'furniture', word: name };
    if (label !== undefined && /cookie (?:consent|banner|notice)/i.test(label))
      return { kind: 'furniture', word: 'consent' };
    if (itemprop === 'comment') return { kind: 'comments', word: itemprop };
    if (names.includes('admonition') || (name === 'aside' && NOTE.test(`${role} ${names}`))) return undefined;
    const hint = this.#ofNames(isNamedAfterTitle(region, startsWithHeading) ? names : `${names} ${id}`);
    if (hint?.word === 'header' && isInSection(region)) return undefined;
    if (hint !== undefined && hint.kind !== 'article' && hint.kind !== 'contents') return hint;
    if (name === 'aside' || name === 'form') return { kind: 'suspect', word: name, isPlain: true };
    if (name === 'figcaption' || name === 'label' || name === 'address') return { kind: 'label', word: name };
    if (name === 'header' && !isInSection(region)) return { kind: 'label', word: name };
    return name === 'article' ? { kind: 'article', word: name } : hint;
  }

  #ofNames(names: string): Hint | undefined {
    if (names === '') return undefined;
    if (this.#hints.has(names)) return this.#hints.get(names);
    let best: { rank: number; hint: Hint } | undefined;
    for (const name of names.slice(0, MAX_NAMES).split(/\s+/)) {
      if (!this.#rules.has(name)) this.#rules.set(name, ruleOf(name));
      const rule = this.#rules.get(name);
      if (rule !== undefined && (best === undefined || rule.rank < best.rank)) best = rule;
    }
    this.#hints.set(names, best?.hint);
    return best?.hint;
  }
}

function ruleOf(name: string): { rank: number; hint: Hint } | undefined {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[_-]+/g, '-').toLowerCase();
  if (DESCRIBES.test(words)) return undefined;
  for (const [rank, [kind, pattern]] of NAME_RULES.entries()) {
    const word = pattern.exec(words)?.[0];
    if (word !== undefined) return { rank, hint: { kind, word, isPlain: word === words } };
  }
  return undefined;
}

/** Elements that are furniture elsewhere also hold a folding question, a quotation's source or a comment in code. */
function isPartOfText({ name, attributes, parent }: Region, first: Block): boolean {
  if (first.kind === 'code') return name === 'span';
  if (name === 'footer') return parent?.name === 'blockquote';
  if (name !== 'button' && attributes.role !== 'button') return false;
  return (
    first.kind === 'heading' ||
    first.kind === 'term' ||
    (attributes['aria-expanded'] !== undefined && /[?？؟]$/.test(first.text))
  );
}

/** Generators make the id of a section or a term from its title, which may be about cookies or menus. */
function isNamedAfterTitle(
  { name, attributes: { id = '', class: names = '' } }: Region,
  startsWithHeading: boolean,
): boolean {
  if (id === '' || /^(?:h\d|d[tl]|a|span|code)$/.test(name)) return true;
  if (TITLE_ID.test(id) && names !== '' && !/cookie|consent/i.test(id)) return true;
  if (!startsWithHeading) return false;
  return /(?:^|\s)(?:ref)?sect(?:ion|\d)(?:\s|$)/.test(names) || (name === 'section' && names === '');
}

function isInSection({ parent }: Region): boolean {
  for (let region = parent; region !== undefined; region = region.parent) if (SECTIONING.test(region.name)) return true;
  return false;
}
