import { noise } from '@chainsafe/libp2p-noise';
import { yamux } from '@chainsafe/libp2p-yamux';
import { circuitRelayServer, circuitRelayTransport } from '@libp2p/circuit-relay-v2';
import { privateKeyFromProtobuf } from '@libp2p/crypto/keys';
import { gossipsub, type GossipSub } from '@libp2p/gossipsub';
import { identify, identifyPush } from '@libp2p/identify';
import type { Address, Connection, ConnectionGater, Libp2p } from '@libp2p/interface';
import { kadDHT, type KadDHT, passthroughMapper } from '@libp2p/kad-dht';
import { ping } from '@libp2p/ping';
import { tcp } from '@libp2p/tcp';
import { createLibp2p } from 'libp2p';
import { MAX_GOSSIP_BYTES } from '../model/transport.js';
import type { TransportOptions } from './options.js';

export const REQUEST_PROTOCOL = '/rookery/request/1';
const DHT_PROTOCOL = '/rookery/kad/1';

const CLOSE_TIMEOUT_MS = 200;
const MAX_RESERVATIONS = 128;
const LOOPBACK_IPS = ['127.0.0.1', '::1'];
const MIB = 1024 * 1024;

export type Host = Libp2p<{ dht: KadDHT; gossip: GossipSub }>;

/** Creates a libp2p node without starting it. */
export async function createHost(
  options: TransportOptions,
  psk: Uint8Array | undefined,
  connectionGater?: ConnectionGater,
): Promise<Host> {
  const { listen, announce = [], relay = false, client = false } = options;
  // A node cannot know that others can dial it, unless its operator says so.
  const wantsRelay = !relay && !client && announce.length === 0;
  const sharedIps = new Set(LOOPBACK_IPS);
  const host = await createLibp2p({
    start: false,
    privateKey: privateKeyFromProtobuf(options.key),
    addresses: { listen: wantsRelay ? [...listen, '/p2p-circuit'] : listen, announce },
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
      ...(relay && {
        relay: circuitRelayServer({
          // The default limit cuts a connection at 128 KiB or two minutes, and the DHT and gossip avoid limited
          // connections.
          reservations: { applyDefaultLimit: false, maxReservations: MAX_RESERVATIONS },
          // Each relayed connection is a stream, and a member may want one to every other.
          maxInboundHopStreams: MAX_RESERVATIONS,
        }),
      }),
    },
  });
  exemptRelays(host, sharedIps);
  return host;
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
  const relayed = ({ multiaddr }: Address): boolean => multiaddr.toString().includes('/p2p-circuit');
  if (relayed(a) === relayed(b)) return 0;
  return relayed(a) ? 1 : -1;
}

/**
 * While it has no relay, the stock transport walks the DHT without a pause, which in a swarm with no relay is for
 * ever. Without the walk it still reserves on any relay that the node meets.
 */
function relayTransport(): ReturnType<typeof circuitRelayTransport> {
  const randomWalk = { async *walk(): AsyncGenerator<never> {} };
  return (components) =>
    circuitRelayTransport()(Object.create(components, { randomWalk: { value: randomWalk } }) as typeof components);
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
