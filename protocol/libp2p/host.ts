import { noise } from '@chainsafe/libp2p-noise';
import { yamux } from '@chainsafe/libp2p-yamux';
import { privateKeyFromProtobuf } from '@libp2p/crypto/keys';
import { gossipsub, type GossipSub } from '@libp2p/gossipsub';
import { identify, identifyPush } from '@libp2p/identify';
import type { Address, Connection, ConnectionGater, Libp2p } from '@libp2p/interface';
import { kadDHT, type KadDHT, passthroughMapper } from '@libp2p/kad-dht';
import { ping } from '@libp2p/ping';
import { tcp } from '@libp2p/tcp';
import { multiaddr, type Multiaddr } from '@multiformats/multiaddr';
import { createLibp2p } from 'libp2p';
import { MAX_GOSSIP_BYTES } from '../model/transport.js';
import { isPublicAddress, isRelayedAddress } from './address.js';
import { AddressDiscovery } from './autonat.js';
import type { Components } from './components.js';
import { relayBandwidthOf, type TransportOptions } from './options.js';
import { relayService, relayTransport } from './relay.js';

export const REQUEST_PROTOCOL = '/rookery/request/1';
const DHT_PROTOCOL = '/rookery/kad/1';

const CLOSE_TIMEOUT_MS = 200;
const LOOPBACK_IPS = ['127.0.0.1', '::1'];
const MIB = 1024 * 1024;

/** Gives access to libp2p's transports, without its dial queue and its checks of addresses. */
interface Transports {
  dial(address: Multiaddr, signal: AbortSignal): Promise<Connection>;
  listening(): Multiaddr[];
}

export type Host = Libp2p<{ dht: KadDHT; gossip: GossipSub; transports: Transports }>;

/**
 * Creates a libp2p node without starting it. libp2p takes five new connections a second from one IP address, and
 * loopback is exempt.
 */
export async function createHost(
  options: TransportOptions,
  psk: Uint8Array | undefined,
  connectionGater?: ConnectionGater,
): Promise<Host> {
  const { listen, announce = [], relay = false, client = false } = options;
  // A node cannot know that others can dial it, unless its operator says so.
  const wantsRelay = !relay && !client && announce.length === 0;
  const sharedIps = new Set(LOOPBACK_IPS);
  const announceFilter = (confirmed: Multiaddr[]): Multiaddr[] =>
    announce.length > 0 ? confirmed : withListenAddresses(host, confirmed);
  const host: Host = await createLibp2p({
    start: false,
    privateKey: privateKeyFromProtobuf(options.key),
    addresses: { listen: wantsRelay ? [...listen, '/p2p-circuit'] : listen, announce, announceFilter },
    transports: [tcp(), relayTransport()],
    connectionProtector: psk && (await import('@libp2p/pnet')).preSharedKey({ psk }),
    connectionGater,
    connectionEncrypters: [noise()],
    // A paused stream still receives one window, which must fit its read buffer of 4 MiB.
    streamMuxers: [yamux({ streamOptions: { maxStreamWindowSize: 2 * MIB } })],
    peerDiscovery: options.lan ? [(await import('@libp2p/mdns')).mdns({ serviceTag: '_rookery._udp.local' })] : [],
    connectionManager: {
      // Many nodes may share loopback. Every other address keeps the limit on new connections a second.
      allow: ['/ip4/127.0.0.0/ipcidr/8', '/ip6/::1'],
      addressSorter: directFirst,
    },
    // Its pings collide with the DHT's and cost CPU. yamux keeps connections open, and the dialer probes silent ones.
    connectionMonitor: { enabled: false },
    services: {
      identify: identify(),
      // Its debounce timer would outlive `stop`, and address changes come debounced already.
      identifyPush: identifyPush({ debounce: 0 }),
      ping: ping({ maxInboundStreams: 8, maxOutboundStreams: 8 }),
      dht: kadDHT({
        protocol: DHT_PROTOCOL,
        clientMode: client,
        // The default drops private addresses, and with them every peer of a swarm on one network.
        peerInfoMapper: passthroughMapper,
        // Every lookup waits for this first one.
        initialQuerySelfInterval: 0,
      }),
      gossip: gossipService(sharedIps),
      transports: ({ transportManager }: Components): Transports => ({
        dial: (address, signal) => transportManager.dial(address, { signal }),
        listening: () => transportManager.getAddrs(),
      }),
      autoNAT: (components: ConstructorParameters<typeof AddressDiscovery>[0]) =>
        new AddressDiscovery(components, announce.length === 0 && !client && !options.portMapping),
      ...(relayBandwidthOf(options) > 0 && { relay: relayService(options) }),
      // The founder of a swarm has no peer to confirm the mapping, and needs it for the first invitation.
      ...(options.portMapping && {
        upnp: (await import('@libp2p/upnp-nat')).uPnPNAT({
          autoConfirmAddress: true,
          portMappingDescription: 'rookery',
        }),
      }),
    },
  });
  exemptRelays(host, sharedIps);
  return host;
}

/**
 * libp2p holds a public address back until AutoNAT confirms it, but a founder has no peer to ask. So every address that
 * the node listens on is announced. Public ones come first, since members keep only the first few.
 */
function withListenAddresses(host: Host, confirmed: Multiaddr[]): Multiaddr[] {
  const listening = host.services.transports.listening().map((each) => `${String(each)}/p2p/${String(host.peerId)}`);
  return [...new Set([...listening, ...confirmed.map(String)])]
    .sort((a, b) => Number(isRelayedAddress(a)) - Number(isRelayedAddress(b)))
    .sort((a, b) => Number(isPublicAddress(b)) - Number(isPublicAddress(a)))
    .map((address) => multiaddr(address));
}

/** gossipsub penalises more than ten peers on one IP address, and counts a relayed peer under its relay's address. */
function exemptRelays(host: Host, sharedIps: Set<string>): void {
  const update = ({ detail }: CustomEvent<Connection>): void => {
    if (detail.direct) return;
    const relayed = [detail, ...host.getConnections()].filter(({ direct, status }) => !direct && status === 'open');
    const relayIps = relayed.flatMap(({ remoteAddr }) => remoteAddr.getComponents()[0].value ?? []);
    sharedIps.clear();
    for (const ip of [...LOOPBACK_IPS, ...relayIps]) sharedIps.add(ip);
  };
  host.addEventListener('connection:open', update);
  host.addEventListener('connection:close', update);
}

/** libp2p's `stop` leaves these two private timers running, and they would keep the process alive for a second. */
interface LeakedTimers {
  services: { gossip: { status?: { heartbeatTimeout?: NodeJS.Timeout } } };
  components?: { addressManager?: { _updatePeerStoreAddresses?: { stop?: () => void } } };
}

export async function stopHost(host: Host): Promise<void> {
  const { services, components } = host as unknown as LeakedTimers;
  const { status } = services.gossip;
  // A graceful close waits for each peer, so connections that stall are aborted after a short time.
  const connections = host.getConnections();
  const cut = setTimeout(() => {
    for (const connection of connections) connection.abort(new Error('This node has stopped'));
  }, CLOSE_TIMEOUT_MS);
  await host.stop();
  clearTimeout(cut);
  clearTimeout(status?.heartbeatTimeout);
  components?.addressManager?._updatePeerStoreAddresses?.stop?.();
}

function directFirst(a: Address, b: Address): -1 | 0 | 1 {
  const relayed = (address: Address): boolean => isRelayedAddress(address.multiaddr.toString());
  if (relayed(a) === relayed(b)) return 0;
  return relayed(a) ? 1 : -1;
}

function gossipService(sharedIps: Set<string>): ReturnType<typeof gossipsub> {
  return gossipsub({
    allowPublishToZeroTopicPeers: true,
    fallbackToFloodsub: false,
    floodPublish: false,
    // This avoids checking the signature of each duplicate. Only a message that passed the check is remembered.
    fastMsgIdFn: ({ from, signature }) =>
      Buffer.concat([from, signature].filter((part) => part !== undefined)).toString('latin1'),
    // One frame can answer a request for several missed messages.
    maxInboundDataLength: 32 * MAX_GOSSIP_BYTES,
    maxOutboundBufferSize: 8 * MIB,
    scoreParams: { IPColocationFactorWhitelist: sharedIps },
  });
}
