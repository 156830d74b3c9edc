import { decodeBuffer } from 'encoding-sniffer';
import { Parser } from 'htmlparser2';
import { MAX_URL_LENGTH, normaliseUrl } from '../../../crawl/mod.js';
import { GET_WHOLE_COPY } from '../../json-lines/batch.js';
import { nestingFault } from '../../json-lines/json-nesting.js';
import { type ByteStream, gzipFault } from './bytes.js';
import { type ImportEntry, type ImportItem, SKIPPED } from './entry.js';
import { BYTES_PER_TURN, giveWay } from './pacing.js';

/** The limit is generous because embedded icons make up most of a bookmark file. */
const MAX_BYTES = 64 * 1024 * 1024;

/** Yields the URLs in a browser's HTML export, Chromium's `Bookmarks` file or Firefox's JSON backup. */
export async function* readBookmarks(
  file: ByteStream,
  publish: boolean,
  signal?: AbortSignal,
): AsyncGenerator<ImportEntry> {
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
  const isJson = text.trimStart().startsWith('{');
  const nesting = isJson ? nestingFault(text) : undefined;
  if (nesting !== undefined) {
    yield { place: { line: 1 }, fault: `the bookmark file ${nesting}; export the bookmarks as HTML` };
    return;
  }
  const whole = yield* isJson ? fromJson(text, publish) : fromHtml(text, publish, signal);
  if (whole && broken === undefined) return;
  const fault = broken ?? `the bookmark file is cut off or damaged; ${GET_WHOLE_COPY}`;
  yield { place: { line: 1 + lineBreaks(text.trimEnd()) }, fault };
}

/** Keeps no stack of open elements, which would take time in the square of their depth. */
class FlatParser extends Parser {
  protected override isVoidElement(): boolean {
    return true;
  }
}

/** Yields the bookmarks, and returns whether the file is complete, which it is if every list is closed. */
async function* fromHtml(html: string, publish: boolean, signal?: AbortSignal): AsyncGenerator<ImportEntry, boolean> {
  const found: ImportEntry[] = [];
  let [line, counted, lists] = [1, 0, 0];
  const parser = new FlatParser({
    onopentag(name, { href, private: mark = '' }: Partial<Record<string, string>>) {
      if (name === 'dl') lists++;
      if (name !== 'a' || href === undefined) return;
      line += lineBreaks(html.slice(counted, (counted = parser.startIndex)));
      // Bookmarking services set the PRIVATE attribute on bookmarks that their user hid from others.
      found.push({ place: { line }, ...bookmark(href, !publish || /^(?:1|true|yes)$/i.test(mark)) });
    },
  });
  for (let at = 0; at < html.length; at += BYTES_PER_TURN) {
    parser.write(html.slice(at, at + BYTES_PER_TURN));
    yield* found.splice(0);
    await giveWay(signal);
  }
  const closed = countOf(/<\/dl\s*>/gi, html);
  return closed > 0 && closed >= lists;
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
  return countOf(/\r\n?|\n/g, text);
}

function countOf(pattern: RegExp, text: string): number {
  let count = 0;
  while (pattern.test(text)) count++;
  return count;
}
