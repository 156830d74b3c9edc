import { BlockSelection, isNamedContent, isReference, LINKED, MIN_PROSE, SHORT_LINE } from './block-selection.js';
import type { HintKind } from './html-hints.js';
import { consentNotices } from './html-notices.js';
import { type Box, summed } from './html-outline.js';
import type { PlacedBlock, Region } from './html-region.js';
import { isMargin, namedFurniture } from './named-furniture.js';
import { isPlaceholder } from './script-shell.js';
import { STREAMED } from './visibility.js';

/** The content lies in a child that holds this share of the prose, or the lower share if it is named like content. */
const CHILD_SHARE = 0.8;
const NAMED_CHILD_SHARE = 0.5;
/** No more prose than this is given up for a child that is not named like content. */
const MAX_LOST_PROSE = 1500;
/** A list of links that is this share of the content is what the page is for. */
const INDEX_SHARE = 0.25;
const MIN_TEASERS = 2;
const MAX_TEASER = 500;

/** These elements are parts of a text, and never the wrapper of a whole one. */
const PART = /^(?:p|ul|ol|dl|pre|blockquote)$/;
const FORUM_TYPE = /DiscussionForumPosting|QAPage|Question/;
/** A forum names itself at one end of its pages' titles. */
const FORUM_TITLE = /^[^|]{0,40}\bforums? [-–—|•·] | [-–—|•·] [^|]{0,40}(?:forums?|foro|форум|论坛)$/i;
const FORUM_NAME = /(?<![a-z])(?:forums?|viewtopic|discussions?)(?![a-z])/i;

/**
 * Tells a page's content from its furniture and comments. It drops what is named like furniture, unless that holds the
 * page's prose; narrows to the element that holds most of the remaining prose; and drops the navigation inside that.
 *
 * No rule names a site, and only those on notices and placeholders depend on the language. Comments are content on a
 * page that has little else, or that calls itself a discussion in schema.org data, in its title or in the class of
 * `<body>` or `<main>`.
 *
 * Readability and Defuddle need a tree of the whole page, lose more of the text and cost several times as much, which
 * is why neither is used. docs/reading.md has the figures.
 */
export class MainText {
  readonly #page: BlockSelection;
  /** This tells for each element judged so far whether it is, or lies in, furniture or comments. */
  readonly #furniture = new Map<Region, boolean>();
  readonly #headlineAt?: number;

  constructor(
    private readonly blocks: PlacedBlock[],
    title: string,
    isForum: boolean,
  ) {
    this.#page = new BlockSelection(blocks);
    if (blocks.length === 0) return;

    // What React streams takes the place of the placeholders.
    if (this.#page.outline.some(isStreamed)) {
      for (const [index, placed] of blocks.entries()) if (isPlaceholder(placed)) this.#page.kept[index] = 0;
    }
    this.#dropNamed('furniture');
    for (const box of consentNotices(blocks, this.#page.outline)) this.#page.drop(box);
    const mayBeHeadline = this.#page.kept.slice();
    isForum ||= FORUM_TITLE.test(title.slice(0, MAX_TEASER)) || this.#page.outline.some(isMarkedAsForum);
    if (!isForum) this.#dropNamed('comments');
    this.#dropNamed('suspect');
    this.#dropNamed('label');
    if (!this.#page.isManual) this.#dropTeasers();
    const container = this.#container();
    const headline = this.#headline(container, title, mayBeHeadline);
    this.#dropAround(container, headline);
    if (!this.#page.isManual) this.#dropLinkLists(container);
    this.#dropOrphanHeadings();
    if (headline !== undefined) this.#page.kept[headline] = 1;
    this.#headlineAt = headline;
  }

  /** Takes back what follows the headline, for a page that has nothing else under it. Only the margins stay out. */
  widen(): void {
    const headline = this.#headlineAt;
    if (headline === undefined) return;
    const main = this.#page.outline.find(
      (box) => box.hint?.kind === 'main' && box.first <= headline && headline < box.end,
    );
    this.#page.kept.fill(1, headline, main?.end);
    let judged = headline + 1;
    for (const box of this.#page.outline) {
      const { hint, first, end } = box;
      if (hint === undefined || first < judged) continue;
      const isIndex = main !== undefined && hint.word === 'nav';
      if (isIndex || (hint.kind !== 'furniture' && !isMargin(box) && hint.word !== 'footer')) continue;
      this.#page.drop(box);
      judged = end;
    }
  }

  has(block: number): boolean {
    return this.#page.has(block);
  }

  /** Tells whether some of the content lies in an element that the page marks as content. */
  isMarked(): boolean {
    const sizeIn = this.#page.sum(this.#page.sizes);
    return this.#page.outline.some((box) => isNamedContent(box) && sizeIn(box) > 0);
  }

  /** Judges any element, even one without text. Logos, avatars and the pictures of teasers lie in furniture. */
  isFurniture(region: Region): boolean {
    let verdict = this.#furniture.get(region);
    if (verdict === undefined) {
      verdict = region.parent !== undefined && this.isFurniture(region.parent);
      this.#furniture.set(region, verdict);
    }
    return verdict;
  }

  #dropNamed(kind: HintKind): void {
    for (const box of namedFurniture(this.#page, kind)) {
      this.#page.drop(box);
      if (kind !== 'label' || box.hint?.word === 'header') this.#furniture.set(box.region, true);
    }
  }

  /** A teaser is a short box that leads to another page by a linked heading. An index page has little else. */
  #dropTeasers(): void {
    const proseIn = this.#page.sum(this.#page.prose);
    const linkedHeadingsIn = summed(
      this.blocks.map(({ block, linkShare }) => Number(block.kind === 'heading' && linkShare > LINKED)),
    );
    const teasers = this.#page.outline.flatMap(({ children }) => {
      const found = children.filter(
        (box) => linkedHeadingsIn(box) === 1 && proseIn(box) <= MAX_TEASER && box.end - box.first > 1,
      );
      return found.length >= MIN_TEASERS && found.length >= children.length / 2 ? found : [];
    });
    const prose = teasers.reduce((sum, box) => sum + proseIn(box), 0);
    if (proseIn(this.#page.outline[0]) - prose < Math.max(prose, 5 * MIN_PROSE)) return;
    for (const box of teasers) {
      this.#page.drop(box);
      this.#furniture.set(box.region, true);
    }
  }

  /** Descends from the root for as long as one child holds nearly all that is worth keeping. */
  #container(): Box {
    const proseIn = this.#page.sum(this.#page.prose);
    const sizeIn = this.#page.sum(this.#page.sizes);
    const mains = this.#page.outline.filter(
      (box) => box.hint?.kind === 'main' && box.hint.word === 'main' && sizeIn(box) > 0,
    );
    const h1 = this.#page.firstH1();
    let [box] = this.#page.outline;
    const isStreamedApart = this.#page.outline.some((other) => isStreamed(other) && sizeIn(other) > 0);
    if (mains.length === 1 && !isStreamedApart && proseIn(box) - proseIn(mains[0]) <= proseIn(mains[0]) + 5 * MIN_PROSE)
      [box] = mains;
    while (box.children.length > 0) {
      const child = box.children.reduce((best, other) => (proseIn(other) > proseIn(best) ? other : best));
      const [inside, lost] = [proseIn(child), proseIn(box) - proseIn(child)];
      const isNamed = isNamedContent(child) || child.holdsMain;
      const share = isNamed ? NAMED_CHILD_SHARE : CHILD_SHARE;
      if (inside < MIN_PROSE || inside < share * proseIn(box) || (!isNamed && lost > MAX_LOST_PROSE)) break;
      if (PART.test(child.region.name) || child.end - child.first < 2) break;
      // The introduction of an index or a table is not the whole page.
      if (!isNamed && sizeIn(child) < sizeIn(box) / 2 && inside < 10 * MIN_PROSE) break;
      // Under one headline, a short page's longest part is seldom the whole of it.
      const holdsHeadline = box.first <= h1 && h1 < box.end;
      if (!isNamed && holdsHeadline && inside < 5 * MIN_PROSE && sizeIn(box) < 10 * MIN_PROSE) break;
      if (
        box.children.some(
          (other) => other !== child && sizeIn(other) > 0 && this.#belongsWith(child, other, proseIn(other)),
        )
      )
        break;
      const inChildren = box.children.reduce((sum, other) => sum + proseIn(other), 0);
      if (!isNamed && proseIn(box) - inChildren > 1) break;
      box = child;
    }
    return box;
  }

  /** Tells whether a sibling of the box with most of the prose is part of the same text. */
  #belongsWith(child: Box, sibling: Box, prose: number): boolean {
    if (isAlike(sibling, child) || isStreamed(sibling) || sibling.hint?.kind === 'contents') return true;
    if (prose === 0 || isNamedContent(child)) return false;
    const startsWithHeading = ({ first }: Box): boolean => this.blocks[first].block.kind === 'heading';
    if (PART.test(sibling.region.name) || (startsWithHeading(child) && startsWithHeading(sibling))) return true;
    return (
      this.#page.isManual &&
      (sibling.first < child.first || this.blocks.slice(sibling.first, sibling.end).some(({ hasCode }) => hasCode))
    );
  }

  /** Finds the last heading before the container's prose that is an `<h1>` or is part of the page's title. */
  #headline(container: Box, title: string, mayBeHeadline: Uint8Array): number | undefined {
    let headline: number | undefined;
    let best = 0;
    for (let index = 0; index < container.end; index++) {
      if (index >= container.first && this.has(index) && (best > 1 || this.#page.prose[index] > MIN_PROSE)) break;
      const { block, linkShare } = this.blocks[index];
      if (block.kind !== 'heading' || !mayBeHeadline[index] || (linkShare > LINKED && !this.has(index))) continue;
      const isInTitle = block.text.length > SHORT_LINE / 4 && title.slice(0, MAX_TEASER).includes(block.text);
      const rank = Number(block.level === 1) + Number(isInTitle);
      if (rank > 0 && rank >= best) [headline, best] = [index, rank];
    }
    return headline;
  }

  /** Of what lies outside the container, only the prose between the headline and the container stays: the lead. */
  #dropAround({ first, end }: Box, headline = first): void {
    this.#page.drop({ first: 0, end: Math.min(headline, first) });
    for (let index = headline; index < first; index++) {
      if (this.#page.sizes[index] * (1 - this.blocks[index].linkShare) < 1.5 * SHORT_LINE && !this.#page.isManual)
        this.#page.kept[index] = 0;
    }
    this.#page.drop({ first: end, end: this.blocks.length });
  }

  #dropLinkLists(container: Box): void {
    const sizeIn = this.#page.sum(this.#page.sizes);
    const linksIn = this.#page.sum(
      this.blocks.map(({ block, linkShare }, index) =>
        isReference(block) || /^https?:|^www\./.test(block.text) ? 0 : linkShare * this.#page.sizes[index],
      ),
    );
    const size = sizeIn(container);
    if (linksIn(container) >= size / 2 || this.#page.sum(this.#page.prose)(container) < 3 * MIN_PROSE) return;
    const lists: Box[] = [];
    let judged = container.first;
    for (const box of this.#page.outline) {
      if (box.first < judged || box.end > container.end) continue;
      if (box.end - box.first < 2 && this.blocks[box.first].block.kind !== 'paragraph') continue;
      const isIndex = box.hint?.kind === 'contents' || box.region.name === 'dd';
      if (!isIndex && linksIn(box) <= LINKED * sizeIn(box)) continue;
      judged = box.end;
      if (!isIndex && sizeIn(box) < INDEX_SHARE * size) lists.push(box);
    }
    // An index may spread its links over many short lists.
    if (lists.reduce((sum, box) => sum + sizeIn(box), 0) >= INDEX_SHARE * size) return;
    for (const box of lists) this.#page.drop(box);
  }

  /** A heading goes if all that stood under it went. */
  #dropOrphanHeadings(): void {
    let hasKept = false;
    let hasDropped = false;
    let nextLevel = 0;
    for (let index = this.blocks.length - 1; index >= 0; index--) {
      const { kind, level = 0 } = this.blocks[index].block;
      if (!this.has(index)) hasDropped = true;
      else if (kind !== 'heading') hasKept = true;
      else if (hasDropped && !hasKept && nextLevel <= level && level > 1) this.#page.kept[index] = 0;
      else [hasKept, hasDropped, nextLevel] = [false, false, level];
    }
  }
}

function isStreamed({ region: { attributes } }: Box): boolean {
  return attributes.id !== undefined && STREAMED.test(attributes.id);
}

function isMarkedAsForum({ region: { name, attributes } }: Box): boolean {
  if (attributes.itemtype !== undefined && FORUM_TYPE.test(attributes.itemtype)) return true;
  return (name === 'body' || name === 'main') && FORUM_NAME.test(`${attributes.id} ${attributes.class}`);
}

/** The sections of a manual and the posts of a thread are siblings of one name and class. */
function isAlike({ region: a }: Box, { region: b }: Box): boolean {
  const [first, second] = [a, b].map(({ attributes }) => attributes.class?.trim().split(/\s/, 1)[0] ?? '');
  return a.name === b.name && first === second && (first !== '' || a.name !== 'div');
}
