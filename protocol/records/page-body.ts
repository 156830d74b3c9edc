import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Document } from '../../index/mod.js';
import { tryDecode } from '../model/method.js';
import { PageContent, PageExtras, PageLinks, type StoredLink } from '../wire/page.js';
import { MAX_BODY_BYTES, type OpenRecord, type PageBody } from './page-record.js';

const MAX_INFLATED_BYTES = 16 * 1024 * 1024;
/** Content is deflated in blocks of this size, so that a snippet costs no more in a long page than in a short one. */
const BLOCK_BYTES = 16 * 1024;
/** These must equal the limits of `PageExtras` and `PageLinks` in page.proto. */
const MAX_HEADINGS = 20_000;
const MAX_IMAGES = 20_000;
const MAX_LINKS = 50_000;
/** This level takes half the time of the default one, and its output is at most a tenth larger. */
const DEFLATE_LEVEL = 3;

export interface StoredPage extends Document {
  links: StoredLink[];
  noarchive: boolean;
  nosnippet: boolean;
}

/** This is as much of a record as unpacking needs. */
export type TitledBody = PageBody & { header: Pick<OpenRecord['header'], 'url' | 'title'> };

/** Returns the reason if the page is past a limit. */
export function packBody(page: StoredPage): PageBody | string {
  const counts = [
    ['headings', page.headings.length, MAX_HEADINGS],
    ['images', page.images.length, MAX_IMAGES],
    ['links', page.links.length, MAX_LINKS],
  ] as const;
  for (const [name, count, limit] of counts) if (count > limit) return `the page has more than ${limit} ${name}`;
  const text = Buffer.from(page.text);
  const plain = Buffer.concat([text, PageExtras.encode(page)]);
  const plainLinks = PageLinks.encode(page);
  if (Math.max(plain.length, plainLinks.length) > MAX_INFLATED_BYTES) return 'the page holds more than 16 MiB of text';
  const blocks: Uint8Array<ArrayBuffer>[] = [];
  for (let at = 0; at < plain.length; at += BLOCK_BYTES) blocks.push(deflate(plain.subarray(at, at + BLOCK_BYTES)));
  // The bytes are copied, because each result is a view of a larger buffer.
  const content = new Uint8Array(PageContent.encode({ ...page, textBytes: text.length, blocks }));
  const links = new Uint8Array(page.links.length === 0 ? [] : deflate(plainLinks));
  return content.length + links.length > MAX_BODY_BYTES ? 'the page is over 3 MiB compressed' : { content, links };
}

/**
 * Decodes a page's content without inflating its text. Like the functions below, it returns nothing for a body that its
 * signer made unreadable, so that every replica skips such a page alike.
 */
export function peekContent({ content }: Pick<PageBody, 'content'>): PageContent | undefined {
  return tryDecode(() => PageContent.decode(content));
}

/** Returns the text between two UTF-8 offsets. A character that is cut at the end is left out. */
export function unpackText({ blocks, textBytes }: PageContent, from: number, to: number): string | undefined {
  const first = Math.floor(from / BLOCK_BYTES);
  const end = Math.min(to, textBytes);
  const skipped = first * BLOCK_BYTES;
  const text = tryDecode(() => inflateBlocks(blocks.slice(first, Math.ceil(end / BLOCK_BYTES))));
  return text?.toString('utf8', from - skipped, end - skipped).replace(/\ufffd$/, '');
}

export function unpackContent(record: TitledBody): Omit<StoredPage, 'links'> | undefined {
  return tryDecode(() => {
    const { blocks, textBytes, ...facts } = PageContent.decode(record.content);
    const plain = inflateBlocks(blocks);
    const { url, title } = record.header;
    return {
      ...facts,
      ...PageExtras.decode(plain.subarray(textBytes)),
      text: plain.toString('utf8', 0, textBytes),
      url,
      title,
    };
  });
}

export function unpackLinks({ links }: PageBody): StoredLink[] {
  if (links.length === 0) return [];
  return tryDecode(() => PageLinks.decode(inflateRawSync(links, { maxOutputLength: MAX_INFLATED_BYTES })).links) ?? [];
}

function deflate(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  return deflateRawSync(bytes, { level: DEFLATE_LEVEL });
}

function inflateBlocks(blocks: Uint8Array[]): Buffer {
  // With a chunk larger than any block, zlib never allocates a second one.
  const options = { maxOutputLength: BLOCK_BYTES, chunkSize: BLOCK_BYTES + 1 };
  const parts = blocks.map((block) => inflateRawSync(block, options));
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}
