import { interpretResponse, type Link, type Page } from '../../../crawl/mod.js';
import { type Addressing, escapePath, unescapePath } from '../zim/addresses.js';
import type { ContentEntry } from '../zim/entry.js';
import { type ImportItem, SKIPPED } from './entry.js';
import { isPublic } from './public-address.js';
import type { ReaderContext } from './reader-context.js';

/** A page's relative links lead to paths in the archive, so they are first resolved under this stand-in for its root. */
const ARCHIVE_ROOT = 'https://archive.invalid/';
const [NOTICE_START, NOTICE_END] = ['<!--htdig_noindex-->', '<!--/htdig_noindex-->'];

export interface ArchivedPage {
  url: string;
  mediaType: string;
  body: Buffer;
  /** Without this, links are resolved against the page's address. */
  links?: { entry: ContentEntry; addressing: Addressing; hasOldNamespaces: boolean };
}

/** Reads an archived page as the crawler would read it at its address. */
export async function pageItem(
  { url, mediaType, body, links }: ArchivedPage,
  reading: ReaderContext,
): Promise<ImportItem> {
  const { world } = reading;
  const folder = links?.hasOldNamespaces ? `${links.entry.namespace}/` : '';
  const linkBase = links && ARCHIVE_ROOT + folder + escapePath(links.entry.path);
  const addressOf = (link: string): string | undefined => {
    if (links === undefined || !link.startsWith(ARCHIVE_ROOT)) return link;
    const path = unescapePath(link.slice(ARCHIVE_ROOT.length).split('?', 1)[0]);
    if (folder + links.entry.path === path) return url;
    return links.addressing.ofPath(links.hasOldNamespaces ? path.replace(/^[A-Z-]\//, '') : path);
  };
  const isPrivate = await staysPrivate(url, reading);
  const headers = { 'content-type': mediaType };
  const answer = {
    kind: 'response',
    status: 200,
    headers,
    body: withNoticeAsFooter(body),
    private: isPrivate,
  } as const;
  const finding = await interpretResponse({ url, linkBase }, answer, world.work.read, world.clock.now());
  if (finding.kind === 'redirect') return aliasItem(url, addressOf(finding.to) ?? url, reading);
  if (finding.kind !== 'page') return SKIPPED;
  const images = finding.page.images.flatMap((image) => {
    const isReal = links?.addressing.hasRealImages ?? false;
    const address = isReal || (links && !image.url.startsWith(ARCHIVE_ROOT)) ? addressOf(image.url) : undefined;
    return address === undefined ? [] : { ...image, url: address };
  });
  const title = finding.page.title || (links?.entry.title ?? '');
  return { page: { ...finding.page, title, links: mapLinks(finding.page, addressOf), images }, private: isPrivate };
}

export async function aliasItem(url: string, target: string, reading: ReaderContext): Promise<ImportItem> {
  if (url === target) return SKIPPED;
  return { alias: { url, target }, private: await staysPrivate(url, reading) };
}

async function staysPrivate(url: string, { publish, world }: ReaderContext): Promise<boolean> {
  return !publish || !(await isPublic(url, world.fetcher));
}

function mapLinks({ url, links }: Page, addressOf: (link: string) => string | undefined): Link[] {
  return links.flatMap((link) => {
    const address = addressOf(link.url);
    return address === undefined || address === url ? [] : { ...link, url: address };
  });
}

/** mwoffliner puts a notice of the licence inside each article's content. It belongs with the page's furniture. */
function withNoticeAsFooter(body: Buffer): Buffer {
  const start = body.lastIndexOf(NOTICE_START);
  const end = start < 0 ? -1 : body.indexOf(NOTICE_END, start);
  if (end < 0) return body;
  const [open, close] = ['<footer role="contentinfo">', '</footer>'].map((tag) => Buffer.from(tag));
  return Buffer.concat([body.subarray(0, start), open, body.subarray(start, end), close, body.subarray(end)]);
}
