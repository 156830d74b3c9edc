import { html as escaped, raw } from 'hono/html';
import { isFileUrl, shownAddress } from '../runtime/file-url.js';
import { isPlaceholder } from '../runtime/placeholder-url.js';

export { count, figure } from '../runtime/figures.js';

export type Html = ReturnType<typeof escaped>;
/** A value in a template. `false` and `undefined` show nothing. */
export type HtmlPart = Html | string | false | undefined | HtmlPart[];

/** Matches control characters, and characters that change the direction of the text around them. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes every string that is put into it, and makes its control characters spaces. */
export function html(strings: TemplateStringsArray, ...values: (HtmlPart | number)[]): Html {
  return escaped(strings, ...values.map(cleaned));
}

/** Escapes a text as `html` does, but keeps its tabs and line feeds. */
export function preformatted(text: string): HtmlPart {
  return text.split(/(\t|\n)/).map((part, i) => (i % 2 === 0 ? part : raw(part)));
}

function cleaned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cleaned);
  return typeof value === 'string' ? value.replace(UNSAFE, ' ') : value;
}

export const OPEN_FILE_PATH = '/operator/file';

/** A peer chooses the URL, and a link with another scheme could run a script. */
export function externalLink(url: string, content: HtmlPart): Html {
  if (isFileUrl(url)) return html`<a href="${pathTo(OPEN_FILE_PATH, { url })}">${content}</a>`;
  return /^https?:\/\//.test(url) && !isPlaceholder(url)
    ? html`<a href="${url}" rel="noreferrer">${content}</a>`
    : html`${content}`;
}

/** Builds a link to one of the node's own pages. Empty parameters are left out. */
export function pathTo(path: string, parameters: Record<string, string | number | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
  return query === '' ? path : `${path}?${query}`;
}

/** Formats a URL for display, without scheme or password. The host stays in Punycode, and the path is decoded. */
export function displayUrl(url: string): string {
  if (!URL.canParse(url) || !url.startsWith('http')) return shownAddress(url);
  const { host, pathname, search } = new URL(url);
  const rest = pathname === '/' && search === '' ? '' : pathname + search;
  try {
    return host + decodeURI(rest);
  } catch {
    return host + rest;
  }
}

export function shortId(peerId: string): string {
  return `…${peerId.slice(-12)}`;
}

/** Gives one of the node's messages, which are written to follow a colon, a capital and a full stop. */
export function sentence(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/(?<![./])$/, '.');
}

/** Keeps each flag and date on one line, since browsers would break it at any hyphen. A time is shown to the minute. */
export function withUnbrokenFlags(message: string): HtmlPart {
  const parts = message.split(/(--[a-z][a-z-]*|\d{4}-\d\d-\d\dT[\d:]{8}Z)/);
  const readable = (part: string): string => part.replace(/T(\d\d:\d\d):\d\dZ$/, ' $1 UTC');
  return parts.map((part, i) => (i % 2 === 0 ? part : html`<span class="unbroken">${readable(part)}</span>`));
}
