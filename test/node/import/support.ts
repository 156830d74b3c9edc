import { Readable } from 'node:stream';
import { createFetcher } from '../../../crawl/mod.js';
import type { ImportEntry } from '../../../node/admin/import/entry.js';
import { readFile } from '../../../node/admin/import/formats.js';
import type { LineBatch } from '../../../node/json-lines/batch.js';
import { parseLines } from '../../../node/json-lines/line.js';
import { inlineWork } from '../../../node/workers/work.js';
import { systemClock } from '../../../protocol/model/clock.js';

/** The entries of a file that arrives in chunks of the given size. */
export async function read(
  content: string | Buffer,
  { chunkBytes = 65_536, publish = false, allowNet = [] as string[] } = {},
) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  const fetcher = createFetcher({ version: '0.0.0', allowNet });
  const entries: ImportEntry[] = [];
  const world = { work: inlineWork, fetcher, clock: systemClock };
  const readLines = (batch: LineBatch) => Promise.resolve(parseLines(batch));
  for await (const entry of readFile(Readable.from(chunks), world, publish, readLines)) entries.push(entry);
  await fetcher.close();
  return entries;
}

type Fields = Record<string, string | number>;

function message(firstLine: string, fields: Fields, body: string | Buffer): Buffer {
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.concat([Buffer.from(`${firstLine}\r\n${lines.join('')}\r\n`), Buffer.from(body)]);
}

export function record(type: string, url: string, block: string | Buffer, fields: Fields = {}): Buffer {
  const header = { 'WARC-Type': type, 'WARC-Target-URI': url, 'Content-Length': Buffer.byteLength(block), ...fields };
  return Buffer.concat([message('WARC/1.1', header, block), Buffer.from('\r\n\r\n')]);
}

export function response(
  url: string,
  body: string | Buffer,
  { status = 200, headers = {} as Fields, warc = {} as Fields } = {},
): Buffer {
  return record(
    'response',
    url,
    message(`HTTP/1.1 ${status} X`, { 'Content-Type': 'text/html', ...headers }, body),
    warc,
  );
}

export function request(url: string, headers: Fields = {}, method = 'GET'): Buffer {
  return record('request', url, message(`${method} / HTTP/1.1`, headers, ''));
}

/** As browsers export them, with a folder around the links. */
export function bookmarkFile(...urls: string[]): string {
  return [
    '<!DOCTYPE NETSCAPE-Bookmark-file-1>',
    '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">',
    '<H1>Bookmarks</H1>',
    '<DL><p>',
    '  <DT><H3>Reading</H3>',
    '  <DL><p>',
    ...urls.map((url) => `    <DT><A HREF="${url}" ADD_DATE="1700000000">A page</A>`),
    '  </DL><p>',
    '</DL><p>\n',
  ].join('\n');
}
