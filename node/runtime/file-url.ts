// A file's page has a `file:` URL. A name on disk is bytes that need not be UTF-8, and Node's own conversions lose those.
import { isUtf8 } from 'node:buffer';
import { homedir } from 'node:os';
import { isAbsolute, resolve, sep } from 'node:path';

const SCHEME = 'file://';
const ESCAPED_BYTE = /[^\w.~/:-]/g;
/** A Windows path starts with its drive, before which a URL has one more slash. */
const ROOT = sep === '/' ? '' : '/';

export function isFileUrl(url: string): boolean {
  return url.startsWith(SCHEME);
}

/** Spells a name, or a path with slashes, as it stands in a URL. */
export function escapeName(name: Buffer): string {
  const escape = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return name.toString('latin1').replace(ESCAPED_BYTE, escape);
}

export function unescapeName(name: string): Buffer {
  const byteOf = (_: string, digits: string): string => String.fromCharCode(parseInt(digits, 16));
  return Buffer.from(name.replace(/%([\da-f]{2})/gi, byteOf), 'latin1');
}

/** The path must be absolute. */
export function fileUrlOf(path: string | Buffer): string {
  const slashed = Buffer.from(path).toString('latin1').replaceAll(sep, '/');
  return SCHEME + ROOT + escapeName(Buffer.from(slashed, 'latin1'));
}

export function pathOfFileUrl(url: string): Buffer {
  return unescapeName(url.slice(SCHEME.length + ROOT.length));
}

/** Reads a `file:` URL, an absolute path or one that starts with `~`. It returns undefined for any other text. */
export function readFileAddress(text: string): string | undefined {
  if (/^file:/i.test(text)) {
    const url = URL.parse(text);
    return url?.host === '' ? SCHEME + escapeName(unescapeName(url.pathname)) : undefined;
  }
  const path = text.replace(/^~(?=$|[/\\])/, () => homedir());
  return isAbsolute(path) ? fileUrlOf(resolve(path)) : undefined;
}

/** Gives a file's path in place of its URL. The URL stays if the path cannot be printed as it is, as does any other URL. */
export function shownAddress(url: string): string {
  if (!isFileUrl(url)) return url;
  const path = pathOfFileUrl(url.replace(/#.*/, '').replace(/(?<!\/)\/$/, ''));
  return isUtf8(path) && !/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u.test(path.toString())
    ? path.toString()
    : url;
}

/** Splits a URL into that of its directory, which ends in a slash, and its escaped name. A directory's name keeps its slash. */
export function splitFileUrl(url: string): [directory: string, name: string] {
  const end = url.lastIndexOf('/', url.length - 2) + 1;
  return [url.slice(0, end), url.slice(end)];
}

export function nameOfFile(url: string): string {
  return unescapeName(splitFileUrl(url)[1]).toString();
}
