import { unescape } from 'node:querystring';
import { AGENT } from '../read/directives.js';
import { ACCEPT_HEADER } from '../read/formats.js';
import { percentEncode } from '../url/url.js';

/** Returns the headers of every request. zstd is not offered, since Node 20 cannot decode it. */
export function defaultHeaders(version: string, contact: string | undefined): Record<string, string> {
  // A header must be one line of ASCII, and the contact must not close the parentheses around it.
  const comment = contact?.trim().replace(/[^ -~]|[()\\]/gu, percentEncode);
  return {
    'user-agent': `${AGENT}/${version}${comment ? ` (+${comment})` : ''}`,
    accept: ACCEPT_HEADER,
    'accept-encoding': 'gzip, br',
  };
}

/** Returns the Authorization value for the user name and password in a URL, if it has any. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

export function portOf(url: URL): number {
  if (url.port !== '') return Number(url.port);
  return url.protocol === 'https:' ? 443 : 80;
}
