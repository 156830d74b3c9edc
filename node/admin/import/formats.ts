import { decodeBuffer } from 'encoding-sniffer';
import type { World } from '../../runtime/world.js';
import { type Bytes, peek, unzipped } from './bytes.js';
import type { Entry } from './entry.js';
import { readJsonLines } from './json-lines.js';

const HEAD_BYTES = 1024;
/** The doctype, or what follows it. A web page must not pass, or all its links would be crawled. */
const HTML_BOOKMARKS = /^(?=<)[^]*<!DOCTYPE\s+NETSCAPE-Bookmark-file|^(?=<)(?![^]*<(?:!doctype|html))[^]*<DL><p>/i;
/** Chromium's `Bookmarks`, where a line break follows the brace as it never does in JSON Lines, and Firefox's backup. */
const JSON_BOOKMARKS = /^\{\s*[\r\n]\s*"(?:checksum|roots)"|^\{\s*"guid":\s*"root_{8}"/;

/** Files that people may take for importable, by their first bytes. One message serves better than one for each line. */
const OTHER_FILES: [magic: string, fault: string][] = [
  ['PK\x03\x04', 'this is a zip or WACZ archive; unpack it, and import the files in it'],
  ['\x28\xb5\x2f\xfd', 'this file is compressed with zstd; pipe it through "zstd -dc"'],
  ['\xfd7zXZ', 'this file is compressed with xz; pipe it through "xz -dc"'],
  ['BZh', 'this file is compressed with bzip2; pipe it through "bzip2 -dc"'],
  ['mozLz40', "this is Firefox's compressed backup; export the bookmarks as HTML"],
  ['bplist', "this is Safari's own list; export the bookmarks as HTML"],
  ['SQLite format', "this is a database; if it is a browser's, export the bookmarks as HTML"],
  ['%PDF-', 'this is a PDF, which has no URL; crawl it where it is served'],
];

/** The entries of a file, whose content says what format it has. Unless `publish`, only JSON Lines may be shared. */
export async function* readFile(
  file: Bytes,
  world: Pick<World, 'work' | 'fetcher'>,
  publish: boolean,
): AsyncGenerator<Entry> {
  const [head, bytes] = await peek(unzipped(file), HEAD_BYTES);
  const start = decodeBuffer(head, { defaultEncoding: 'utf-8' }).trimStart();
  const other = OTHER_FILES.find(([magic]) => head.toString('latin1').startsWith(magic))?.[1];
  if (start.startsWith('WARC/')) {
    yield* (await import('./warc.js')).readWarc(bytes, world, publish);
  } else if (HTML_BOOKMARKS.test(start) || JSON_BOOKMARKS.test(start)) {
    yield* (await import('./bookmarks.js')).readBookmarks(bytes, publish);
  } else if (other !== undefined || /^<(?:!doctype|html|\?xml)/i.test(start)) {
    yield { place: { line: 1 }, fault: other ?? 'this is markup, but no bookmark file; crawl it where it is served' };
  } else if (/^\[\s*\{/.test(start)) {
    yield { place: { line: 1 }, fault: `this is one JSON array; write one object a line, as jq -c '.[]' does` };
  } else {
    yield* readJsonLines(bytes);
  }
}
