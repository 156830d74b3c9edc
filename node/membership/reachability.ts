import { checkAddress, isLoopbackAddress, isPublicAddress, isRelayedAddress } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import type { Swarm } from './swarm.js';

export const MAX_INVITE_ADDRESSES = 6;
/** Other members' addresses give a joiner more ways into the swarm. */
const MAX_PEER_ADDRESSES = 2;

const LISTEN = '--listen /ip4/0.0.0.0/tcp/4747';
const OPEN_A_PORT =
  'start the node with --port-mapping, or forward its port on the router and start it with ' +
  '--announce /ip4/PUBLIC-IP/tcp/PORT, or join a swarm that has a member on a public address';

/** These say from where an address can be dialled, and go from the farthest to the nearest. */
const SCOPES = ['internet', 'relay', 'ipv6', 'lan', 'machine'] as const;
type AddressScope = (typeof SCOPES)[number];

const INVITATION_HINTS: Partial<Record<AddressScope, string>> = {
  ipv6: `This invitation works from outside only over IPv6, and only if the router lets connections in. For IPv4, ${OPEN_A_PORT}.`,
  lan: `Only the local network can use this invitation. For others, ${OPEN_A_PORT}.`,
  machine: `Only this machine can use this invitation. For others, the node must run with ${LISTEN} and be on a network; then invite again.`,
};

/** Chooses an invitation's addresses. The hint is there if they cannot work from the internet, and says what to do. */
export function invitationAddresses(swarm: Swarm, own: string[]): { addresses: string[]; hint?: string } {
  const others = swarm.roster
    .active()
    .filter(({ id, serves }) => id !== swarm.self && serves)
    .flatMap(({ addresses }) => farthestFirst(addresses).slice(0, 1));
  const external = [
    ...farthestFirst(own).slice(0, MAX_INVITE_ADDRESSES - MAX_PEER_ADDRESSES),
    ...farthestFirst(others).slice(0, MAX_PEER_ADDRESSES),
  ];
  const addresses = external.length > 0 ? external : own.filter(isDiallable).slice(0, MAX_INVITE_ADDRESSES);
  if (addresses.length === 0) {
    throw new NodeError('bad-request', `this node has no address to put in an invitation; start it with ${LISTEN}`);
  }
  return { addresses, hint: INVITATION_HINTS[widestScope(addresses)] };
}

/** Says who can connect to a node that has just started with these addresses, and how to let more in. */
export function describeReachability(
  addresses: string[],
  { listen, announce, portMapping }: { listen: string[]; announce: string[]; portMapping: boolean },
): string {
  switch (widestScope(addresses)) {
    case 'internet':
      return 'Others can connect from the internet, unless a firewall blocks the port.';
    case 'relay':
      return 'Others can connect from the internet, through a member that relays.';
    case 'ipv6':
    case 'lan':
      if (portMapping)
        return 'The router is being asked to forward the port. "rookery invite" says if that has worked.';
      return (
        'The local network can connect, and so can the members of a swarm that has one on a public address. ' +
        'For others, start with --port-mapping, or forward the port and --announce it.'
      );
    case 'machine':
      if (announce.length > 0)
        return 'Only this machine can use the address of --announce. --forget announce drops it.';
      return listen.every(isLoopbackAddress)
        ? `Only this machine can connect. To let others join, start with ${LISTEN}.`
        : 'Only this machine can connect, because it is on no network.';
  }
}

function scopeOf(address: string): AddressScope {
  // A circuit reaches as far as its relay's address does.
  if (isLoopbackAddress(address.split('/p2p/')[0])) return 'machine';
  if (!isPublicAddress(address)) return 'lan';
  if (address.startsWith('/ip6/')) return 'ipv6';
  return isRelayedAddress(address) ? 'relay' : 'internet';
}

function widestScope(addresses: string[]): AddressScope {
  return SCOPES.find((scope) => addresses.some((address) => scopeOf(address) === scope)) ?? 'machine';
}

function isDiallable(address: string): boolean {
  return checkAddress(address, 'dial') === undefined;
}

/** Drops the addresses that only this machine can use. */
function farthestFirst(addresses: string[]): string[] {
  return addresses
    .filter((address) => isDiallable(address) && scopeOf(address) !== 'machine')
    .sort((a, b) => SCOPES.indexOf(scopeOf(a)) - SCOPES.indexOf(scopeOf(b)));
}
