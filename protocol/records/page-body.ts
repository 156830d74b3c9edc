import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Document } from '../../index/mod.js';
import { tryDecode } from '../model/method.js';
import { PageContent, PageExtras, PageLinks, type StoredLink } from '../wire/page.js';
import { MAX_BODY_BYTES, type OpenRecord, type PageBody } from './page-record.js';
import {
  blocksFault,
  inUnits,
  packBlocks,
  packRanges,
  type StoredBlock,
  type StoredRange,
  unpackBlocks,
  unpackRanges,
} from './page-structure.js';

const MAX_INFLATED_BYTES = 16 * 1024 * 1024;
/** Content is deflated in chunks of this size, so that a snippet costs no more in a long page than in a short one. */
const CHUNK_BYTES = 16 * 1024;
/** These must equal the limits of `PageExtras` and `PageLinks` in page.proto. */
const MAX_HEADINGS = 20_000;
const MAX_IMAGES = 20_000;
const MAX_LINKS = 50_000;
const MAX_REST_BYTES = 512 * 1024;
const MAX_UINT32 = 0xffffffff;
const NO_BYTES = new Uint8Array(0);
/** This level takes half the time of the default one, and its output is at most a tenth larger. */
const DEFLATE_LEVEL = 3;

export interface StoredPage extends Document {
  links: StoredLink[];
  noarchive: boolean;
  nosnippet: boolean;
  maxSnippet?: number;
  blocks?: StoredBlock[];
  unquotable?: StoredRange[];
  published?: number;
  modified?: number;
  extractor?: number;
}

/** This is as much of a record as unpacking needs. */
export type TitledBody = PageBody & { header: Pick<OpenRecord['header'], 'url' | 'title'> };

/** Returns the reason if the page is past a limit. Blocks that do not fit the text are left out, and the text is kept. */
export function packBody(page: StoredPage): PageBody | string {
  const counts = [
    ['headings', page.headings.length, MAX_HEADINGS],
    ['images', page.images.length, MAX_IMAGES],
    ['links', page.links.length, MAX_LINKS],
  ] as const;
  for (const [name, count, limit] of counts) if (count > limit) return `the page has more than ${limit} ${name}`;
  const { blocks = [], unquotable = [], maxSnippet = -1 } = page;
  const rest = Buffer.from(page.rest ?? '');
  if (rest.length > MAX_REST_BYTES) return 'the page holds more than 512 KiB of comments and furniture';
  const table = blocksFault(page.text, blocks) === undefined ? packBlocks(page.text, blocks) : NO_BYTES;
  const text = Buffer.from(page.text);
  const plain = Buffer.concat([text, PageExtras.encode(page)]);
  const plainLinks = PageLinks.encode(page);
  if (Math.max(plain.length, plainLinks.length, table.length) > MAX_INFLATED_BYTES)
    return 'the page holds more than 16 MiB of text';
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let at = 0; at < plain.length; at += CHUNK_BYTES) chunks.push(deflate(plain.subarray(at, at + CHUNK_BYTES)));
  const { language, type, description, date, noarchive, nosnippet, published, modified } = page;
  const packed = {
    language,
    type,
    description,
    date,
    noarchive,
    nosnippet,
    published,
    modified,
    textBytes: text.length,
    chunks,
    blocks: deflate(table),
    unquotable: packRanges(page.text, unquotable),
    rest: deflate(rest),
    extractor: page.extractor || undefined,
    maxSnippet: maxSnippet >= 0 ? Math.min(maxSnippet, MAX_UINT32) : undefined,
  };
  // The bytes are copied, because each result is a view of a larger buffer.
  const content = new Uint8Array(PageContent.encode(packed));
  const links = new Uint8Array(deflate(plainLinks));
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
export function unpackText(content: PageContent, from: number, to: number): string | undefined {
  return unpackBytes(content, from, to)
    ?.toString()
    .replace(/\ufffd$/, '');
}

/** Returns the text's bytes between two offsets. `inflated` keeps the chunks, by their numbers, for further calls. */
export function unpackBytes(
  { chunks, textBytes }: PageContent,
  from: number,
  to: number,
  inflated = new Map<number, Buffer>(),
): Buffer | undefined {
  const first = Math.floor(from / CHUNK_BYTES);
  const end = Math.max(from, Math.min(to, textBytes));
  const skipped = first * CHUNK_BYTES;
  return tryDecode(() => {
    const parts = chunks.slice(first, Math.ceil(end / CHUNK_BYTES)).map((chunk, i) => {
      if (!inflated.has(first + i)) inflated.set(first + i, inflateChunks([chunk]));
      return inflated.get(first + i)!;
    });
    return (parts.length === 1 ? parts[0] : Buffer.concat(parts)).subarray(from - skipped, end - skipped);
  });
}

/**
 * Returns the blocks with offsets in bytes, and inflates no text. There are none if the table is absent or malformed.
 * Given a range, it returns the blocks within it, and before it only those that tell where sections start.
 */
export function peekBlocks({ blocks, textBytes }: PageContent, within?: StoredRange): StoredBlock[] {
  return tryDecode(() => unpackBlocks(inflate(blocks, MAX_INFLATED_BYTES), textBytes, within)) ?? [];
}

/** Returns the unquotable ranges with offsets in bytes. A malformed table forbids the whole text. */
export function peekUnquotable({ unquotable, textBytes }: PageContent): StoredRange[] {
  return tryDecode(() => unpackRanges(unquotable, textBytes)) ?? [{ start: 0, end: textBytes }];
}

/** Unpacks all but the links. Where the structure does not fit the text, the page is one paragraph. */
export function unpackContent(record: TitledBody): Omit<StoredPage, 'links'> | undefined {
  return tryDecode(() => {
    const content = PageContent.decode(record.content);
    const { chunks, textBytes, blocks: _blocks, unquotable: _unquotable, rest: packedRest, ...facts } = content;
    const plain = inflateChunks(chunks);
    const bytes = plain.subarray(0, textBytes);
    const text = bytes.toString();
    const blocks = tryDecode(() => inUnits(bytes, peekBlocks(content))) ?? [];
    const unquotable = tryDecode(() => inUnits(bytes, peekUnquotable(content))) ?? [{ start: 0, end: text.length }];
    const rest = tryDecode(() => inflate(packedRest, MAX_REST_BYTES).toString());
    const { url, title } = record.header;
    return {
      ...facts,
      ...PageExtras.decode(plain.subarray(textBytes)),
      ...(blocks.length > 0 && blocksFault(text, blocks) === undefined && { blocks }),
      ...(unquotable.length > 0 && { unquotable }),
      ...(rest && { rest }),
      text,
      url,
      title,
    };
  });
}

export function unpackLinks({ links }: PageBody): StoredLink[] {
  return tryDecode(() => PageLinks.decode(inflate(links, MAX_INFLATED_BYTES)).links) ?? [];
}

/** Empty input stays empty, so that a part which a page lacks takes no room in its record. */
function deflate(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  // A small buffer for the output comes from Node's pool, where the default one would be allocated for each call.
  const chunkSize = Math.min(CHUNK_BYTES, 64 + Math.ceil(0.7 * bytes.length));
  return bytes.length === 0 ? NO_BYTES : deflateRawSync(bytes, { level: DEFLATE_LEVEL, chunkSize });
}

function inflate(bytes: Uint8Array, maxOutputLength: number): Buffer {
  return bytes.length === 0 ? Buffer.alloc(0) : inflateRawSync(bytes, { maxOutputLength });
}

function inflateChunks(chunks: Uint8Array[]): Buffer {
  // With a buffer larger than any chunk, zlib never allocates a second one.
  const options = { maxOutputLength: CHUNK_BYTES, chunkSize: CHUNK_BYTES + 1 };
  const parts = chunks.map((chunk) => inflateRawSync(chunk, options));
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}
