import { isIP } from 'node:net';
import { parse as parseHostname } from 'tldts';
import type { Fetcher } from '../../../crawl/mod.js';

/** Judges by the IP address that the archive has on record. DNS is not asked, because its answer may have changed since. */
export async function isPublic(url: string, fetcher: Fetcher, recordedAddress = ''): Promise<boolean> {
  const { hostname } = new URL(url);
  const addresses = [hostname.replace(/^\[|\]$/g, ''), recordedAddress].filter((text) => isIP(text));
  if (addresses.length === 0) {
    const { isIcann, domain, publicSuffix } = parseHostname(hostname);
    return isIcann === true && domain !== null && !publicSuffix?.endsWith('arpa');
  }
  const places = await Promise.all(
    addresses.map((ip) => fetcher.resolve(`http://${isIP(ip) === 6 ? `[${ip}]` : ip}/`)),
  );
  return places.every((place) => place.kind === 'address' && place.shareable);
}
