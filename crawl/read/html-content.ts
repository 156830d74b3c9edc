import type { Extraction } from './extraction.js';
import type { PlacedBlock, PlacedImage } from './html-region.js';
import { MainText } from './main-text.js';
import { isScriptShell } from './script-shell.js';

/** Less text than this is no article. */
const MIN_ARTICLE = 80;
/** A hidden article must be this many times longer than what shows beside it. */
const HIDDEN_RATIO = 3;
const CONTENTS = /(?:^|\s)(?:toc|table-of-contents)(?:\s|$)/;
const MAX_CONTENTS_DEPTH = 12;

export interface ContentOptions {
  /** Nothing is taken for furniture, as in Markdown or in what a job's selectors kept. */
  isAllContent: boolean;
  /** Elements that a script may reveal are read as if it had. */
  reveal: boolean;
}

export interface HtmlBody {
  blocks: PlacedBlock[];
  images: PlacedImage[];
  hasScripts: boolean;
  hasEmptyMount: boolean;
  /** The page's structured data call it a discussion, so its comments are its content. */
  isForum: boolean;
}

export interface ContentReport {
  firstHeading: string;
  /** This counts the characters outside furniture, headings and placeholders. */
  bodyLength: number;
  /** This is set if a heading has text under it, or if the text lies in an element that is marked as content. */
  isArticle: boolean;
  isMarked: boolean;
  /** This counts the `<h1>` elements of the content. */
  headlines: number;
  hasScripts: boolean;
  hasEmptyMount: boolean;
}

/** Sets an extraction's blocks, rest, headings and images, and whether it needs scripts. */
export function fillContent(extraction: Extraction, body: HtmlBody, { isAllContent }: ContentOptions): ContentReport {
  const { blocks: all, hasScripts, hasEmptyMount } = body;
  const main = isAllContent ? undefined : new MainText(all, extraction.title, body.isForum);
  const kept = (): PlacedBlock[] => all.filter((_, index) => main?.has(index) ?? true);
  const found = kept();
  const isShell = main !== undefined && hasScripts && isScriptShell({ all, content: found, hasEmptyMount });
  const bodyLength = isShell
    ? 0
    : found.reduce((sum, { block }) => sum + (block.kind === 'heading' ? 0 : block.text.length), 0);
  const isMarked = bodyLength > 0 && (main?.isMarked() ?? false);
  if (bodyLength === 0 && !isShell) main?.widen();
  // A page that is nothing but furniture, such as the menu of a frameset, has that as its text.
  const content = isShell ? [] : found.length > 0 ? kept() : all;
  const chosen = new Set(content);

  extraction.blocks = content.map(({ block }) => block);
  extraction.rest = all
    .filter((placed) => !chosen.has(placed))
    .map(({ block }) => block.text)
    .join('\n');
  extraction.headings = content.filter(isOwnHeading).map(({ block }) => block.text);
  extraction.images = body.images.flatMap(({ image, region }) => (main?.isFurniture(region) ? [] : image));
  extraction.needsScripts = isShell && extraction.frames.length === 0;

  const heading = extraction.blocks.find(({ kind }) => kind === 'heading');
  const isArticle = isMarked || (bodyLength > 0 && heading !== undefined);
  const headlines = found.filter(({ block }) => block.kind === 'heading' && block.level === 1).length;
  const firstHeading = (heading ?? all.find(({ block }) => block.kind === 'heading')?.block)?.text ?? '';
  return { firstHeading, bodyLength, isArticle, isMarked, headlines, hasScripts, hasEmptyMount };
}

/** An entry in a table of contents is often a linked term, and names what another page or section is about. */
function isOwnHeading({ block: { kind }, region, linkShare }: PlacedBlock): boolean {
  if (kind !== 'term') return kind === 'heading';
  let wrapper = linkShare > 0 ? region.parent : undefined;
  for (let i = 0; wrapper !== undefined && i < MAX_CONTENTS_DEPTH; i++, wrapper = wrapper.parent) {
    if (CONTENTS.test(wrapper.attributes.class ?? '')) return false;
  }
  return true;
}

/** Tells whether a page shows so little that its article may be among `closedLength` hidden characters. */
export function mayHideArticle({ bodyLength, isMarked, hasScripts }: ContentReport, closedLength: number): boolean {
  if (closedLength <= HIDDEN_RATIO * bodyLength || isMarked) return false;
  return bodyLength === 0 || (hasScripts && bodyLength < MIN_ARTICLE);
}

/** An application's shell hides its error messages and its data, and neither is an article. */
export function revealsArticle(shown: ContentReport, revealed: ContentReport & { extraction: Extraction }): boolean {
  const gained = revealed.bodyLength - shown.bodyLength;
  if (gained <= HIDDEN_RATIO * shown.bodyLength) return false;
  if (revealed.extraction.blocks.some(({ kind, text }) => kind !== 'code' && /^\[?\{\s*"/.test(text))) return false;
  // A heading with a line under it may be a short page, or only the site's name and motto.
  const hasOwnHeadline = revealed.headlines > shown.headlines || revealed.firstHeading !== shown.firstHeading;
  if (shown.isArticle) return (revealed.isMarked || hasOwnHeadline) && gained >= HIDDEN_RATIO * MIN_ARTICLE;
  if (shown.hasEmptyMount && revealed.hasEmptyMount) return revealed.isArticle && gained >= HIDDEN_RATIO * MIN_ARTICLE;
  return revealed.isArticle || gained >= MIN_ARTICLE || shown.bodyLength === 0;
}
