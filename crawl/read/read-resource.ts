import { gunzipSync } from 'node:zlib';
import { fileTypeFromBuffer } from 'file-type';
import { decodeBody } from './charset.js';
import { finishExtraction } from './extraction.js';
import {
  type DocumentReader,
  formatOf,
  FORMATS,
  MAX_BYTES,
  type PageType,
  pageTypeOf,
  tooLargeReason,
} from './formats.js';
import { LISTING_ROOTS, listingStart, readTextSitemap, readXmlListing, rootElement } from './listing.js';
import { mediaTypeOf } from './media-type.js';
import type { FetchedResource, ReadResult, ResourceReader } from './resource.js';
import { withWalls } from './wall.js';

export const readResource: ResourceReader = async (resource) => {
  const parsed = await read(resource).catch((error: Error) => `it could not be parsed: ${error.message}`);
  return typeof parsed === 'string' ? { kind: 'unreadable', reason: parsed } : parsed;
};

/** Chooses the reader for a body and runs it. A string is the reason why the body cannot be read. */
async function read(resource: FetchedResource): Promise<ReadResult | string> {
  const { url, headers, body } = resource;
  const declared = resource.listing ? 'listing' : formatOf(url, headers);
  if (declared === undefined) return `its type, ${mediaTypeOf(headers)}, is not read`;
  const detected = (await fileTypeFromBuffer(body))?.mime ?? '';
  const format = (resource.listing ? undefined : binaryTypeOf(detected, body)) ?? declared;
  if (body.length > MAX_BYTES[format]) return tooLargeReason(MAX_BYTES[format]);
  if (format === 'listing') return readListing(resource, detected === 'application/gzip');

  const type = format === 'unknown' ? 'html' : format;
  const row = FORMATS[type];
  if (row.syntax === 'binary') return runReader(type, body, resource);
  const text = decodeBody(body, row.syntax, headers['content-type']);
  if (isBinary(text)) return 'it is binary data, or text in a charset that it does not declare';
  const root = rootElement(text);
  const listing = row.mayBeListing && LISTING_ROOTS.get(root);
  if (listing) return readXmlListing(text, url, listing);
  const parsed = await runReader(format === 'unknown' && root === '' ? 'txt' : type, text, resource);
  return typeof parsed === 'string' ? parsed : withWalls(parsed, text, resource);
}

/** Only a binary format overrides the declared type, because text can start like almost any kind of file. */
function binaryTypeOf(detected: string, body: Uint8Array): PageType | undefined {
  const type = pageTypeOf(detected);
  const row = type && FORMATS[type];
  if (row?.syntax !== 'binary') return undefined;
  const { signature = '' } = row;
  return String.fromCharCode(...body.subarray(0, signature.length)) === signature ? type : undefined;
}

/** The content decides whether a listing is XML, text or in fact an XHTML page, since types are often wrong. */
async function readListing(resource: FetchedResource, gzipped: boolean): Promise<ReadResult | string> {
  const maxOutputLength = MAX_BYTES.listing;
  let { body } = resource;
  try {
    if (gzipped) body = gunzipSync(body, { maxOutputLength });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    return code === 'ERR_BUFFER_TOO_LARGE' ? tooLargeReason(maxOutputLength) : `its gzip stream is broken: ${message}`;
  }
  const text = decodeBody(body, 'markup', resource.headers['content-type']);
  const root = rootElement(text);
  const xml = root === 'html' || LISTING_ROOTS.has(root) ? text : text.slice(Math.max(0, listingStart(text)));
  const listing = LISTING_ROOTS.get(rootElement(xml));
  if (listing !== undefined) return readXmlListing(xml, resource.url, listing);
  if (root === '') return readTextSitemap(text, resource.url);
  if (root !== 'html' || resource.listing) return `it is neither a sitemap nor a feed, but <${root}>`;
  if (body.length > MAX_BYTES.html) return tooLargeReason(MAX_BYTES.html);
  const headers = { ...resource.headers, 'content-type': 'application/xhtml+xml' };
  return runReader('html', text, { ...resource, headers });
}

/** `input` is the bytes for a binary format, and the decoded text for any other. */
async function runReader<Input>(type: PageType, input: Input, resource: FetchedResource): Promise<ReadResult | string> {
  const reader = (await FORMATS[type].load()) as DocumentReader<Input>;
  const found = await reader(input, resource);
  return typeof found === 'string' ? found : finishExtraction(found, type, FORMATS[type], resource);
}

/** A stray NUL occurs in real pages, but several near the start do not. */
function isBinary(text: string): boolean {
  return text.slice(0, 1024).split('\0', 4).length === 4;
}
