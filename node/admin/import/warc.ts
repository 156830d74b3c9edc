import { isIP } from 'node:net';
import { parse as parseHostname } from 'tldts';
import { findingOf, formatOf, MAX_BODY_BYTES_OF, normaliseUrl } from '../../../crawl/mod.js';
import type { World } from '../../runtime/world.js';
import type { Bytes } from './bytes.js';
import { type Entry, type Item, SKIPPED } from './entry.js';
import { contentOf, type Message, parseMessage } from './http-message.js';
import { readRecords, type WarcRecord } from './warc-records.js';

/** Enough records under way to fill the workers' batches. */
const READ_AHEAD = 32;
const READ_AHEAD_BYTES = 4 * 1024 * 1024;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

type Tools = Pick<World, 'work' | 'fetcher'>;

/** A response or a resource, with the request that brought it if that is on record. */
interface Capture {
  record: WarcRecord;
  request?: WarcRecord;
}

/** The pages and redirects of a web archive, judged as the crawler would have judged them. */
export async function* readWarc(file: Bytes, world: Tools, publish: boolean): AsyncGenerator<Entry> {
  const underWay: { entry: Promise<Entry>; bytes: number }[] = [];
  for await (const capture of captures(file)) {
    if ('fault' in capture) {
      underWay.push({ entry: Promise.resolve({ place: { record: capture.number }, fault: capture.fault }), bytes: 0 });
    } else {
      const place = { record: capture.record.number };
      const entry = itemOf(capture, world, publish).then((item) => ({ place, ...item }));
      // A failure is thrown in its turn, below.
      entry.catch(() => {});
      underWay.push({ entry, bytes: capture.record.block.length });
    }
    while (underWay.length > READ_AHEAD || underWay.reduce((sum, { bytes }) => sum + bytes, 0) > READ_AHEAD_BYTES) {
      yield await underWay.shift()!.entry;
    }
  }
  for (const { entry } of underWay) yield await entry;
}

/** Archivers write a request either just before its response or just after it. */
async function* captures(file: Bytes): AsyncGenerator<Capture | { number: number; fault: string }> {
  let request: WarcRecord | undefined;
  let response: WarcRecord | undefined;
  for await (const record of readRecords(file, (start) => start.length <= 2 * limitOf(start))) {
    const type = 'fault' in record ? undefined : record.fields['warc-type']?.toLowerCase();
    const earlier = response;
    response = undefined;
    if (earlier !== undefined) {
      const paired = !('fault' in record) && type === 'request' && belongTogether(record, earlier);
      yield { record: earlier, request: paired ? record : undefined };
      if (paired) continue;
    }
    if ('fault' in record) yield record;
    else if (type === 'request') request = record;
    else if (type !== 'response' && type !== 'resource') continue;
    else if (request === undefined || !belongTogether(request, record)) response = record;
    else {
      yield { record, request };
      request = undefined;
    }
  }
  if (response !== undefined) yield { record: response };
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

/** A resource record is a body alone. */
function messageOf({ fields, block }: WarcRecord): Message {
  if (fields['warc-type']?.toLowerCase() !== 'resource') return parseMessage(block);
  return { firstLine: 'HTTP/1.1 200', headers: { 'content-type': fields['content-type'] ?? '' }, body: block };
}

/** The most bytes that a page of the record's type may have, or 0 if that type is not read. */
function limitOf(record: WarcRecord, { headers }: Message = messageOf(record)): number {
  const format = formatOf(targetOf(record), headers);
  return format === undefined ? 0 : MAX_BODY_BYTES_OF[format];
}

async function itemOf({ record, request }: Capture, world: Tools, publish: boolean): Promise<Item> {
  const target = targetOf(record);
  // Archivers also keep their logs and DNS answers. A page that a POST brought is not the page at its URL.
  const asked = request && parseMessage(request.block);
  if (/^(?!https?:)[a-z][a-z\d+.-]*:/i.test(target) || /^(?!GET )[A-Z]+ /.test(asked?.firstLine ?? '')) return SKIPPED;
  const url = normaliseUrl(target);
  if (url === undefined) return { fault: 'its WARC-Target-URI is missing, malformed or too long; correct it' };
  const message = messageOf(record);
  const { headers } = message;
  const status = Number(/^HTTP\/\S+ +(\d{3})/.exec(message.firstLine)?.[1]);
  if (Number.isNaN(status)) return { fault: `the record of ${url} holds no HTTP response; archive the page again` };
  const location =
    REDIRECTS.has(status) && 'location' in headers ? normaliseUrl(utf8(headers.location), url) : undefined;
  const limit = limitOf(record, message);
  if (
    location === undefined &&
    (limit === 0 || (status !== 200 && status !== 203) || url === new URL('/robots.txt', url).href)
  )
    return SKIPPED;

  const body = location === undefined ? await bodyOf(record, message, limit) : Buffer.alloc(0);
  if (typeof body === 'string') return { fault: `${url} is left out, as ${body}; crawl it, or archive it again` };
  const isPrivate = !publish || isPersonal(asked, message) || !(await isPublic(url, record, world));
  const answer = { kind: 'response', status, headers: { ...headers }, body, location, private: isPrivate } as const;
  const finding = await findingOf({ url }, answer, world.work.read, 0);
  if (finding.kind === 'page') return { page: finding.page, private: isPrivate };
  if (finding.kind !== 'redirect' || finding.to === url) return SKIPPED;
  return { alias: { url, target: finding.to }, private: isPrivate };
}

async function bodyOf(record: WarcRecord, message: Message, limit: number): Promise<Buffer | string> {
  if (record.block.length < record.length) return `it is larger than the limit of ${limit / 2 ** 20} MiB`;
  if ('warc-segment-number' in record.fields) return 'it is split over several records';
  return contentOf(message, limit, 'warc-truncated' in record.fields);
}

/** A cookie alone says little, since crawlers return them too. */
function isPersonal(request: Message | undefined, response: Message): boolean {
  const { authorization, cookie } = request?.headers ?? {};
  const forOneUser = /\b(?:private|no-store)\b/i.test(response.headers['cache-control'] ?? '');
  return authorization !== undefined || (cookie !== undefined && forOneUser);
}

/** It goes by the address that the page came from then. No name is looked up, as today's answer would say nothing. */
async function isPublic(url: string, { fields }: WarcRecord, { fetcher }: Tools): Promise<boolean> {
  const { hostname } = new URL(url);
  const addresses = [hostname.replace(/^\[|\]$/g, ''), fields['warc-ip-address'] ?? ''].filter((text) => isIP(text));
  if (addresses.length === 0) {
    const { isIcann, domain, publicSuffix } = parseHostname(hostname);
    return isIcann === true && domain !== null && !publicSuffix?.endsWith('arpa');
  }
  const places = await Promise.all(
    addresses.map((ip) => fetcher.resolve(`http://${isIP(ip) === 6 ? `[${ip}]` : ip}/`)),
  );
  return places.every((place) => place.kind === 'address' && place.shareable);
}

function utf8(field: string): string {
  return Buffer.from(field, 'latin1').toString();
}
