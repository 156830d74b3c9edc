import { unescape } from 'node:querystring';
import { AGENT } from '../read/directives.js';

/** The headers of every request. zstd is not offered, since Node 20 cannot decode it. */
export function standingHeaders(version: string, contact: string | undefined): Record<string, string> {
  // A header is ASCII on one line, and the contact stands inside a comment.
  const comment = contact
    ?.trim()
    .replace(/[^ -~]|[()\\]/gu, (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'));
  return {
    'user-agent': `${AGENT}/${version}${comment ? ` (+${comment})` : ''}`,
    accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
    'accept-encoding': 'gzip, br',
  };
}

/** The header value for the user name and password in a URL, if it has any. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

export function portOf(url: URL): number {
  if (url.port !== '') return Number(url.port);
  return url.protocol === 'https:' ? 443 : 80;
}
