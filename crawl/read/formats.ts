import type { Extraction } from './extraction.js';
import { readHtmlPage } from './html.js';
import { mediaTypeOf } from './media-type.js';
import { readPlainText } from './plain-text.js';
import type { FetchedResource } from './resource.js';

/** A reader returns what it found, or the reason why the document cannot be read. */
export type DocumentReader<Input> = (input: Input, resource: FetchedResource) => ReaderOutput | Promise<ReaderOutput>;
type ReaderOutput = Extraction | string;

export type DocumentFormat = {
  /** The search form shows this name. */
  label: string;
  mediaTypes: string[];
  extensions: string[];
  /** The limit applies after any content coding is undone. */
  maxBytes: number;
  /** The reader's blocks are either whole paragraphs, or lines that may end anywhere in a sentence. */
  blocks: 'paragraphs' | 'lines';
  /** The Accept header asks for this format by name. */
  preferred?: boolean;
  /** Scripts send this type by default, so a body may turn out to be a sitemap or feed. */
  mayBeListing?: boolean;
} & (
  | { syntax: 'markup' | 'text'; load: () => Promise<DocumentReader<string>> }
  /** A binary format is also recognised by its bytes. It must start with `signature`, if that is given. */
  | { syntax: 'binary'; signature?: string; load: () => Promise<DocumentReader<Uint8Array>> }
);

const MIB = 2 ** 20;

// The simulator reads HTML and text, and an `import()` takes real time, with which a seed would not replay.
const TABLE = {
  html: {
    label: 'Web page',
    mediaTypes: ['text/html', 'application/xhtml+xml'],
    extensions: ['html', 'htm', 'xhtml', 'xhtm'],
    maxBytes: 10 * MIB,
    blocks: 'paragraphs',
    preferred: true,
    mayBeListing: true,
    syntax: 'markup',
    load: async () => readHtmlPage,
  },
  txt: {
    label: 'Text',
    mediaTypes: ['text/plain'],
    extensions: ['txt'],
    maxBytes: 10 * MIB,
    blocks: 'lines',
    mayBeListing: true,
    syntax: 'text',
    load: async () => readPlainText,
  },
  md: {
    label: 'Markdown',
    mediaTypes: ['text/markdown', 'text/x-markdown'],
    extensions: ['md', 'markdown'],
    maxBytes: 2 * MIB,
    blocks: 'paragraphs',
    syntax: 'text',
    load: async () => (await import('./markdown.js')).readMarkdown,
  },
  pdf: {
    label: 'PDF',
    mediaTypes: ['application/pdf', 'application/x-pdf'],
    extensions: ['pdf'],
    maxBytes: 32 * MIB,
    blocks: 'lines',
    syntax: 'binary',
    // file-type takes any text that starts with `%PDF` for a PDF, even a TeX comment such as `%PDFLaTeX`.
    signature: '%PDF-',
    load: async () => (await import('./pdf.js')).readPdf,
  },
} satisfies Record<string, DocumentFormat>;

export type PageType = keyof typeof TABLE;

/** This table lists the document formats. A row's key is the type stored with its pages, which `filetype:` matches. */
export const FORMATS: Record<PageType, DocumentFormat> = TABLE;
export const PAGE_TYPES = Object.keys(FORMATS) as PageType[];

/** Sitemaps and feeds give URLs and no page, so they have no row. The sitemap protocol sets their size limit. */
const LISTING = {
  mediaType: /^(?:text\/|application\/(?:(?:rss|x-rss|atom|rdf)\+)?)xml$/,
  name: /\.(?:xml|rss|atom)$|sitemap[^/]*\.gz$/,
  maxBytes: 50 * MIB,
};

/** A `listing` is a sitemap or feed, perhaps gzipped. An `unknown` body has no declared type, so its content decides. */
export type BodyFormat = PageType | 'listing' | 'unknown';

const PREFERRED_TYPES = Object.values(FORMATS).flatMap(({ preferred, mediaTypes }) => (preferred ? mediaTypes : []));
export const ACCEPT_HEADER = `${PREFERRED_TYPES.join(',')},application/xml;q=0.9,*/*;q=0.8`;

/** Servers send these types, or none, for a file whose extension they do not know. */
const GENERIC_TYPE = /^(?:(?:application|binary)\/(?:octet-stream|(?:x-|force-)?download|unknown))?$/;

export function pageTypeOf(mediaType: string): PageType | undefined {
  return PAGE_TYPES.find((type) => FORMATS[type].mediaTypes.includes(mediaType));
}

/** Returns the format that the headers and the file name declare, or undefined for one that is not read. */
export function formatOf(url: string, headers: Record<string, string>): BodyFormat | undefined {
  const mediaType = mediaTypeOf(headers);
  if (LISTING.mediaType.test(mediaType)) return 'listing';
  const path = url.split('?', 1)[0].toLowerCase();
  const named = PAGE_TYPES.find((type) => FORMATS[type].extensions.some((each) => path.endsWith(`.${each}`)));
  // Servers send plain-text formats such as Markdown as text/plain.
  if (mediaType === 'text/plain' && named && FORMATS[named].syntax === 'text') return named;
  const isGeneric = GENERIC_TYPE.test(mediaType);
  if ((isGeneric || mediaType.endsWith('gzip')) && LISTING.name.test(path)) return 'listing';
  return isGeneric ? (named ?? (mediaType === '' ? 'unknown' : undefined)) : pageTypeOf(mediaType);
}

export const MAX_BYTES = {
  ...Object.fromEntries(PAGE_TYPES.map((type) => [type, FORMATS[type].maxBytes])),
  listing: LISTING.maxBytes,
  unknown: FORMATS.html.maxBytes,
} as Record<BodyFormat, number>;

export function tooLargeReason(limit: number): string {
  return `it is larger than the limit of ${limit % MIB === 0 ? `${limit / MIB} MiB` : `${limit} bytes`}`;
}
