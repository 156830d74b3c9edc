import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import type { Page } from '../../../crawl/mod.js';
import { type ByteStream, sniff, type SniffedFile, unzipped } from './bytes.js';
import type { ImportEntry } from './entry.js';
import { isZim } from './events.js';
import { type LineReader, readJsonLines } from './json-lines.js';
import { copyToDisk, openNamedFile } from './local-file.js';
import { pacedBytes } from './pacing.js';
import type { ReaderContext } from './reader-context.js';

/** Matches the bookmark doctype or its list markup. A web page must not match, or all its links would be crawled. */
const HTML_BOOKMARKS = /^(?=<)[^]*<!DOCTYPE\s+NETSCAPE-Bookmark-file|^(?=<)(?![^]*<(?:!doctype|html))[^]*<DL><p>/i;
/** Matches Firefox's backup and Chromium's `Bookmarks`. Unlike JSON Lines, the latter breaks the line after `{`. */
const JSON_BOOKMARKS = /^\{\s*[\r\n]\s*"(?:checksum|roots)"|^\{\s*"guid":\s*"root_{8}"/;

/** Advice for binary files that users may try to import. One message serves better than an error for each line. */
const UNSUPPORTED_BY_EXTENSION: Record<string, string | undefined> = {
  zst: 'this file is compressed with zstd; pipe it through "zstd -dc"',
  xz: 'this file is compressed with xz; pipe it through "xz -dc"',
  bz2: 'this file is compressed with bzip2; pipe it through "bzip2 -dc"',
  sqlite: "this is a database; if it is a browser's, export the bookmarks as HTML",
  pdf: 'this is a PDF, which has no URL; crawl it where it is served',
};
/** Advice for the formats that file-type does not know, by the text that they start with. */
const UNSUPPORTED_BY_START: [start: RegExp, advice: string][] = [
  [/^mozLz40/, "this is Firefox's compressed backup; export the bookmarks as HTML"],
  [/^bplist/, "this is Safari's own list; export the bookmarks as HTML"],
  [/^<(?:!doctype|html|\?xml)/i, 'this is markup, but no bookmark file; crawl it where it is served'],
  [/^\[\s*\{/, `this is one JSON array; write one object a line, as jq -c '.[]' does`],
];

/** Yields a file's entries, choosing the reader by content. Archived pages and bookmarks are private unless `publish`. */
export async function* readFile<AnyPage>(
  sent: ByteStream,
  reading: ReaderContext,
  readLines: LineReader<AnyPage>,
): AsyncGenerator<ImportEntry<Page | AnyPage>> {
  let handle = reading.path === undefined ? undefined : await openNamedFile(reading.path);
  try {
    const file = await sniff(handle?.createReadStream({ autoClose: false }) ?? sent);
    await reading.checkpoints.start(file.head);
    if (isZim(file.head)) {
      // An archive's directory lies at its end, so it cannot be read as a stream.
      handle ??= await copyToDisk(file.bytes, reading);
      yield* (await import('./zim.js')).readZim(handle, reading);
    } else if (reading.baseUrl !== undefined) {
      yield { place: { line: 1 }, fault: 'this is no ZIM archive, and its pages have addresses; leave out --base-url' };
    } else {
      yield* readStream(await unzipped({ ...file, bytes: reading.checkpoints.follow(file.bytes) }), reading, readLines);
    }
  } finally {
    await handle?.close();
  }
}

async function* readStream<AnyPage>(
  { head, extension = '', bytes: content }: SniffedFile,
  reading: ReaderContext,
  readLines: LineReader<AnyPage>,
): AsyncGenerator<ImportEntry<Page | AnyPage>> {
  const bytes = pacedBytes(content, reading.signal);
  const start = decodeBuffer(head, { defaultEncoding: 'utf-8' }).trimStart();
  const fault = UNSUPPORTED_BY_EXTENSION[extension] ?? UNSUPPORTED_BY_START.find(([form]) => form.test(start))?.[1];
  if (start.startsWith('WARC/')) {
    yield* (await import('./warc.js')).readWarc(bytes, reading);
  } else if (extension === 'zip') {
    yield* (await import('./wacz.js')).readWacz(bytes, reading);
  } else if (HTML_BOOKMARKS.test(start) || JSON_BOOKMARKS.test(start)) {
    yield* (await import('./bookmarks.js')).readBookmarks(bytes, reading.publish === true, reading.signal);
  } else if (isZim(head)) {
    yield { place: { line: 1 }, fault: 'this is a gzipped ZIM archive; unpack it with gunzip' };
  } else if (fault !== undefined) {
    yield { place: { line: 1 }, fault };
  } else {
    // The label keeps a `<meta charset>` in a page's text from choosing the encoding. Only a BOM overrides it.
    yield* readJsonLines(bytes, getEncoding(head, { transportLayerEncodingLabel: 'utf-8' }), reading, readLines);
  }
}
