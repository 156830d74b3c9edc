import { load } from 'cheerio/slim';
import { decodeBuffer } from 'encoding-sniffer';
import { MAX_URL_LENGTH, normaliseUrl } from '../../../crawl/mod.js';
import { type Bytes, gzipFault } from './bytes.js';
import { type Entry, GET_WHOLE_COPY, type Item, SKIPPED } from './entry.js';

/** Most of a bookmark file is icons. */
const MAX_BYTES = 64 * 1024 * 1024;

/** The pages that a browser's HTML export, Chromium's `Bookmarks` or Firefox's JSON backup names. */
export async function* readBookmarks(file: Bytes, publish: boolean): AsyncGenerator<Entry> {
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

/** Returns whether every list that was opened is closed. */
function* fromHtml(html: string, publish: boolean): Generator<Entry, boolean> {
  const $ = load(html, { xml: { xmlMode: false, withStartIndices: true } });
  let [line, counted] = [1, 0];
  for (const { attribs, startIndex } of $('a[href]')) {
    line += lineBreaks(html.slice(counted, (counted = startIndex ?? counted)));
    // Bookmarking services mark what their user hid from others.
    yield { place: { line }, ...bookmark(attribs.href, !publish || /^(?:1|true|yes)$/i.test(attribs.private ?? '')) };
  }
  const closed = html.match(/<\/dl\s*>/gi)?.length ?? 0;
  return closed > 0 && closed >= (html.match(/<dl[\s>]/gi)?.length ?? 0);
}

interface JsonFolder {
  roots?: object;
  children?: object;
  url?: unknown;
  uri?: unknown;
}

function* fromJson(json: string, publish: boolean): Generator<Entry, boolean> {
  let queue: (JsonFolder | null)[];
  try {
    queue = [JSON.parse(json) as JsonFolder];
  } catch {
    return false;
  }
  let record = 0;
  for (const node of queue) {
    const url = node?.url ?? node?.uri;
    if (typeof url === 'string') yield { place: { record: ++record }, ...bookmark(url, !publish) };
    const members = node?.roots ?? node?.children;
    if (typeof members === 'object')
      for (const member of Object.values(members ?? {})) queue.push(member as JsonFolder);
  }
  return true;
}

function bookmark(href: string, isPrivate: boolean): Item {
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
