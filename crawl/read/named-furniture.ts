import { type BlockSelection, isNamedContent, LINKED, MIN_PROSE } from './block-selection.js';
import type { Block } from './blocks.js';
import type { HintKind } from './html-hints.js';
import type { Box } from './html-outline.js';

/** A label with more prose than this is something else. */
const MAX_LABEL = 250;
/** A box that is this share of the text under the heading may be the page's subject. */
const SUBJECT_SHARE = 0.25;
const MARGIN = /^(?:aside|sidebar|footer)$/;
const CONSENT = /^(?:cookie.|consent|onetrust)/;
/** A box of one of these names may be what a page is about: if its heading says so, or whatever that says. */
const SUBJECT_IF_TITLED = /^(?:menu|author|bio|cookie|disclaimer|disclosure|newsletter|donate|copyright|credits)$/;
const EVERYDAY = /^(?:social|shares?|sharing|rail|popular|navigation|advertising|subscription|login|disclosure|modal)$/;
const SUBJECT = /^(?:contact|address)$/;

/** Returns the boxes that have a hint of this kind, and of which the rest of the page bears it out. */
export function namedFurniture(page: BlockSelection, kind: HintKind): Box[] {
  const named = page.outline.filter((box) => box.hint?.kind === kind && !box.holdsMain);
  if (named.length === 0) return [];
  const proseIn = page.sum(page.prose);
  const total = proseIn(page.outline[0]);
  const hasMain = hasMainOutside(page, named);
  const subjects = subjectsOf(page);
  const isBesideContent = besideContentTest(page);
  const isMisnamed = misnamedTest(page, named);
  const candidates = named.filter(
    (box) =>
      !subjects.has(box) &&
      !isMisnamed(box) &&
      (isBesideContent(box) || !isWrapper(box, kind, proseIn(box), total - proseIn(box), hasMain)),
  );

  // Page builders call every paragraph a widget, and forums call every post a comment.
  const proseByWord = new Map<string | undefined, { prose: number; end: number }>();
  for (const box of candidates) {
    const { prose = 0, end = 0 } = proseByWord.get(box.hint?.word) ?? {};
    if (box.first >= end) proseByWord.set(box.hint?.word, { prose: prose + proseIn(box), end: box.end });
  }
  return candidates.filter((box) => {
    const word = box.hint?.word ?? '';
    if (page.isManual && (word.endsWith('caption') || isInsert(page, box, proseIn(box)))) return false;
    if (kind === 'furniture' || hasMain || isMargin(box) || word === 'cookie') return true;
    const prose = proseByWord.get(word)?.prose ?? 0;
    return prose <= total / 2 || total - prose >= (kind === 'comments' ? 1 : 5) * MIN_PROSE;
  });
}

/** Tells whether a box is called a sidebar or a footer and nothing more. */
export function isMargin({ hint }: Box): boolean {
  return hint?.isPlain === true && MARGIN.test(hint.word);
}

/** A manual's "sidebar" may be a boxed passage of prose in the middle of a section. */
function isInsert({ blocks }: BlockSelection, { hint, parent, first, end }: Box, prose: number): boolean {
  if (hint?.word !== 'sidebar' || parent === undefined || prose < MIN_PROSE) return false;
  const isInSection = parent.first < first && end < parent.end && !/^(?:body|html|)$/.test(parent.region.name);
  return isInSection && blocks.slice(first, end).every(({ linkShare }) => linkShare <= LINKED);
}

/** Tells whether the page has a main element with text, and all of these boxes lie outside it. */
function hasMainOutside({ outline }: BlockSelection, boxes: Box[]): boolean {
  const main = outline.find((box) => box.hint?.kind === 'main');
  return main !== undefined && boxes.every(({ first, end }) => end <= main.first || first >= main.end);
}

/** Finds the boxes that the page is about, such as a restaurant's menu, and those inside them. */
function subjectsOf(page: BlockSelection): Set<Box> {
  const subjects = new Set<Box>();
  const { blocks, sizes } = page;
  const h1 = page.firstH1();
  if (h1 < 0) return subjects;
  const heading = blocks[h1].block.text.slice(0, MAX_LABEL).toLowerCase();
  const unlinkedIn = page.sum(sizes.map((size, index) => size * (1 - blocks[index].linkShare)));
  const least = SUBJECT_SHARE * unlinkedIn({ first: h1 + 1, end: blocks.length });
  let subjectEnd = 0;
  for (const box of page.outline) {
    if (box.hint === undefined || box.end <= h1) continue;
    const { word } = box.hint;
    if (!SUBJECT.test(word) && !(SUBJECT_IF_TITLED.test(word) && heading.includes(word))) continue;
    if (box.end > subjectEnd && unlinkedIn(box) <= least) continue;
    subjects.add(box);
    subjectEnd = Math.max(subjectEnd, box.end);
  }
  return subjects;
}

/** Returns a test for a box whose name has another sense here, as its place and its text show. */
function misnamedTest(page: BlockSelection, named: Box[]): (box: Box) => boolean {
  const { blocks } = page;
  const h1 = page.firstH1();
  if (h1 < 0) return () => false;
  const proseIn = page.sum(page.prose);
  const linksIn = page.sum(blocks.map(({ linkShare }) => linkShare));
  const inContent = new Set<Box | undefined>();
  const inComments = new Set<Box | undefined>();
  for (const box of page.outline) {
    if (inContent.has(box.parent) || (isNamedContent(box) && box.first <= h1 && h1 < box.end)) inContent.add(box);
    if (inComments.has(box.parent) || box.hint?.kind === 'comments') inComments.add(box);
  }
  // A reference manual puts the comment from the source under each member's name or signature.
  const describesMember = ({ hint, parent, first }: Box): boolean =>
    hint?.word === 'comment' &&
    !inComments.has(parent) &&
    /^(?:heading|code|term)$/.test(blocks[first - 1]?.block.kind);
  const hasMembers = page.isManual && new Set(named.filter(describesMember).map(({ parent }) => parent)).size > 1;
  const isAboutCookies = /cookie/i.test(blocks[h1].block.text);
  return (box) => {
    const { hint, first, end } = box;
    const holdsHeadline = first <= h1 && h1 < end;
    if (hint?.kind === 'comments') {
      // Newspapers call an opinion piece a comment.
      return (holdsHeadline && 2 * proseIn(box) > proseIn(page.outline[0])) || (hasMembers && describesMember(box));
    }
    if (hint?.kind !== 'suspect') return false;
    if (hint.word === 'banner') return holdsHeadline && proseIn(box) > 0;
    if (!inContent.has(box) || first <= h1) return false;
    if (hint.word === 'menu') return linksIn(box) === 0 && end - first > 1;
    if (hint.word === 'cookie') return isAboutCookies && !hint.isPlain;
    if (hint.word === 'bio') return first === h1 + 1 && proseIn(box) >= MIN_PROSE;
    return isNamedAfterHeading(box, blocks[first].block) && proseIn(box) >= MIN_PROSE;
  };
}

/** A section on social care or share prices has an id that is made from its heading. */
function isNamedAfterHeading({ hint, region: { attributes } }: Box, { kind, text }: Block): boolean {
  if (kind !== 'heading' || hint === undefined || hint.isPlain || !EVERYDAY.test(hint.word)) return false;
  return attributes.id?.toLowerCase().replace(/[-_]/g, ' ') === text.toLowerCase();
}

/** Returns a test for a box that is plainly furniture and stands beside the content, however short that is. */
function besideContentTest(page: BlockSelection): (box: Box) => boolean {
  const textIn = page.sum(page.blocks.map(({ block }) => Number(block.kind !== 'heading')));
  const marked = page.outline.filter((box) => isNamedContent(box) && textIn(box) > 0);
  const firstEnd = marked.reduce((least, { end }) => Math.min(least, end), Infinity);
  const lastFirst = marked.at(-1)?.first ?? -1;
  return (box) => {
    const { hint, first, end, holdsArticle } = box;
    if (hint === undefined || holdsArticle) return false;
    if (CONSENT.test(hint.word)) return textIn(box) < textIn(page.outline[0]);
    const isPlain = hint.kind === 'furniture' ? hint.word !== 'noscript' : isMargin(box);
    return isPlain && (firstEnd <= first || lastFirst >= end);
  };
}

/** Tells whether a box that is named like furniture holds so much of the page's prose that the name must be wrong. */
function isWrapper(box: Box, kind: HintKind, inside: number, outside: number, hasMain: boolean): boolean {
  const { holdsArticle, hint } = box;
  if (kind === 'label') return inside > MAX_LABEL;
  if (inside > 10 * (MIN_PROSE + outside) && kind !== 'comments') return true;
  if (hasMain || kind === 'comments') return false;
  if (kind === 'furniture' || hint?.word === 'cookie' || (hint?.word === 'footer' && isMargin(box)))
    return holdsArticle && inside > outside;
  // Some frameworks put every page into one form.
  if (hint?.word === 'form' && holdsArticle) return inside >= outside / 2;
  return inside > MIN_PROSE && inside > (holdsArticle ? outside / 2 : outside);
}
