import {
  FORMATS,
  formatOf,
  interpretResponse,
  maxBytesBeforeSniffing,
  normaliseUrl,
  sniffWithinLimit,
  tooLargeReason,
  wallBehindRedirect,
} from '../../../crawl/mod.js';
import type { ByteStream } from './bytes.js';
import { type ImportEntry, type ImportItem, SKIPPED } from './entry.js';
import { decodeBody, type HttpMessage, parseMessage } from './http-message.js';
import { isPublic } from './public-address.js';
import { ReadAhead, type ReaderContext } from './reader-context.js';
import { readRecords, type RecordFault, type WarcRecord } from './warc-records.js';
import { pageOfConversion } from './wet.js';

const MAX_WALLS = 1000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const OTHER_SCHEME = /^(?!https?:)[a-z][a-z\d+.-]*:/i;
const BAD_TARGET = { fault: 'its WARC-Target-URI is missing, malformed or too long; correct it' };

/** `wallAt` is the URL of a record that holds a wall or a server's error, and so no news of a page. */
type WarcItem = ImportItem & { wallAt?: string };
type PlacedItem = WarcItem & { place: { record: number } };

/** A response, resource or conversion record, with its request record if the archive has one. */
interface WarcCapture {
  record: WarcRecord;
  request?: WarcRecord;
}

/** Yields the pages and redirects of a web archive, applying the crawler's own rules on what to index. */
export async function* readWarc(
  file: ByteStream,
  reading: ReaderContext,
  numbering?: { records: number },
): AsyncGenerator<ImportEntry> {
  const ahead = new ReadAhead<PlacedItem>();
  const walls = new Set<string>();
  for await (const capture of captures(file, numbering)) {
    if ('fault' in capture) ahead.add({ place: { record: capture.number }, fault: capture.fault });
    else if (!reading.checkpoints.isStored(capture.record.number)) {
      const place = { record: capture.record.number };
      const item =
        typeOf(capture.record) === 'conversion' ? convertedItemOf(capture.record, reading) : itemOf(capture, reading);
      ahead.add(
        item.then((read) => ({ place, ...read })),
        capture.record.block.length,
      );
    }
    while (ahead.isFull) yield await takeFirst(ahead, walls, reading);
  }
  while (!ahead.isEmpty) yield await takeFirst(ahead, walls, reading);
}

/**
 * Takes the next entry. A redirect to a wall counts as temporary, so that it replaces no page. An archiver fetches the
 * target soon after the redirect, unless it has done so before, and `walls` remembers those.
 */
async function takeFirst(
  ahead: ReadAhead<PlacedItem>,
  walls: Set<string>,
  reading: ReaderContext,
): Promise<ImportEntry> {
  const { wallAt, ...entry } = await ahead.takeFirst();
  if (wallAt !== undefined && walls.size < MAX_WALLS && !walls.has(wallAt)) {
    walls.add(wallAt);
    reading.checkpoints.readAgain(entry.place.record);
  }
  if (!('alias' in entry)) return entry;
  let { target } = entry.alias;
  for (const pending of ahead.entries()) {
    const later = await pending;
    if ('alias' in later && later.alias.url === target) target = later.alias.target;
    else if ('page' in later && later.page.url === target) return entry;
    else if (later.wallAt === target) return { ...entry, temporary: true };
  }
  const isWall = walls.has(target) || wallBehindRedirect(entry.alias.url, target) !== undefined;
  return isWall ? { ...entry, temporary: true } : entry;
}

/** Pairs responses with their requests, which archivers write either just before or just after them. */
async function* captures(file: ByteStream, numbering?: { records: number }): AsyncGenerator<WarcCapture | RecordFault> {
  let request: WarcRecord | undefined;
  let response: WarcRecord | undefined;
  let hasResponses = false;
  for await (const record of readRecords(file, (start) => start.length <= 2 * limitOf(start), numbering)) {
    const type = 'fault' in record ? undefined : typeOf(record);
    hasResponses ||= type === 'response';
    const earlier = response;
    response = undefined;
    if (earlier !== undefined) {
      const paired = !('fault' in record) && type === 'request' && belongTogether(record, earlier);
      yield { record: earlier, request: paired ? record : undefined };
      if (paired) continue;
    }
    if ('fault' in record) yield record;
    else if (type === 'request') request = record;
    // Beside the responses themselves, a conversion would replace a page by its bare text.
    else if (type === 'conversion' && !hasResponses) yield { record };
    else if (type !== 'response' && type !== 'resource') continue;
    else if (request === undefined || !belongTogether(request, record)) response = record;
    else {
      yield { record, request };
      request = undefined;
    }
  }
  if (response !== undefined) yield { record: response };
}

function typeOf({ fields }: WarcRecord): string | undefined {
  return fields['warc-type']?.toLowerCase();
}

function belongTogether({ fields: a }: WarcRecord, { fields: b }: WarcRecord): boolean {
  const links = `${a['warc-concurrent-to'] ?? ''}${b['warc-concurrent-to'] ?? ''}`;
  if (links === '') return a['warc-target-uri'] === b['warc-target-uri'];
  return links.includes(a['warc-record-id']) || links.includes(b['warc-record-id']);
}

/** WARC 1.0's grammar puts the address in angle brackets, which wget follows. */
function targetOf({ fields }: WarcRecord): string {
  return utf8(fields['warc-target-uri'] ?? '').replace(/^<(.*)>$/, '$1');
}

/** A resource or conversion record holds a body without HTTP headers, so it is treated as a 200 response. */
function messageOf(record: WarcRecord): HttpMessage {
  const { fields, block } = record;
  if (typeOf(record) !== 'resource' && typeOf(record) !== 'conversion') return parseMessage(block);
  return { firstLine: 'HTTP/1.1 200', headers: { 'content-type': fields['content-type'] ?? '' }, body: block };
}

/** Returns the size limit for a page of the record's media type, or 0 if that type is not indexed. */
function limitOf(record: WarcRecord, { headers }: HttpMessage = messageOf(record)): number {
  const format = formatOf(targetOf(record), headers);
  return format === undefined ? 0 : maxBytesBeforeSniffing(format);
}

async function convertedItemOf(record: WarcRecord, { world, publish }: ReaderContext): Promise<WarcItem> {
  const target = targetOf(record);
  if (OTHER_SCHEME.test(target) || !/^(?:text\/plain|$)/i.test(record.fields['content-type'] ?? '')) return SKIPPED;
  const url = normaliseUrl(target);
  if (url === undefined) return BAD_TARGET;
  if (record.length > FORMATS.txt.maxBytes || record.block.length < record.length)
    return { fault: `${url} is left out, as ${tooLargeReason(FORMATS.txt.maxBytes)}` };
  const page = pageOfConversion(url, record);
  if (page === undefined) return SKIPPED;
  return { page, private: !publish || !(await isPublic(url, world.fetcher, record.fields['warc-ip-address'])) };
}

async function itemOf({ record, request }: WarcCapture, { world, publish }: ReaderContext): Promise<WarcItem> {
  const target = targetOf(record);
  // Skip the archiver's own logs and DNS records, and responses to methods other than GET.
  const asked = request && parseMessage(request.block);
  if (OTHER_SCHEME.test(target) || /^(?!GET )[A-Z]+ /.test(asked?.firstLine ?? '')) return SKIPPED;
  const url = normaliseUrl(target);
  if (url === undefined) return BAD_TARGET;
  const message = messageOf(record);
  const { headers } = message;
  const status = Number(/^HTTP\/\S+ +(\d{3})/.exec(message.firstLine)?.[1]);
  if (Number.isNaN(status)) return { fault: `the record of ${url} holds no HTTP response; archive the page again` };
  const location =
    REDIRECTS.has(status) && 'location' in headers ? normaliseUrl(utf8(headers.location), url) : undefined;
  const limit = limitOf(record, message);
  const isPage = limit > 0 && (status === 200 || status === 203) && url !== new URL('/robots.txt', url).href;
  const isNoNews = status === 202 || (status >= 401 && status !== 404 && status !== 410);
  if (location === undefined && !isPage) return isNoNews ? { ...SKIPPED, wallAt: url } : SKIPPED;

  const body = location === undefined ? await bodyOf(record, message, limit) : Buffer.alloc(0);
  if (typeof body === 'string') return { fault: `${url} is left out, as ${body}; crawl it, or archive it again` };
  const isPrivate =
    !publish || isPersonal(asked, message) || !(await isPublic(url, world.fetcher, record.fields['warc-ip-address']));
  const answer = { kind: 'response', status, headers: { ...headers }, body, location, private: isPrivate } as const;
  const finding = await interpretResponse({ url }, answer, world.work.read, world.clock.now());
  if (finding.kind === 'wall') return { ...SKIPPED, wallAt: url };
  if (finding.kind === 'page') return { page: finding.page, private: isPrivate };
  if (finding.kind !== 'redirect' || finding.to === url) return SKIPPED;
  return { alias: { url, target: finding.to }, private: isPrivate, ...(finding.temporary && { temporary: true }) };
}

async function bodyOf(record: WarcRecord, message: HttpMessage, limit: number): Promise<Buffer | string> {
  if (record.block.length < record.length) return tooLargeReason(limit);
  if ('warc-segment-number' in record.fields) return 'it is split over several records';
  const body = await decodeBody(message, limit, 'warc-truncated' in record.fields);
  if (typeof body === 'string') return body;
  const sniffed = sniffWithinLimit(targetOf(record), message.headers, body);
  return 'reason' in sniffed && sniffed.isTooLarge ? sniffed.reason : body;
}

/** Tells whether a page needed a login. A cookie alone does not show that, because crawlers send cookies too. */
function isPersonal(request: HttpMessage | undefined, response: HttpMessage): boolean {
  const { authorization, cookie } = request?.headers ?? {};
  const forOneUser = /\b(?:private|no-store)\b/i.test(response.headers['cache-control'] ?? '');
  return authorization !== undefined || (cookie !== undefined && forOneUser);
}

function utf8(field: string): string {
  return Buffer.from(field, 'latin1').toString();
}
