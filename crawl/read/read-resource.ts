import { gunzipSync } from 'node:zlib';
import { decodeBody } from './charset.js';
import { finishExtraction } from './extraction.js';
import { type DocumentReader, FORMATS, MAX_BYTES, type PageType, tooLargeReason } from './formats.js';
import { readHtmlPage } from './html.js';
import { LISTING_ROOTS, listingStart, readTextSitemap, readXmlListing, rootElement } from './listing.js';
import type { FetchedResource, ReadResult, ResourceReader } from './resource.js';
import { sniffWithinLimit, withinLimit } from './sniff.js';
import { withWalls } from './wall.js';

export const readResource: ResourceReader = async (resource) => {
  const parsed = await read(resource).catch((error: Error) => `it could not be parsed: ${error.message}`);
  return typeof parsed === 'string' ? { kind: 'unreadable', reason: parsed } : parsed;
};

/** Chooses the reader for a body and runs it. A string is the reason why the body cannot be read. */
async function read(resource: FetchedResource): Promise<ReadResult | string> {
  const { url, headers, body } = resource;
  const sniffed = resource.listing ? withinLimit('listing', body.length) : sniffWithinLimit(url, headers, body);
  if ('reason' in sniffed) return sniffed.reason;
  const { format } = sniffed;
  if (format === 'listing') return readListing(resource);

  const row = FORMATS[format];
  if (row.syntax === 'zip') {
    const found = await (await import('./office.js')).readOffice(body);
    return typeof found === 'string' ? found : finishExtraction(found.extraction, found.type, resource);
  }
  if (row.syntax === 'binary') return runReader(format, row, body, resource);
  const text = decodeBody(body, row.syntax, headers['content-type']);
  const listing = row.mayBeListing && LISTING_ROOTS.get(rootElement(text));
  if (listing) return readXmlListing(text, url, listing);
  const parsed = await runReader(format, row, text, resource);
  return typeof parsed === 'string' || resource.isFile ? parsed : withWalls(parsed, text, resource);
}

/** The content decides whether a listing is XML, text or in fact an XHTML page, since types are often wrong. */
async function readListing(resource: FetchedResource): Promise<ReadResult | string> {
  const maxOutputLength = MAX_BYTES.listing;
  let { body } = resource;
  try {
    if (body[0] === 0x1f && body[1] === 0x8b) body = gunzipSync(body, { maxOutputLength });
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
  return runReader('html', { load: async () => readHtmlPage }, text, { ...resource, headers });
}

/** `input` is the bytes for a binary format, and the decoded text for any other. */
async function runReader<Input>(
  type: PageType,
  { load }: { load: () => Promise<DocumentReader<Input>> },
  input: Input,
  resource: FetchedResource,
): Promise<ReadResult | string> {
  const found = await (await load())(input, resource);
  return typeof found === 'string' ? found : finishExtraction(found, type, resource);
}
