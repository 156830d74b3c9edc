import { createHash } from 'node:crypto';
import { type PageId, pageId } from '../../index/mod.js';
import type { PeerId } from '../model/transport.js';
import { PageHeader, PageRecord } from '../wire/page.js';
import type { RecordSigner } from './record-signer.js';

/** This limit leaves room in a message for one whole record and its framing. */
export const MAX_BODY_BYTES: number = 3 * 1024 * 1024;
const MAX_HEADER_BYTES = 16 * 1024;
export const MAX_TITLE_LENGTH = 500;

export type PageBody = Pick<PageRecord, 'content' | 'links'>;

export const NO_BODY: PageBody = { content: new Uint8Array(), links: new Uint8Array() };

/** This is a decoded record. Its signature is unchecked until `isAuthentic` is called. */
export interface OpenRecord extends PageBody {
  id: PageId;
  signer: PeerId;
  header: PageHeader;
  wire: PageRecord;
}

export function hashBody({ content, links }: PageBody): Uint8Array<ArrayBuffer> {
  return createHash('sha256').update(`${content.length}:`).update(content).update(links).digest();
}

export function signRecord(recordSigner: RecordSigner, header: PageHeader, body: PageBody): Uint8Array<ArrayBuffer> {
  const { signer, payload, signature } = recordSigner.sign('page', PageHeader.encode(header));
  return PageRecord.encode({ signer, header: payload, signature, content: body.content, links: body.links });
}

/** Throws if the bytes are no record. */
export function openRecord(bytes: Uint8Array): OpenRecord {
  const wire = PageRecord.decode(bytes);
  if (wire.header.length > MAX_HEADER_BYTES) throw new RangeError('the header is too long');
  const header = PageHeader.decode(wire.header);
  return { id: pageId(header.url), signer: wire.signer, header, content: wire.content, links: wire.links, wire };
}

/** Encodes the record without its body, which is enough to check who signed a URL and title. */
export function headerOf(record: OpenRecord): Uint8Array<ArrayBuffer> {
  return PageRecord.encode({ ...record.wire, ...NO_BODY });
}

export function isAuthentic(recordSigner: RecordSigner, { wire }: OpenRecord): boolean {
  return recordSigner.verify('page', { signer: wire.signer, payload: wire.header, signature: wire.signature });
}

export function isIntact(record: OpenRecord): boolean {
  return (
    record.content.length + record.links.length <= MAX_BODY_BYTES &&
    Buffer.compare(hashBody(record), record.header.hash) === 0
  );
}
