import type { PageType } from '../page.js';

/** `xml` is a sitemap or a feed, perhaps gzipped. `unknown` has no declared type, so its first bytes decide. */
export type Format = PageType | 'xml' | 'unknown';

const MIB = 2 ** 20;

/** Decoded bytes. The sitemap protocol sets the limit for XML. */
export const MAX_BYTES: Record<Format, number> = {
  html: 10 * MIB,
  txt: 10 * MIB,
  md: 2 * MIB,
  pdf: 32 * MIB,
  xml: 50 * MIB,
  unknown: 10 * MIB,
};

const BY_TYPE = new Map<string, Format>([
  ['text/html', 'html'],
  ['application/xhtml+xml', 'html'],
  ['text/plain', 'txt'],
  ['text/markdown', 'md'],
  ['text/x-markdown', 'md'],
  ['application/pdf', 'pdf'],
  ['application/x-pdf', 'pdf'],
  ['text/xml', 'xml'],
  ['application/xml', 'xml'],
  ['application/rss+xml', 'xml'],
  ['application/x-rss+xml', 'xml'],
  ['application/atom+xml', 'xml'],
  ['application/rdf+xml', 'xml'],
]);

const BY_NAME: [RegExp, Format][] = [
  [/\.x?html?$/i, 'html'],
  [/\.txt$/i, 'txt'],
  [/\.(?:md|markdown)$/i, 'md'],
  [/\.pdf$/i, 'pdf'],
  [/\.(?:xml|rss|atom)$|sitemap[^/]*\.gz$/i, 'xml'],
];

/** What servers say of a file whose extension they do not know. */
const VAGUE_TYPE = /^(?:(?:application|binary)\/(?:octet-stream|(?:x-|force-)?download|unknown))?$/;

/** In lower case and without parameters, or ''. Of repeated headers the last holds, as in browsers. */
export function mediaTypeOf(headers: Record<string, string>): string {
  const header = headers['content-type'] ?? '';
  return /[\w.+-]{1,50}\/[\w.+-]{1,100}/.exec(header.slice(header.lastIndexOf('\n') + 1))?.[0].toLowerCase() ?? '';
}

/** The format that the headers and the file name promise, or undefined for one that is not read. */
export function formatOf(url: string, headers: Record<string, string>): Format | undefined {
  const type = mediaTypeOf(headers);
  const declared = BY_TYPE.get(type);
  if (declared !== undefined && declared !== 'txt') return declared;
  const [path] = url.split('?', 1);
  const named = BY_NAME.find(([pattern]) => pattern.test(path))?.[1];
  if (declared === 'txt') return named === 'md' ? 'md' : 'txt';
  if (type.endsWith('gzip')) return named === 'xml' ? 'xml' : undefined;
  if (!VAGUE_TYPE.test(type)) return undefined;
  return named ?? (type === '' ? 'unknown' : undefined);
}

export function sizeInWords(bytes: number): string {
  return bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes} bytes`;
}
