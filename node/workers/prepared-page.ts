import { hasCredentials, type Page } from '../../crawl/mod.js';
import {
  analysePage,
  detectLanguage,
  type Document,
  type DocumentBlock,
  type PackedPage,
  packPage,
  withImageTerms,
} from '../../index/mod.js';
import {
  blocksFault,
  hashBody,
  MAX_ANCHOR_LENGTH,
  MAX_BLOCKS,
  MAX_TITLE_LENGTH,
  packBody,
  type PageBody,
} from '../../protocol/mod.js';

/** A prepared page needs only a header and a signature to be a record. */
export interface PreparedPage extends PageBody {
  url: string;
  title: string;
  hash: Uint8Array<ArrayBuffer>;
  /** This is what analysing the record will give. A node that is to index the page itself asks for it. */
  analysis?: PackedPage;
}

export function analysisOf(document: Document): PackedPage {
  return packPage(withImageTerms(analysePage(document), document));
}

/** Detects the page's language and compresses the page. If it is over a limit, the result is a string that says which. */
export async function preparePage(page: Page, isIndexedHere = false): Promise<PreparedPage | string> {
  const title = page.title.slice(0, MAX_TITLE_LENGTH).toWellFormed();
  const stored = { ...page, title, language: await detectLanguage(page.text, page.language) };
  const body = packBody(stored);
  if (typeof body === 'string') return body;
  const analysis = isIndexedHere && isStoredAsItIs(stored) && keepsItsBlocks(stored) ? analysisOf(stored) : undefined;
  return {
    url: page.url,
    title,
    content: body.content,
    links: body.links,
    hash: new Uint8Array(hashBody(body)),
    analysis,
  };
}

/** UTF-8 cannot hold half of a surrogate pair, so a page that has one reads differently once it is stored. */
function isStoredAsItIs({ text, description, rest = '', headings, images }: Document): boolean {
  const texts = [
    text,
    description,
    rest,
    ...headings,
    ...images.flatMap(({ url, alt, caption }) => [url, alt, caption]),
  ];
  return texts.every((part) => part.isWellFormed());
}

/** A record leaves out blocks that do not fit the text, and levels and anchors that are out of range. */
function keepsItsBlocks({ text, blocks = [] }: Document): boolean {
  const isInRange = ({ level = 1, anchor = '' }: DocumentBlock): boolean =>
    Number.isInteger(level) && level > 0 && anchor.length <= MAX_ANCHOR_LENGTH;
  if (blocks.length === 0) return true;
  return blocks.length <= MAX_BLOCKS && blocks.every(isInRange) && blocksFault(text, blocks) === undefined;
}

export function withoutPasswords(page: Page): Page {
  const isOpen = ({ url }: { url: string }): boolean => !hasCredentials(url);
  return { ...page, links: page.links.filter(isOpen), images: page.images.filter(isOpen) };
}
