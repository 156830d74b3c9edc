import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { type Document, type PageId, pageId } from '../index/mod.js';
import type { Notary } from './notary.js';
import type { PeerId } from './transport.js';
import { PageContent, PageHeader, PageLinks, PageRecord, type StoredLink } from './wire/page.js';

/** Leaves room in a message for one whole record and what goes around it. */
export const MAX_BODY_BYTES: number = 3 * 1024 * 1024;
const MAX_INFLATED_BYTES = 16 * 1024 * 1024;
const MAX_HEADER_BYTES = 16 * 1024;
export const MAX_TITLE_LENGTH = 500;
/** The limits of `PageContent` and `PageLinks`. */
const MAX_HEADINGS = 20_000;
const MAX_IMAGES = 20_000;
const MAX_LINKS = 50_000;
/** Within a tenth of the default level's size, for half its time. */
const DEFLATE_LEVEL = 3;

export interface StoredPage extends Document {
  links: StoredLink[];
  noarchive: boolean;
  nosnippet: boolean;
}

export type PageBody = Pick<PageRecord, 'content' | 'links'>;

export const NO_BODY: PageBody = { content: new Uint8Array(), links: new Uint8Array() };

/** A decoded record. Whether its signature holds is for `isAuthentic` to say. */
export interface OpenRecord extends PageBody {
  id: PageId;
  signer: PeerId;
  header: PageHeader;
  wire: PageRecord;
}

/** Returns the reason if the page is past a limit. */
export function packBody(page: StoredPage): PageBody | string {
  const counts = [
    ['headings', page.headings.length, MAX_HEADINGS],
    ['images', page.images.length, MAX_IMAGES],
    ['links', page.links.length, MAX_LINKS],
  ] as const;
  for (const [name, count, limit] of counts) if (count > limit) return `the page has more than ${limit} ${name}`;
  const parts = [PageContent.encode({ ...page, text: Buffer.from(page.text) }), PageLinks.encode(page)];
  if (parts.some((part) => part.length > MAX_INFLATED_BYTES)) return 'the page holds more than 16 MiB of text';
  // Copied, because zlib's result is a view of a larger buffer.
  const [content, links] = parts.map((part) => new Uint8Array(deflateRawSync(part, { level: DEFLATE_LEVEL })));
  return content.length + links.length > MAX_BODY_BYTES ? 'the page is over 3 MiB compressed' : { content, links };
}

export function hashBody({ content, links }: PageBody): Uint8Array<ArrayBuffer> {
  return createHash('sha256').update(`${content.length}:`).update(content).update(links).digest();
}

export function signRecord(notary: Notary, header: PageHeader, body: PageBody): Uint8Array<ArrayBuffer> {
  const { signer, payload, signature } = notary.sign('page', PageHeader.encode(header));
  return PageRecord.encode({ signer, header: payload, signature, content: body.content, links: body.links });
}

/** Throws if the bytes are no record. */
export function openRecord(bytes: Uint8Array): OpenRecord {
  const wire = PageRecord.decode(bytes);
  if (wire.header.length > MAX_HEADER_BYTES) throw new RangeError('the header is too long');
  const header = PageHeader.decode(wire.header);
  return { id: pageId(header.url), signer: wire.signer, header, content: wire.content, links: wire.links, wire };
}

/** The record without its body: enough to check who vouches for a URL and title. */
export function headerOf(record: OpenRecord): Uint8Array<ArrayBuffer> {
  return PageRecord.encode({ ...record.wire, ...NO_BODY });
}

export function isAuthentic(notary: Notary, { wire }: OpenRecord): boolean {
  return notary.verify('page', { signer: wire.signer, payload: wire.header, signature: wire.signature });
}

export function isIntact(record: OpenRecord): boolean {
  return (
    record.content.length + record.links.length <= MAX_BODY_BYTES &&
    Buffer.compare(hashBody(record), record.header.hash) === 0
  );
}

/** Undefined for a body that its signer made unreadable. Every replica then passes over it alike. */
export function unpackContent(record: OpenRecord): Omit<StoredPage, 'links'> | undefined {
  try {
    const content = PageContent.decode(inflate(record.content));
    const text = Buffer.from(content.text.buffer, content.text.byteOffset, content.text.length).toString();
    return { ...content, text, url: record.header.url, title: record.header.title };
  } catch {
    return undefined;
  }
}

export function unpackLinks(record: OpenRecord): StoredLink[] {
  try {
    return PageLinks.decode(inflate(record.links)).links;
  } catch {
    return [];
  }
}

function inflate(bytes: Uint8Array): Buffer {
  return inflateRawSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES });
}
