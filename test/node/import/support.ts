import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { MemoryLevel } from 'memory-level';
import { createFetcher } from '../../../crawl/mod.js';
import { Checkpoints } from '../../../node/admin/import/checkpoints.js';
import type { ImportEntry } from '../../../node/admin/import/entry.js';
import { describePlace } from '../../../node/admin/import/events.js';
import { readFile } from '../../../node/admin/import/formats.js';
import type { ReaderContext } from '../../../node/admin/import/reader-context.js';
import type { LineBatch } from '../../../node/json-lines/batch.js';
import { parseLines } from '../../../node/json-lines/line.js';
import type { Store } from '../../../node/runtime/world.js';
import { inlineWork } from '../../../node/workers/work.js';
import { systemClock } from '../../../protocol/model/clock.js';

/** The entries of a file that arrives in chunks of the given size. */
export async function read(
  content: string | Buffer,
  { chunkBytes = 65_536, publish = false, allowNet = [] as string[], baseUrl = undefined as string | undefined } = {},
) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  const reading = await startReading(allowNet);
  const entries: ImportEntry[] = [];
  const readLines = (batch: LineBatch) => Promise.resolve(parseLines(batch));
  for await (const entry of readFile(Readable.from(chunks), { ...reading, publish, baseUrl }, readLines))
    entries.push(entry);
  await reading.world.fetcher.close();
  return entries;
}

/** What a reader needs, with no checkpoint of an earlier import. */
export async function startReading(allowNet: string[] = []): Promise<ReaderContext> {
  const fetcher = createFetcher({ version: '0.0.0', allowNet });
  const world = { work: inlineWork, fetcher, clock: systemClock, disk: async () => ({ used: 0, free: Infinity }) };
  const store = new MemoryLevel({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store;
  return { world, checkpoints: await Checkpoints.open({ ...world, store }, '', false) };
}

/** One of the archives that test/fixtures/archives/make.py wrote with the formats' own tools. */
export function archive(name: string): Buffer {
  return readFileSync(new URL(`../../fixtures/archives/${name}`, import.meta.url));
}

export const pagesIn = (entries: ImportEntry[]) => entries.flatMap((entry) => ('page' in entry ? entry.page : []));
export const urlsIn = (entries: ImportEntry[]) =>
  pagesIn(entries)
    .map(({ url }) => url)
    .sort();
export const aliasesIn = (entries: ImportEntry[]) =>
  Object.fromEntries(entries.flatMap((entry) => ('alias' in entry ? [[entry.alias.url, entry.alias.target]] : [])));
export const faultsIn = (entries: ImportEntry[]) =>
  entries.flatMap((entry) => ('fault' in entry ? `${describePlace(entry.place)}: ${entry.fault}` : []));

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
    '  <DT><H3>ReaderContext</H3>',
    '  <DL><p>',
    ...urls.map((url) => `    <DT><A HREF="${url}" ADD_DATE="1700000000">A page</A>`),
    '  </DL><p>',
    '</DL><p>\n',
  ].join('\n');
}
