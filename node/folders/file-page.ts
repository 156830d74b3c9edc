import { subtle } from 'node:crypto';
import {
  datesInAddress,
  EXTRACTOR_VERSION,
  FORMATS,
  isBinaryFormat,
  MAX_URL_LENGTH,
  type Page,
} from '../../crawl/mod.js';
import { type OpenRecord, unpackContent, unpackLinks } from '../../protocol/mod.js';
import { nameOfFile, splitFileUrl, unescapeName } from '../runtime/file-url.js';
import type { World } from '../runtime/world.js';
import type { PreparedPage } from '../workers/prepared-page.js';
import { diskFault, type FileContent, isGone, readOrdinaryFile, stampOf } from './disk.js';
import type { ParsedDocuments } from './parsed-documents.js';
import { PATH_TOO_LONG, typeOfFile } from './selection.js';

/** A problem with a stamp lies in the file's content, and lasts until that changes. One with an empty stamp may pass. */
export type FileOutcome = { stamp: string; isReused?: boolean } & (
  { page: PreparedPage; digest?: string } | { problem: string }
);

/** Reads a file as the crawler reads a download. It returns undefined if the file has gone. */
export async function readFilePage(
  { work, clock }: Pick<World, 'work' | 'clock'>,
  url: string,
  root: string,
  documents: Pick<ParsedDocuments, 'find'>,
): Promise<FileOutcome | undefined> {
  if (url.length > MAX_URL_LENGTH) return { stamp: '', problem: PATH_TOO_LONG };
  let content: FileContent;
  try {
    content = await readOrdinaryFile(url, FORMATS[typeOfFile(url)!].maxBytes);
  } catch (error) {
    return isGone(error) ? undefined : { stamp: '', problem: diskFault(error) };
  }
  const stamp = stampOf(content.stats);
  if ('tooLarge' in content) return { stamp, problem: content.tooLarge };
  const headers = {
    'last-modified': content.stats.mtime.toUTCString(),
    ...(/\.xhtml?$/i.test(url) && { 'content-type': 'application/xhtml+xml' }),
  };
  const digest = await digestOf(url, headers['last-modified'], content.body);
  const record = digest === undefined ? undefined : documents.find(digest);
  const known = record && asParsed(record, url);
  const read = known
    ? ({ kind: 'page', page: known } as const)
    : await work.read({ url, headers, body: content.body, fetchedAt: clock.now(), isFile: true });
  if (read.kind === 'unreadable') return { stamp, problem: read.reason };
  if (read.kind === 'redirect') return { stamp, problem: `it only redirects to ${read.to}` };
  if (read.kind !== 'page') return { stamp, problem: 'it is a sitemap or a feed, and no document' };
  const page = await work.pack(asOwnFile(read.page, root), true);
  return typeof page === 'string' ? { stamp, problem: page } : { stamp, page, digest, isReused: known !== undefined };
}

/** Covers all that the reader of a PDF, Office or EPUB file takes in. A text is parsed about as fast as it is unpacked. */
async function digestOf(url: string, modified: string, body: Buffer): Promise<string | undefined> {
  const type = typeOfFile(url)!;
  if (!isBinaryFormat(type)) return undefined;
  const bytes = Buffer.from(await subtle.digest('SHA-256', body)).toString('base64url');
  return [bytes, EXTRACTOR_VERSION, type, Date.parse(modified), datesInAddress(url)].join();
}

/** Undoes `asOwnFile`, and returns the page that the same file would give at another URL. */
function asParsed(record: OpenRecord, url: string): Page | undefined {
  const stored = unpackContent(record) as Omit<Page, 'links'> | undefined;
  if (stored === undefined) return undefined;
  const title = stored.title === nameOfFile(stored.url) ? '' : stored.title;
  return { ...stored, url, title, rest: stored.rest?.replace(/^[^\n]*\n/, ''), links: unpackLinks(record) };
}

/** What a saved page asks of search engines does not bind its owner. The names of its subfolders find it too. */
function asOwnFile(page: Page, root: string): Page {
  const subfolders = unescapeName(splitFileUrl(page.url)[0].slice(root.length)).toString();
  return {
    ...page,
    title: page.title || nameOfFile(page.url),
    rest: `${subfolders.replaceAll('\n', ' ')}\n${page.rest ?? ''}`,
    noarchive: false,
    nosnippet: false,
    maxSnippet: undefined,
    unquotable: undefined,
  };
}
