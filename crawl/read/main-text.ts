import type { HintKind } from './html-hints.js';
import { type BlockRange, type Box, type BoxSum, outlineOf, summed } from './html-outline.js';
import type { PlacedBlock, Region } from './html-region.js';

// Sizes are in characters of an alphabet.
/** This much of every paragraph is not counted as prose, so that many short labels add up to nothing. */
const SHORT_LINE = 40;
/** Less prose than this is too little to tell where a page's content is. */
const MIN_PROSE = 100;
/** A label with more prose than this is something else. */
const MAX_LABEL = 250;
/** The content lies in a child that holds this share of the prose, or the lower share if it is named like content. */
const CHILD_SHARE = 0.8;
const NAMED_CHILD_SHARE = 0.5;
/** No more prose than this is given up for a child that is not named like content. */
const MAX_LOST_PROSE = 1500;
/** Text with more than this share in links is navigation, and not prose. */
const LINKED = 0.6;
/** A list of links that is this share of the content is what the page is for. */
const INDEX_SHARE = 0.25;
const MIN_TEASERS = 2;
const MAX_TEASER = 500;

/** These elements are parts of a text, and never the wrapper of a whole one. */
const PART = /^(?:p|ul|ol|dl|pre|blockquote)$/;
const FORUM_TYPE = /DiscussionForumPosting|QAPage|Question/;
const IDEOGRAPHS = /[\u3040-\u9fff\uac00-\ud7af]+/g;

/**
 * Tells a page's content from its furniture and comments. It drops what is named like furniture, unless that holds the
 * page's prose; narrows to the element that holds most of the remaining prose; and drops the navigation inside that.
 */
export class MainText {
  readonly #outline: Box[];
  readonly #sizes: number[];
  readonly #prose: number[];
  readonly #kept: Uint8Array;
  /** In a manual, lists of links, linked headings and captions are part of the text. */
  readonly #isManual: boolean;
  /** This tells for each element judged so far whether it is, or lies in, furniture or comments. */
  readonly #furniture = new Map<Region, boolean>();

  constructor(
    private readonly blocks: PlacedBlock[],
    title: string,
  ) {
    this.#outline = outlineOf(blocks);
    this.#sizes = blocks.map(({ block }) => sizeOf(block.text));
    this.#prose = blocks.map((placed, index) => proseOf(placed, this.#sizes[index]));
    this.#kept = new Uint8Array(blocks.length).fill(1);
    this.#isManual = blocks.some(({ hasCode }) => hasCode);
    if (blocks.length === 0) return;

    this.#dropNamed('furniture');
    const mayBeHeadline = this.#kept.slice();
    if (!this.#outline.some(({ region }) => FORUM_TYPE.test(region.attributes.itemtype ?? '')))
      this.#dropNamed('comments');
    this.#dropNamed('suspect');
    this.#dropNamed('label');
    if (!this.#isManual) this.#dropTeasers();
    const container = this.#container();
    const headline = this.#headline(container, title, mayBeHeadline);
    this.#dropAround(container, headline);
    if (!this.#isManual) this.#dropLinkLists(container);
    this.#dropOrphanHeadings();
    if (headline !== undefined) this.#kept[headline] = 1;
  }

  has(block: number): boolean {
    return this.#kept[block] === 1;
  }

  /** Tells whether some of the content lies in an element that the page marks as content. */
  isMarked(): boolean {
    const sizeIn = this.#sum(this.#sizes);
    return this.#outline.some((box) => isNamedContent(box) && sizeIn(box) > 0);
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

  /** Sums a value over the blocks that are still kept. */
  #sum(values: number[]): BoxSum {
    return summed(values.map((value, index) => value * this.#kept[index]));
  }

  #drop({ first, end }: BlockRange): void {
    this.#kept.fill(0, first, end);
  }

  #dropNamed(kind: HintKind): void {
    const named = this.#outline.filter((box) => box.hint?.kind === kind && !box.holdsMain);
    if (named.length === 0) return;
    const proseIn = this.#sum(this.#prose);
    const total = proseIn(this.#outline[0]);
    const hasMain = this.#hasMainOutside(named);
    const candidates = named.filter((box) => !isWrapper(box, kind, proseIn(box), total - proseIn(box), hasMain));

    // Page builders call every paragraph a widget, and forums call every post a comment.
    const proseByWord = new Map<string | undefined, { prose: number; end: number }>();
    for (const box of candidates) {
      const { prose = 0, end = 0 } = proseByWord.get(box.hint?.word) ?? {};
      if (box.first >= end) proseByWord.set(box.hint?.word, { prose: prose + proseIn(box), end: box.end });
    }
    for (const box of candidates) {
      const prose = proseByWord.get(box.hint?.word)?.prose ?? 0;
      const isContent =
        kind !== 'furniture' &&
        !hasMain &&
        prose > total / 2 &&
        total - prose < (kind === 'comments' ? 1 : 5) * MIN_PROSE;
      if (isContent || (this.#isManual && box.hint?.word.endsWith('caption'))) continue;
      this.#drop(box);
      if (kind !== 'label' || box.hint?.word === 'header') this.#furniture.set(box.region, true);
    }
  }

  /** Tells whether the page has a main element with text, and all of these boxes lie outside it. */
  #hasMainOutside(boxes: Box[]): boolean {
    const main = this.#outline.find((box) => box.hint?.kind === 'main');
    return main !== undefined && boxes.every(({ first, end }) => end <= main.first || first >= main.end);
  }

  /** A teaser is a short box that leads to another page by a linked heading. An index page has little else. */
  #dropTeasers(): void {
    const proseIn = this.#sum(this.#prose);
    const linkedHeadingsIn = summed(
      this.blocks.map(({ block, linkShare }) => Number(block.kind === 'heading' && linkShare > LINKED)),
    );
    const teasers = this.#outline.flatMap(({ children }) => {
      const found = children.filter(
        (box) => linkedHeadingsIn(box) === 1 && proseIn(box) <= MAX_TEASER && box.end - box.first > 1,
      );
      return found.length >= MIN_TEASERS && found.length >= children.length / 2 ? found : [];
    });
    const prose = teasers.reduce((sum, box) => sum + proseIn(box), 0);
    if (proseIn(this.#outline[0]) - prose < Math.max(prose, 5 * MIN_PROSE)) return;
    for (const box of teasers) {
      this.#drop(box);
      this.#furniture.set(box.region, true);
    }
  }

  /** Descends from the root for as long as one child holds nearly all that is worth keeping. */
  #container(): Box {
    const proseIn = this.#sum(this.#prose);
    const sizeIn = this.#sum(this.#sizes);
    const mains = this.#outline.filter(
      (box) => box.hint?.kind === 'main' && box.hint.word === 'main' && sizeIn(box) > 0,
    );
    let [box] = this.#outline;
    if (mains.length === 1 && proseIn(box) - proseIn(mains[0]) <= proseIn(mains[0]) + 5 * MIN_PROSE) [box] = mains;
    while (box.children.length > 0) {
      const child = box.children.reduce((best, other) => (proseIn(other) > proseIn(best) ? other : best));
      const [inside, lost] = [proseIn(child), proseIn(box) - proseIn(child)];
      const isNamed = isNamedContent(child) || child.holdsMain;
      const share = isNamed ? NAMED_CHILD_SHARE : CHILD_SHARE;
      if (inside < MIN_PROSE || inside < share * proseIn(box) || (!isNamed && lost > MAX_LOST_PROSE)) break;
      if (PART.test(child.region.name) || child.end - child.first < 2) break;
      // The introduction of an index or a table is not the whole page.
      if (!isNamed && sizeIn(child) < sizeIn(box) / 2 && inside < 10 * MIN_PROSE) break;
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
    if (isAlike(sibling, child) || sibling.hint?.kind === 'contents') return true;
    if (prose === 0 || isNamedContent(child)) return false;
    const startsWithHeading = ({ first }: Box): boolean => this.blocks[first].block.kind === 'heading';
    if (PART.test(sibling.region.name) || (startsWithHeading(child) && startsWithHeading(sibling))) return true;
    return (
      this.#isManual &&
      (sibling.first < child.first || this.blocks.slice(sibling.first, sibling.end).some(({ hasCode }) => hasCode))
    );
  }

  /** Finds the last heading before the container's prose that is an `<h1>` or is part of the page's title. */
  #headline(container: Box, title: string, mayBeHeadline: Uint8Array): number | undefined {
    let headline: number | undefined;
    let best = 0;
    for (let index = 0; index < container.end; index++) {
      if (index >= container.first && this.has(index) && (best > 1 || this.#prose[index] > MIN_PROSE)) break;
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
    this.#drop({ first: 0, end: Math.min(headline, first) });
    for (let index = headline; index < first; index++) {
      if (this.#sizes[index] * (1 - this.blocks[index].linkShare) < 1.5 * SHORT_LINE && !this.#isManual)
        this.#kept[index] = 0;
    }
    this.#drop({ first: end, end: this.blocks.length });
  }

  #dropLinkLists(container: Box): void {
    const sizeIn = this.#sum(this.#sizes);
    const linksIn = this.#sum(
      this.blocks.map(({ block, linkShare }, index) =>
        isReference(block) || /^https?:|^www\./.test(block.text) ? 0 : linkShare * this.#sizes[index],
      ),
    );
    const size = sizeIn(container);
    if (linksIn(container) >= size / 2 || this.#sum(this.#prose)(container) < 3 * MIN_PROSE) return;
    let judged = container.first;
    for (const box of this.#outline) {
      if (box.first < judged || box.end > container.end) continue;
      if (box.end - box.first < 2 && this.blocks[box.first].block.kind !== 'paragraph') continue;
      const isIndex = box.hint?.kind === 'contents' || box.region.name === 'dd';
      if (!isIndex && linksIn(box) <= LINKED * sizeIn(box)) continue;
      judged = box.end;
      if (!isIndex && sizeIn(box) < INDEX_SHARE * size) this.#drop(box);
    }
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
      else if (hasDropped && !hasKept && nextLevel <= level && level > 1) this.#kept[index] = 0;
      else [hasKept, hasDropped, nextLevel] = [false, false, level];
    }
  }
}

/** An ideograph or a syllable says about as much as three letters. */
function sizeOf(text: string): number {
  return 3 * text.length - 2 * text.replace(IDEOGRAPHS, '').length;
}

/** Terms, rows and code are short and full of links in a reference manual, and are its content all the same. */
function isReference({ kind }: PlacedBlock['block']): boolean {
  return kind === 'code' || kind === 'row' || kind === 'term';
}

function proseOf({ block, linkShare }: PlacedBlock, size: number): number {
  if (block.kind === 'heading' || linkShare > LINKED) return 0;
  return Math.max(0, size * (1 - linkShare) - (isReference(block) ? 0 : SHORT_LINE));
}

function isNamedContent({ hint }: Box): boolean {
  return hint?.kind === 'main' || hint?.kind === 'article';
}

/** Tells whether a box that is named like furniture holds so much of the page's prose that the name must be wrong. */
function isWrapper({ holdsArticle }: Box, kind: HintKind, inside: number, outside: number, hasMain: boolean): boolean {
  if (kind === 'label') return inside > MAX_LABEL;
  if (inside > 10 * (MIN_PROSE + outside) && kind !== 'comments') return true;
  if (hasMain || kind === 'comments') return false;
  if (kind === 'furniture') return holdsArticle && inside > outside;
  return inside > MIN_PROSE && inside > (holdsArticle ? outside / 2 : outside);
}

/** The sections of a manual and the posts of a thread are siblings of one name and class. */
function isAlike({ region: a }: Box, { region: b }: Box): boolean {
  const [first, second] = [a, b].map(({ attributes }) => attributes.class?.trim().split(/\s/, 1)[0] ?? '');
  return a.name === b.name && first === second && (first !== '' || a.name !== 'div');
}
