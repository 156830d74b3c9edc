import { FORMATS, MAX_URL_LENGTH, type Page } from '../../crawl/mod.js';
import { splitFileUrl, unescapeName } from '../runtime/file-url.js';
import type { World } from '../runtime/world.js';
import type { PreparedPage } from '../workers/prepared-page.js';
import { diskFault, type FileContent, isGone, readOrdinaryFile, stampOf } from './disk.js';
import { PATH_TOO_LONG, typeOfFile } from './selection.js';

/** A problem with a stamp lies in the file's content, and lasts until that changes. One with an empty stamp may pass. */
export type FileOutcome = { stamp: string } & ({ page: PreparedPage } | { problem: string });

/** Reads a file as the crawler reads a download. It returns undefined if the file has gone. */
export async function readFilePage(
  { work, clock }: Pick<World, 'work' | 'clock'>,
  url: string,
  root: string,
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
  const read = await work.read({ url, headers, body: content.body, fetchedAt: clock.now(), isFile: true });
  if (read.kind === 'unreadable') return { stamp, problem: read.reason };
  if (read.kind === 'redirect') return { stamp, problem: `it only redirects to ${read.to}` };
  if (read.kind !== 'page') return { stamp, problem: 'it is a sitemap or a feed, and no document' };
  const page = await work.pack(asOwnFile(read.page, root), true);
  return typeof page === 'string' ? { stamp, problem: page } : { stamp, page };
}

/** What a saved page asks of search engines does not bind its owner. The names of its subfolders find it too. */
function asOwnFile(page: Page, root: string): Page {
  const [directory, name] = splitFileUrl(page.url);
  return {
    ...page,
    title: page.title || unescapeName(name).toString(),
    rest: `${unescapeName(directory.slice(root.length)).toString()}\n${page.rest ?? ''}`.trim(),
    noarchive: false,
    nosnippet: false,
    maxSnippet: undefined,
    unquotable: undefined,
  };
}
