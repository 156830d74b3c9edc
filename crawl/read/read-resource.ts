import { gunzipSync } from 'node:zlib';
import { decodeMarkup, decodeText } from './charset.js';
import { finishDraft } from './draft.js';
import { formatOf, MAX_BYTES, mediaTypeOf, sizeInWords, type Format } from './format.js';
import { MAX_OPEN_ELEMENTS, readHtml } from './html.js';
import { listingFormat, listingStart, readTextSitemap, readXmlListing, rootElement } from './listing.js';
import { readPlainText } from './plain-text.js';
import type { Reader, Reading, Resource } from './reading.js';
import { select } from './selectors.js';

export const readResource: Reader = async (resource) => {
  try {
    return await read(resource);
  } catch (error) {
    return unreadable(`it could not be parsed: ${(error as Error).message}`);
  }
};

async function read(resource: Resource): Promise<Reading> {
  const { url, headers, body } = resource;
  const promised = resource.listing ? 'xml' : formatOf(url, headers);
  if (promised === undefined) return unreadable(`its type, ${mediaTypeOf(headers)}, is not read`);
  const format = startsWith(body, '%PDF-') && !resource.listing ? 'pdf' : promised;
  if (body.length > MAX_BYTES[format]) return tooLarge(format);
  if (format === 'xml') return readXml(resource);
  if (format === 'pdf') {
    const draft = await (await import('./pdf.js')).readPdf(body);
    return typeof draft === 'string' ? unreadable(draft) : finishDraft(draft, 'pdf', resource);
  }

  const text = (format === 'txt' || format === 'md' ? decodeText : decodeMarkup)(body, headers['content-type']);
  if (isBinary(text)) return unreadable('it is binary data, or text in a charset that it does not declare');
  if (format === 'md') return finishDraft((await import('./markdown.js')).readMarkdown(text), 'md', resource);
  const root = rootElement(text);
  // Scripts often serve feeds and sitemaps with their default type.
  const listing = listingFormat(root);
  if (listing !== undefined) return readXmlListing(text, url, listing);
  if (format === 'txt' || (format === 'unknown' && root === ''))
    return finishDraft(readPlainText(text), 'txt', resource);
  return readHtmlPage(text, mediaTypeOf(headers) === 'application/xhtml+xml', resource);
}

/** Whether a listing is gzipped, and whether it is XML, goes by its bytes: names and types are often wrong. */
function readXml(resource: Resource): Reading {
  let { body } = resource;
  if (startsWith(body, '\x1f\x8b')) {
    try {
      body = gunzipSync(body, { maxOutputLength: MAX_BYTES.xml });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge('xml') : unreadable(`its gzip stream is broken: ${message}`);
    }
  }
  const text = decodeMarkup(body, resource.headers['content-type']);
  const root = rootElement(text);
  const xml = root === 'html' || listingFormat(root) !== undefined ? text : text.slice(Math.max(0, listingStart(text)));
  const listing = listingFormat(rootElement(xml));
  if (listing !== undefined) return readXmlListing(xml, resource.url, listing);
  if (root === '') return readTextSitemap(text, resource.url);
  if (root !== 'html' || resource.listing) return unreadable(`it is neither a sitemap nor a feed, but <${root}>`);
  return body.length > MAX_BYTES.html ? tooLarge('html') : readHtmlPage(text, true, resource);
}

function readHtmlPage(html: string, xhtml: boolean, resource: Resource): Reading {
  const { draft, flattened } = readHtml(html, xhtml);
  const { selectors } = resource;
  if (selectors === undefined || selectors.keep.length + selectors.drop.length === 0) {
    return finishDraft(draft, 'html', resource);
  }
  if (flattened) return unreadable(`selectors cannot be applied to markup nested more than ${MAX_OPEN_ELEMENTS} deep`);
  const selected = select(html, xhtml, selectors);
  const { blocks, headings, pictures } = readHtml(selected ?? '', false).draft;
  const cut = selected === undefined ? 'nothing on the page matches the selectors to keep' : draft.cut;
  // Whether a page only redirects does not depend on what the selectors leave of it.
  const whole = draft.refresh === undefined ? undefined : finishDraft(draft, 'html', resource);
  if (whole?.kind === 'redirect') return whole;
  return finishDraft({ ...draft, blocks, headings, pictures, cut, refresh: undefined }, 'html', resource);
}

/** A stray NUL occurs in real pages; several near the start do not. */
function isBinary(text: string): boolean {
  return text.slice(0, 1024).split('\0', 4).length === 4;
}

function startsWith(body: Uint8Array, magic: string): boolean {
  return String.fromCharCode(...body.subarray(0, magic.length)) === magic;
}

function tooLarge(format: Format): Reading {
  return unreadable(`it is larger than the limit of ${sizeInWords(MAX_BYTES[format])}`);
}

function unreadable(reason: string): Reading {
  return { kind: 'unreadable', reason };
}
