import { domainOf } from '../../url/url.js';
import { MAX_JAR_LENGTH } from '../model/job.js';

// Cookies last for one chain of redirects. The jar is text, so that a frontier entry can carry it. Each line is a site,
// a space and `name=value`. A site that starts with a dot includes its subdomains.

const COOKIE = /^[\x21-\x3c\x3e-\x7e]+=[\x20-\x7e]*$/;

function serves(site: string, hostname: string): boolean {
  return site.startsWith('.') ? `.${hostname}`.endsWith(site) : site === hostname;
}

/** Returns the jar as it is after a response from `url` with these Set-Cookie lines. */
export function withCookies(jar: string | undefined, url: string, setCookie: string | undefined): string | undefined {
  const { hostname } = new URL(url);
  let lines = jar?.split('\n') ?? [];
  for (const header of setCookie?.split('\n') ?? []) {
    const pair = header.split(';', 1)[0].trim();
    const domain = /;\s*domain\s*=\s*\.?([^;\s]+)/i.exec(header)?.[1].toLowerCase();
    const site = domain === undefined ? hostname : `.${domain}`;
    const mayBeSet = domain === undefined || (serves(site, hostname) && site.endsWith(`.${domainOf(hostname)}`));
    if (!COOKIE.test(pair) || !mayBeSet) continue;
    const name = `${site} ${pair.slice(0, pair.indexOf('=') + 1)}`;
    const next = [...lines.filter((line) => !line.startsWith(name)), `${site} ${pair}`];
    if (next.join('\n').length <= MAX_JAR_LENGTH) lines = next;
  }
  return lines.length > 0 ? lines.sort().join('\n') : undefined;
}

/** Returns the Cookie header for a URL, or '' if no cookie applies. */
export function cookiesFor(jar: string | undefined, url: string): string {
  if (jar === undefined) return '';
  const { hostname } = new URL(url);
  return jar
    .split('\n')
    .filter((line) => serves(line.split(' ', 1)[0], hostname))
    .map((line) => line.slice(line.indexOf(' ') + 1))
    .filter((pair) => COOKIE.test(pair))
    .join('; ');
}
