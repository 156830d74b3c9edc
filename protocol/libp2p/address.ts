import { isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { publicKeyBytes } from './identity.js';

// This matches only the multiaddr forms that the transport uses. Loading the general parser would slow every command.
const ADDRESS = /^\/(ip[46]|dns[46]?)\/([^/]+)\/tcp\/([^/]+)(?:\/p2p\/([^/]+)(?:\/p2p-circuit\/p2p\/([^/]+))?)?$/;
const HOST_NAME = /^[\w.-]{1,253}$/;
const PORT = /^(0|[1-9]\d{0,4})$/;
const MAX_PORT = 65_535;

interface ParsedMultiaddr {
  family: string;
  host: string;
  port: string;
  /** The address has no peer id, or the node's id, or a relay's id followed by the node's. */
  ids: string[];
}

function parse(text: string): ParsedMultiaddr | undefined {
  const match = ADDRESS.exec(text);
  if (!match) return undefined;
  const [, family, host, port, ...ids] = match;
  return { family, host, port, ids: ids.filter(Boolean) };
}

function hasValidHost({ family, host }: ParsedMultiaddr): boolean {
  if (family === 'ip4') return isIPv4(host);
  return family === 'ip6' ? isIPv6(host) && !host.includes('%') : HOST_NAME.test(host);
}

function rangeOf(host: string): string | undefined {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() : undefined;
}

/**
 * Says why an address is malformed or unusable, or returns undefined if it is fine. Without `use`, it accepts any
 * address that can be either dialled or listened on.
 */
export function checkAddress(text: string, use?: 'dial' | 'listen'): string | undefined {
  const address = parse(text);
  if (!address) return 'it is not a multiaddr with a host and a TCP port; write it like /ip4/192.0.2.7/tcp/4747';
  const { family, host, port, ids } = address;
  if (!hasValidHost(address)) return `its host is not a valid ${family} address; check its spelling`;
  if (!PORT.test(port) || Number(port) > MAX_PORT) return `its port is not a number up to ${MAX_PORT}; correct it`;
  if (!ids.every(publicKeyBytes)) {
    return 'its peer id is malformed; copy the whole id, 52 characters that start with 12D3KooW';
  }
  if (use === 'listen' && (family.startsWith('dns') || ids.length > 0)) {
    return 'listening takes an IP address and a port alone; write it like /ip4/0.0.0.0/tcp/4747';
  }
  if (use === 'dial' && (port === '0' || rangeOf(host) === 'unspecified')) {
    return 'port 0 and the addresses 0.0.0.0 and :: are for listening; use an address that the node printed';
  }
  return undefined;
}

/**
 * Tells whether only this machine can use the address. A relayed one never counts, as the relay may listen elsewhere
 * too.
 */
export function isLoopbackAddress(text: string): boolean {
  const address = parse(text);
  if (!address || address.ids.length > 1) return false;
  return address.host.toLowerCase() === 'localhost' || rangeOf(address.host) === 'loopback';
}

/** Tells whether the address, or its relay, may be reachable from the internet. A host name is taken to be public. */
export function isPublicAddress(text: string): boolean {
  const host = parse(text)?.host;
  if (host === undefined || /(^|\.)(localhost|local)$/i.test(host)) return false;
  return (rangeOf(host) ?? 'unicast') === 'unicast';
}

/** Tells whether the address leads through a relay. */
export function isRelayedAddress(text: string): boolean {
  return text.includes('/p2p-circuit');
}
