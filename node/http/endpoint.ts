import { BlockList, isIP } from 'node:net';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export interface Endpoint {
  host: string;
  port: number;
}

/** Reads HOST:PORT, where the host is an IP address or `localhost`. */
export function parseEndpoint(text: string): Endpoint | undefined {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(text) ?? [];
  const host = plain === 'localhost' ? '127.0.0.1' : (bracketed ?? plain ?? '');
  return isIP(host) !== 0 && Number(port) <= 65_535 ? { host, port: Number(port) } : undefined;
}

/** The host may be a name or an IP address, with or without brackets. */
export function isLoopbackHost(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const family = isIP(address);
  return family === 0 ? host === 'localhost' : LOOPBACK.check(address, family === 4 ? 'ipv4' : 'ipv6');
}
