import { decodeBody } from './charset.js';
import {
  type BodyFormat,
  formatOf,
  FORMATS,
  isBinaryFormat,
  MAX_BYTES,
  namedTypeOf,
  PAGE_TYPES,
  type PageType,
  tooLargeReason,
  typeNotReadReason,
} from './formats.js';
import { LISTING_ROOTS, rootElement } from './listing.js';
import { mediaTypeOf } from './media-type.js';

/** This many bytes at the start of a body decide its format. */
export const SNIFFED_BYTES = 16_384;

export const NO_DOCUMENT = 'it is a zip archive, but no Office, OpenDocument or EPUB file';
const OLD_OFFICE = 'it is an old Office file (.doc, .xls, .ppt) or one that needs a password, and neither is read';
const BINARY = 'it is binary data, or text in a charset that it does not declare';

const ZIP_SIGNATURE = 'PK\x03\x04';
/** The name of an archive's first entry starts at this offset. */
const ZIP_FIRST_NAME = 30;
/** Office files from before 2007 are compound files, and so are later ones once they are encrypted. */
const COMPOUND_FILE_SIGNATURE = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1';
/** Programs write the parts of a document in any order, so this matches each that may come first. */
const DOCUMENT_PART =
  /^(?:mimetype|\[Content_Types\]|(?:_rels|docProps|customXml|word|ppt|xl|OEBPS|OPS|EPUB|Configurations2|Thumbnails|Pictures)\/|META-INF\/(?:container|manifest)\.xml|(?:content|meta|styles|settings)\.xml)/;

/** A zip archive gets the format that was declared, or else `docx`. Its reader finds out which it is. */
export type SniffedFormat = { format: Exclude<BodyFormat, 'unknown'> } | { reason: string; isTooLarge?: true };

/** Sniffs a body, and applies the size limit of its format. `body` may be the start of one that has `length` bytes. */
export function sniffWithinLimit(
  url: string,
  headers: Record<string, string>,
  body: Uint8Array,
  length: number = body.length,
): SniffedFormat {
  const sniffed = sniffFormat(url, headers, body);
  return 'format' in sniffed ? withinLimit(sniffed.format, length) : sniffed;
}

export function withinLimit(format: Exclude<BodyFormat, 'unknown'>, length: number): SniffedFormat {
  return length > MAX_BYTES[format] ? { reason: tooLargeReason(MAX_BYTES[format]), isTooLarge: true } : { format };
}

/** Returns the format of a body, or why it is not read. The first bytes overrule a Content-Type that cannot be right. */
function sniffFormat(url: string, headers: Record<string, string>, body: Uint8Array): SniffedFormat {
  const declared = formatOf(url, headers);
  if (declared === undefined) return { reason: typeNotReadReason(headers) };
  const head = Buffer.from(body.buffer, body.byteOffset, Math.min(body.length, SNIFFED_BYTES));
  const start = head.toString('latin1', 0, 64);
  const signed = signedTypeOf(start);
  if (signed !== undefined) return { format: signed };
  if (start.startsWith(COMPOUND_FILE_SIGNATURE)) return { reason: OLD_OFFICE };
  if (start.startsWith(ZIP_SIGNATURE)) {
    const claimed = [declared, namedTypeOf(url, headers)].find(isZipFormat);
    if (claimed !== undefined) return { format: claimed };
    return DOCUMENT_PART.test(start.slice(ZIP_FIRST_NAME)) ? { format: 'docx' } : { reason: NO_DOCUMENT };
  }
  if (declared === 'listing' || ((declared === 'html' || declared === 'md') && !head.includes(0))) {
    return { format: declared };
  }
  return sniffText(decodeBody(head, 'text', headers['content-type']), declared, headers);
}

function isZipFormat(format: BodyFormat | undefined): format is PageType {
  return PAGE_TYPES.some((type) => type === format && FORMATS[type].syntax === 'zip');
}

/** Download scripts often print a byte order mark or a blank line before the file. */
function signedTypeOf(start: string): PageType | undefined {
  const trimmed = start.replace(/^(?:\xef\xbb\xbf|\s)+/, '');
  return PAGE_TYPES.find((type) => {
    const row = FORMATS[type];
    return row.syntax === 'binary' && trimmed.startsWith(row.signature);
  });
}

function sniffText(text: string, declared: PageType | 'unknown', headers: Record<string, string>): SniffedFormat {
  if (declared !== 'md' && !isBinary(text) && isWholeHtmlPage(text)) return { format: 'html' };
  // The reader of a binary format says best what is wrong with the file.
  if (declared !== 'unknown' && isBinaryFormat(declared)) return { format: declared };
  const root = rootElement(text);
  if (declared === 'unknown' && LISTING_ROOTS.has(root)) return { format: 'listing' };
  if (declared === 'unknown' && mediaTypeOf(headers) !== '') return { reason: typeNotReadReason(headers) };
  if (isBinary(text)) return { reason: BINARY };
  return { format: declared === 'unknown' ? (root === '' ? 'txt' : 'html') : declared };
}

/** A stray NUL occurs in real pages, but several near the start do not. */
function isBinary(text: string): boolean {
  return text.slice(0, 1024).split('\0', 4).length === 4;
}

/** A page opens as one and has more of a page's frame. A text about HTML has prose before its example, or after it. */
function isWholeHtmlPage(text: string): boolean {
  const root = rootElement(text);
  const opensAsPage = root === 'html' || root === 'head' || (root !== '' && /^\s*<!doctype\s+html/i.test(text));
  if (!opensAsPage || !/<(?:head|title|body|meta|h1|p|div)[\s>]/i.test(text)) return false;
  const end = text.toLowerCase().lastIndexOf('</html>');
  return end < 0 || !/^\s*[^\s<]/.test(text.slice(end + '</html>'.length));
}
