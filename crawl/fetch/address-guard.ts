import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { FetchRequest } from './fetcher.js';

type IpAddress = ipaddr.IPv4 | ipaddr.IPv6;

/** `allowed` is inside `--allow-net`; `internal` is non-public and outside it. */
export type AddressZone = 'allowed' | 'public' | 'internal';

const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

function within(address: IpAddress, range: [IpAddress, number]): boolean {
  return address.kind() === range[0].kind() && address.match(range);
}

/** An IPv6 address that only wraps an IPv4 one is judged as the address that it reaches. */
function parse(ip: string): IpAddress {
  const address = ipaddr.process(ip.replace(/%.*/, ''));
  return within(address, NAT64) ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

export function isPublicAddress(ip: string): boolean {
  if (isIP(ip) === 0) return false;
  const address = parse(ip);
  // ipaddr.js calls every unassigned IPv6 range unicast, `::/96` among them.
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || within(address, GLOBAL_UNICAST));
}

/** Returns why the text is no CIDR range, if it is not. Short and octal forms are refused, as people misread them. */
export function checkCidr(text: string): string | undefined {
  const [, ip = '', bits] = /^([^/%]*)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const family = isIP(ip);
  if (family === 0) return `${JSON.stringify(text)} is not an address range; write one like 192.168.1.0/24 or fd00::/8`;
  const most = family === 4 ? 32 : 128;
  if (bits === undefined) return `${text} has no prefix length; write ${text}/${most} for that one address`;
  return Number(bits) > most ? `${text} has a prefix length over ${most}` : undefined;
}

export class AddressGuard {
  readonly #allowed: [IpAddress, number][];

  constructor(allowNet: string[]) {
    this.#allowed = allowNet.map((text) => {
      const fault = checkCidr(text);
      if (fault !== undefined) throw Object.assign(new Error(fault), { code: 'invalid-cidr' });
      return ipaddr.parseCIDR(text);
    });
  }

  zoneOf(ip: string): AddressZone {
    const address = parse(ip);
    if (this.#allowed.some((range) => within(address, range))) return 'allowed';
    return isPublicAddress(ip) ? 'public' : 'internal';
  }
}

/** Returns the reason why a request with this trust level may not go to the address, if there is one. */
export function refusal(
  { address, zone }: { address: string; zone: AddressZone },
  port: number,
  trust: FetchRequest['trust'],
): string | undefined {
  if (trust === 'typed' || zone === 'allowed') return undefined;
  if (zone === 'internal') return `${address} is not a public address, and --allow-net does not cover it`;
  const isPortAllowed = trust !== 'peer' || port === 80 || port === 443;
  return isPortAllowed ? undefined : `another member's job may reach only ports 80 and 443, not ${port}`;
}
