import { isIP } from 'node:net';
import {
  basicAuthorization,
  hasCredentials,
  hostOf,
  MAX_URL_LENGTH,
  normaliseUrl,
  originOf,
  rootOf,
} from '../../crawl/mod.js';
import { NodeError } from '../runtime/errors.js';

const MAX_PORT = 65_535;
const MAX_QUOTED = 100;
const SCHEME = /^[a-z][a-z\d+.-]*:[/\\]{2}/i;
/** Takes a user name only with its password, so that a mail address is not taken for a host. */
const AUTHORITY = /^(?<user>[^\s/?#:]*:[^\s/?#]*@)?(?<name>\[[\da-f:.]+\]|[^\s/?#:@]+)(?::(?<port>\d+))?(?:[/?#]|$)/i;
const DOMAIN = /\.(?:\p{L}[\p{L}\p{M}]+|xn--[a-z\d-]+)\.?$/u;
/** These schemes have no `//`, so their addresses look like a user name and a password, or a host and a port. */
const OTHER_SCHEMES = /^(?:mailto|tel|sms|data|javascript|about|urn|xmpp|sip|file|https?):/i;

/** An address that a user typed. */
export interface TypedAddress {
  /** The normalised URL, without a user name or password. */
  url: string;
  /** The same URL by the other scheme, if the user named none. */
  alternative?: string;
  /** The Authorization header that the user name and password make, and the URL that still has them. */
  credentials?: { authorization: string; url: string };
}

export function withoutCredentials(url: string): string {
  if (!hasCredentials(url)) return url;
  return `${url.slice(0, url.indexOf('//') + 2)}${hostOf(url)}${url.slice(originOf(url).length)}`;
}

export function withOtherScheme(url: string): string {
  return url.startsWith('https:') ? `http${url.slice(5)}` : `https${url.slice(4)}`;
}

/** Hides what may be a password in text that need not be a valid URL. A password may hold any character. */
function withPasswordHidden(text: string, mark: string): string {
  const start = SCHEME.exec(text)?.[0].length ?? 0;
  const [colon, at] = [text.indexOf(':', start), text.lastIndexOf('@')];
  // A user name alone may be a token.
  const hasUser = start > 0 && /^[^/?#@]*@/.test(text.slice(start));
  const hasPassword = colon >= 0 && colon < at && !text.startsWith('mailto:');
  return hasUser || hasPassword ? `${text.slice(0, start)}${mark}${text.slice(at + 1)}` : text;
}

/** Takes the passwords out of a form's field before it is shown again. */
export function withoutTypedPasswords(field: string): string {
  return field.replace(/\S+/g, (word) =>
    /^[^/:@]+(?::\d+)?\//.test(word.replace(SCHEME, '')) ? word : withPasswordHidden(word, ''),
  );
}

/** Throws a `bad-request` that names the fault, and never repeats a password. */
export function parseAddress(typed: string): TypedAddress {
  const text = typed.trim();
  const scheme = text.length > 2 * MAX_URL_LENGTH || SCHEME.test(text) ? undefined : schemeFor(text);
  const whole = scheme === undefined ? text : `${scheme}://${text}`;
  const full = normaliseUrl(whole);
  if (full === undefined) throw refusal(text, portFault(whole) ?? lengthFault(whole) ?? NOT_A_URL);
  if (hostOf(full).endsWith(':0')) throw refusal(text, portFault(whole) ?? NOT_A_URL);
  const url = withoutCredentials(full);
  const authorization = url === full ? undefined : basicAuthorization(new URL(full));
  return {
    url,
    alternative: scheme && normaliseUrl(withOtherScheme(url)),
    credentials: authorization === undefined ? undefined : { authorization, url: full },
  };
}

/** Turns a host or a URL that a user typed into the form `host/folder/`. */
export function parseSite(typed: string): string {
  const text = typed.trim();
  const whole = text.includes('://') ? text : `${/:443(?:\/|$)/.test(text) ? 'https' : 'http'}://${text}`;
  const url = /^[^/]*\s/.test(text.replace(SCHEME, '')) ? undefined : normaliseUrl(whole);
  if (url === undefined) throw refusal(text, portFault(whole) ?? 'is not a host; write it like example.org');
  return rootOf('path', url);
}

export function parseHost(text: string): string {
  return hostOf(`http://${parseSite(text)}`);
}

/** Refuses the address of a page or a folder, since whoever typed it may not mean all of its host. */
export function parseWholeHost(text: string): string {
  const host = parseHost(text);
  if (!hasPath(text.trim())) return host;
  throw refusal(text, `is only a part of its host; block ${host} to block all of it, or remove that part`);
}

export function hasPath(address: string): boolean {
  return /^[^/?]*[/?]./.test(address.replace(SCHEME, ''));
}

/**
 * Splits a field into addresses. A space may be a part of a path, so it starts another address only before a scheme,
 * or after an address that ends with its host, a slash or a comma.
 */
export function splitAddresses(field: string): string[] {
  const addresses: string[] = [];
  for (const [spaced, word] of field.matchAll(/\s*(\S+)/g)) {
    const last = addresses.pop();
    if (last === undefined) addresses.push(word);
    else if (hasPath(last) && !/[/,]$/.test(last) && !SCHEME.test(word)) addresses.push(last + spaced);
    else addresses.push(last.replace(/,$/, ''), word);
  }
  return addresses;
}

const NOT_A_URL = 'is not an http or https URL; write it like https://example.org/';

/**
 * Guesses the scheme of `host:port/path` as a browser does. Returns undefined if the text starts with no host. An IP
 * address, `localhost`, or a port other than 443 and 8443 means http, and anything else https.
 */
function schemeFor(text: string): 'http' | 'https' | undefined {
  const groups: Partial<Record<string, string>> = AUTHORITY.exec(text)?.groups ?? {};
  const { user, name, port } = groups;
  if (name === undefined || OTHER_SCHEMES.test(text)) return undefined;
  const isAddress = isIP(name.replace(/^\[|\]$/g, '')) !== 0;
  const isLoopback = /(?:^|\.)localhost$/i.test(name) || (isAddress && /^127\.|^\[::1\]$/.test(name));
  if (!isAddress && !isLoopback && port === undefined && !DOMAIN.test(name)) return undefined;
  if (port === '80') return 'http';
  // A guess must not send a password across a network in the clear.
  if (port === '443' || port === '8443' || (user !== undefined && !isLoopback)) return 'https';
  return isAddress || isLoopback || port !== undefined ? 'http' : 'https';
}

function portFault(whole: string): string | undefined {
  if (!/^https?:\/\//i.test(whole)) return undefined;
  const rest = whole.slice(whole.indexOf('//') + 2);
  const [authority] = rest.split(/[/?#]/, 1);
  const host = authority.slice(authority.lastIndexOf('@') + 1).replace(/^\[[^\]]*\]/, '');
  const port = host.includes(':') ? host.slice(host.indexOf(':') + 1) : '';
  if (port === '' || (/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= MAX_PORT)) return undefined;
  // A `/`, `?` or `#` in a password ends the host early, and the start of the password then looks like a port.
  if (!authority.includes('@') && rest.includes('@'))
    return 'has a wrong port, or a password in which /, ? and # must be written as %2F, %3F and %23';
  return `has the port ${port.slice(0, 20)}; a port is a number from 1 to ${MAX_PORT}`;
}

function lengthFault(whole: string): string | undefined {
  return whole.length > MAX_URL_LENGTH ? `is longer than the limit of ${MAX_URL_LENGTH} characters` : undefined;
}

function refusal(text: string, fault: string): NodeError {
  return new NodeError(
    'bad-request',
    `${JSON.stringify(withPasswordHidden(text, '…@').slice(0, MAX_QUOTED))} ${fault}`,
  );
}
