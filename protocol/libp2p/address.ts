import { multiaddr, type Component } from '@multiformats/multiaddr';
import ipaddr from 'ipaddr.js';
import { publicKeyBytes } from './identity.js';

const MAX_ADDRESS_LENGTH = 512;
const EXAMPLE = '/ip4/192.0.2.7/tcp/4747';
const DIALABLE = /^(ip[46]|dns[46]?) tcp( p2p( p2p-circuit p2p)?)?$/;
const LISTENABLE = /^ip[46] tcp$/;

function parse(text: string): Component[] | undefined {
  if (text.length > MAX_ADDRESS_LENGTH || /\s/.test(text)) return undefined;
  try {
    const address = multiaddr(text);
    // The parser takes some values, such as the port `80x`, that only encoding refuses or changes.
    const parts = address.getComponents();
    const port = parts.find((part) => part.name === 'tcp')?.value ?? '0';
    return address.bytes.length > 0 && /^\d+$/.test(port) ? parts : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Why the text is malformed or of no use, or undefined if it is fine. With no `use` it passes what can be dialled or
 * listened on.
 */
export function checkAddress(text: string, use?: 'dial' | 'listen'): string | undefined {
  const parts = parse(text);
  if (!parts) return `it is not a multiaddr; write it like ${EXAMPLE}`;
  const shape = parts.map((part) => part.name).join(' ');
  if (!DIALABLE.test(shape)) return `only a host and a TCP port are supported; write it like ${EXAMPLE}`;
  if (parts.some((part) => part.name === 'p2p' && !publicKeyBytes(part.value ?? ''))) {
    return 'its peer id is malformed; copy the whole id, 52 characters that start with 12D3KooW';
  }
  if (use === 'listen' && !LISTENABLE.test(shape)) {
    return 'listening takes an IP address and a port alone; write it like /ip4/0.0.0.0/tcp/4747';
  }
  if (use === 'dial' && (Number(parts[1].value) === 0 || rangeOf(parts[0]) === 'unspecified')) {
    return 'port 0 and the addresses 0.0.0.0 and :: are for listening; use an address that the node printed';
  }
  return undefined;
}

function rangeOf({ name, value = '' }: Component): string | undefined {
  return (name === 'ip4' || name === 'ip6') && ipaddr.isValid(value) ? ipaddr.process(value).range() : undefined;
}

/** Whether only this machine can use the address. Never true through a relay, which may listen elsewhere too. */
export function isLoopbackAddress(text: string): boolean {
  const parts = parse(text);
  if (!parts || parts.some((part) => part.name === 'p2p-circuit')) return false;
  const [host] = parts;
  return host.name.startsWith('dns') ? host.value?.toLowerCase() === 'localhost' : rangeOf(host) === 'loopback';
}
