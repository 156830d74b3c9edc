import { load } from 'cheerio/slim';
import { decodeBuffer } from 'encoding-sniffer';
import { MAX_URL_LENGTH, normaliseUrl } from '../../../crawl/mod.js';
import { type ByteStream, gzipFault } from './bytes.js';
import { GET_WHOLE_COPY, type ImportEntry, type ImportItem, SKIPPED } from './entry.js';

/** The limit is generous because embedded icons make up most of a bookmark file. */
const MAX_BYTES = 64 * 1024 * 1024;

/** Yields the URLs in a browser's HTML export, Chromium's `Bookmarks` file or Firefox's JSON backup. */
export async function* readBookmarks(file: ByteStream, publish: boolean): AsyncGenerator<ImportEntry> {
  const chunks: Buffer[] = [];
  let length = 0;
  let broken: string | undefined;
  try {
    for await (const chunk of file) {
      if ((length += chunk.length) > MAX_BYTES) {
        yield { place: { line: 1 }, fault: 'the bookmark file is over 64 MiB; export one folder at a time' };
        return;
      }
      chunks.push(chunk);
    }
  } catch (error) {
    broken = gzipFault(error);
  }
  const text = decodeBuffer(Buffer.concat(chunks), { defaultEncoding: 'utf-8' });
  const whole = yield* (text.trimStart().startsWith('{') ? fromJson : fromHtml)(text, publish);
  if (whole && broken === undefined) return;
  const fault = broken ?? `the bookmark file is cut off or damaged; ${GET_WHOLE_COPY}`;
  yield { place: { line: 1 + lineBreaks(text.trimEnd()) }, fault };
}

/** Yields the bookmarks, and returns whether the file is complete, which it is if every list is closed. */
function* fromHtml(html: string, publish: boolean): Generator<ImportEntry, boolean> {
  const $ = load(html, { xml: { xmlMode: false, withStartIndices: true } });
  let [line, counted] = [1, 0];
  for (const { attribs, startIndex } of $('a[href]')) {
    line += lineBreaks(html.slice(counted, (counted = startIndex ?? counted)));
    // Bookmarking services set the PRIVATE attribute on bookmarks that their user hid from others.
    yield { place: { line }, ...bookmark(attribs.href, !publish || /^(?:1|true|yes)$/i.test(attribs.private ?? '')) };
  }
  const closed = html.match(/<\/dl\s*>/gi)?.length ?? 0;
  return closed > 0 && closed >= (html.match(/<dl[\s>]/gi)?.length ?? 0);
}

interface BookmarkNode {
  roots?: object;
  children?: object;
  url?: unknown;
  uri?: unknown;
}

function* fromJson(json: string, publish: boolean): Generator<ImportEntry, boolean> {
  let queue: (BookmarkNode | null)[];
  try {
    queue = [JSON.parse(json) as BookmarkNode];
  } catch {
    return false;
  }
  let record = 0;
  for (const node of queue) {
    const url = node?.url ?? node?.uri;
    if (typeof url === 'string') yield { place: { record: ++record }, ...bookmark(url, !publish) };
    const members = node?.roots ?? node?.children;
    if (typeof members === 'object')
      for (const member of Object.values(members ?? {})) queue.push(member as BookmarkNode);
  }
  return true;
}

function bookmark(href: string, isPrivate: boolean): ImportItem {
  if (/^\s*(?!https?:)[a-z][a-z\d+.-]*:/i.test(href)) return SKIPPED;
  if (href.includes('\ufffd'))
    return { fault: 'the address is not in the charset that the file declares; save the file as UTF-8' };
  const seed = normaliseUrl(href);
  if (seed !== undefined) return { seed, private: isPrivate };
  return { fault: `the address is no http or https URL of at most ${MAX_URL_LENGTH} characters; correct it` };
}

function lineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}
