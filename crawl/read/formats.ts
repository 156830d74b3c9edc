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
  /** The Accept header asks for this format by name. */
  preferred?: boolean;
  /** Scripts send this type by default, so a body may turn out to be a sitemap or feed. */
  mayBeListing?: boolean;
} & (
  | { syntax: 'markup' | 'text'; load: () => Promise<DocumentReader<string>> }
  /** A binary format is also recognised by the `signature` that it starts with. */
  | { syntax: 'binary'; signature: string; load: () => Promise<DocumentReader<Uint8Array>> }
  /** These formats are zip archives. They share one reader, which tells them apart by their parts. */
  | { syntax: 'zip' }
);

const MIB = 2 ** 20;
const ZIP = { syntax: 'zip', maxBytes: 32 * MIB } as const;
const OFFICE = 'application/vnd.openxmlformats-officedocument';
const OPEN_DOCUMENT = 'application/vnd.oasis.opendocument';

// The simulator reads HTML and text, and an `import()` takes real time, with which a seed would not replay.
const TABLE = {
  html: {
    label: 'Web page',
    mediaTypes: ['text/html', 'application/xhtml+xml'],
    extensions: ['html', 'htm', 'xhtml', 'xhtm'],
    maxBytes: 10 * MIB,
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
    mayBeListing: true,
    syntax: 'text',
    load: async () => readPlainText,
  },
  md: {
    label: 'Markdown',
    mediaTypes: ['text/markdown', 'text/x-markdown'],
    extensions: ['md', 'markdown'],
    maxBytes: 2 * MIB,
    syntax: 'text',
    load: async () => (await import('./markdown.js')).readMarkdown,
  },
  pdf: {
    label: 'PDF',
    mediaTypes: ['application/pdf', 'application/x-pdf'],
    extensions: ['pdf'],
    maxBytes: 32 * MIB,
    syntax: 'binary',
    signature: '%PDF-',
    load: async () => (await import('./pdf.js')).readPdf,
  },
  docx: {
    ...ZIP,
    label: 'Word',
    mediaTypes: [`${OFFICE}.wordprocessingml.document`, `${OFFICE}.wordprocessingml.template`],
    extensions: ['docx', 'docm', 'dotx'],
  },
  pptx: {
    ...ZIP,
    label: 'PowerPoint',
    mediaTypes: [`${OFFICE}.presentationml.presentation`, `${OFFICE}.presentationml.slideshow`],
    extensions: ['pptx', 'pptm', 'ppsx'],
  },
  xlsx: { ...ZIP, label: 'Excel', mediaTypes: [`${OFFICE}.spreadsheetml.sheet`], extensions: ['xlsx', 'xlsm'] },
  odt: { ...ZIP, label: 'OpenDocument text', mediaTypes: [`${OPEN_DOCUMENT}.text`], extensions: ['odt'] },
  odp: { ...ZIP, label: 'OpenDocument slides', mediaTypes: [`${OPEN_DOCUMENT}.presentation`], extensions: ['odp'] },
  ods: { ...ZIP, label: 'OpenDocument sheets', mediaTypes: [`${OPEN_DOCUMENT}.spreadsheet`], extensions: ['ods'] },
  epub: { ...ZIP, label: 'EPUB', mediaTypes: ['application/epub+zip'], extensions: ['epub'] },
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

/** A `listing` is a sitemap or feed, perhaps gzipped. The type of an `unknown` body says too little. */
export type BodyFormat = PageType | 'listing' | 'unknown';

const PREFERRED_TYPES = Object.values(FORMATS).flatMap(({ preferred, mediaTypes }) => (preferred ? mediaTypes : []));
export const ACCEPT_HEADER = `${PREFERRED_TYPES.join(',')},application/xml;q=0.9,*/*;q=0.8`;

/** Servers send these types, or none, for a file whose extension they do not know. */
const GENERIC_TYPE =
  /^(?:(?:application|binary)\/(?:(?:x-)?octet-?stream|(?:x-|force-)?download|(?:x-)?unknown|binary))?$/;
/** Office documents and books are often sent as plain archives, or with the type of an older Office format. */
const ARCHIVE_TYPE =
  /^application\/(?:(?:x-)?zip|(?:x-|vnd\.)?ms-?(?:word|excel|powerpoint)|vnd\.o(?:penxml|asis)|epub)/;

function pageTypeOf(mediaType: string): PageType | undefined {
  return PAGE_TYPES.find((type) => FORMATS[type].mediaTypes.includes(mediaType));
}

function pathOf(url: string): string {
  return url.split('?', 1)[0].toLowerCase();
}

/** Returns the format that the extension stands for, in the name of a download or else in the URL. */
export function namedTypeOf(url: string, headers: Record<string, string>): PageType | undefined {
  const download = /filename\*?\s*=\s*("[^"]*|[^;]*)/i.exec(headers['content-disposition'] ?? '')?.[1];
  const name = download?.trim().toLowerCase() ?? pathOf(url);
  return PAGE_TYPES.find((type) => FORMATS[type].extensions.some((each) => name.endsWith(`.${each}`)));
}

export function isBinaryFormat(type: PageType): boolean {
  return FORMATS[type].syntax === 'binary' || FORMATS[type].syntax === 'zip';
}

/** Returns the format that the headers and the file name declare, or undefined for one that is not read. */
export function formatOf(url: string, headers: Record<string, string>): BodyFormat | undefined {
  const mediaType = mediaTypeOf(headers);
  if (LISTING.mediaType.test(mediaType)) return 'listing';
  const named = namedTypeOf(url, headers);
  // Servers send plain-text formats such as Markdown as text/plain.
  if (mediaType === 'text/plain' && named && FORMATS[named].syntax === 'text') return named;
  const isGeneric = GENERIC_TYPE.test(mediaType);
  if ((isGeneric || mediaType.endsWith('gzip')) && LISTING.name.test(pathOf(url))) return 'listing';
  if (isGeneric) return named ?? 'unknown';
  const mayBeDocument = ARCHIVE_TYPE.test(mediaType) || (named !== undefined && isBinaryFormat(named));
  return pageTypeOf(mediaType) ?? (mayBeDocument ? 'unknown' : undefined);
}

const LARGEST_DOCUMENT = Math.max(...PAGE_TYPES.map((type) => FORMATS[type].maxBytes));

export const MAX_BYTES = {
  ...Object.fromEntries(PAGE_TYPES.map((type) => [type, FORMATS[type].maxBytes])),
  listing: LISTING.maxBytes,
  unknown: LARGEST_DOCUMENT,
} as Record<BodyFormat, number>;

/** Returns the size limit that holds until the first bytes are seen, since they may show a format with a higher one. */
export function maxBytesBeforeSniffing(declared: BodyFormat): number {
  return Math.max(MAX_BYTES[declared], LARGEST_DOCUMENT);
}

export function typeNotReadReason(headers: Record<string, string>): string {
  return `its type, ${mediaTypeOf(headers)}, is not read`;
}

export function tooLargeReason(limit: number): string {
  return `it is larger than the limit of ${limit % MIB === 0 ? `${limit / MIB} MiB` : `${limit} bytes`}`;
}
