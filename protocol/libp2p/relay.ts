import { circuitRelayServer, circuitRelayTransport, RELAY_V2_STOP_CODEC } from '@libp2p/circuit-relay-v2';
import type { Connection, Startable, Stream, StreamMuxer } from '@libp2p/interface';
import { isPublicAddress, isRelayedAddress } from './address.js';
import { type Components, NO_RANDOM_WALK, overriding } from './components.js';
import { relayBandwidthOf, type TransportOptions } from './options.js';
import { RelayPacer } from './relay-pacer.js';

const MAX_RESERVATIONS = 128;

type ServerComponents = Parameters<ReturnType<typeof circuitRelayServer>>[0] & Components;

/** libp2p's relay has no limit on rate, and shows a circuit's two streams only to these methods of its own. */
interface RelayServer extends Startable {
  handleConnect(hop: { stream: { unwrap(): Stream } }, options: object): Promise<void>;
  stopHop(stop: { connection: { muxer: StreamMuxer } }, options: object): Promise<Stream | undefined>;
}

/**
 * Dials through relays, and reserves a slot on a relay that the node meets. A node opens at most 64 connections through
 * one relay.
 */
export function relayTransport(): ReturnType<typeof circuitRelayTransport> {
  return (components) => circuitRelayTransport()(overriding(components, { randomWalk: NO_RANDOM_WALK }));
}

/**
 * Offers a relay once the node is known to be reachable: its operator says so, or it has a public address and a peer
 * has connected from the internet. A member reserves one slot, which would be wasted on a neighbour behind the same NAT.
 */
export function relayService(options: TransportOptions): (components: ServerComponents) => Startable {
  return (components) => {
    const { events, addressManager } = components;
    const server = pacedServer(components, new RelayPacer(relayBandwidthOf(options)));
    let dialled = false;
    let offered = options.relay === true || (options.announce ?? []).length > 0;
    const offerIfReachable = (): void => {
      if (offered || !dialled) return;
      const addresses = addressManager.getAddresses().map(String);
      offered = addresses.some((address) => isPublicAddress(address) && !isRelayedAddress(address));
      if (offered) Promise.resolve(server.start()).catch((err: unknown) => options.log?.debug({ err }, 'cannot relay'));
    };
    const onConnection = ({ detail: { direct, direction, remoteAddr } }: CustomEvent<Connection>): void => {
      dialled ||= direct && direction === 'inbound' && isPublicAddress(remoteAddr.toString());
      offerIfReachable();
    };
    return {
      async start() {
        events.addEventListener('connection:open', onConnection);
        events.addEventListener('self:peer:update', offerIfReachable);
        if (offered) await server.start();
      },
      async stop() {
        events.removeEventListener('connection:open', onConnection);
        events.removeEventListener('self:peer:update', offerIfReachable);
        if (offered) await server.stop();
      },
    };
  };
}

function pacedServer(components: ServerComponents, pacer: RelayPacer): RelayServer {
  const server = circuitRelayServer({
    // The default limit cuts a connection at 128 KiB or two minutes, and the DHT and gossip avoid limited connections.
    reservations: { applyDefaultLimit: false, maxReservations: MAX_RESERVATIONS },
    // Each relayed connection is a stream, and a member may want one to every other.
    maxInboundHopStreams: MAX_RESERVATIONS,
  })(components) as unknown as RelayServer;
  const [handleConnect, stopHop] = [server.handleConnect.bind(server), server.stopHop.bind(server)];
  // Both methods get the same options object for one circuit.
  const destinations = new WeakMap<object, Stream | undefined>();
  const limited = new WeakSet<StreamMuxer>();
  server.stopHop = async (stop, options) => {
    const { muxer } = stop.connection;
    if (!limited.has(muxer)) limitStopStreams(muxer, pacer);
    limited.add(muxer);
    const destination = await stopHop(stop, options);
    destinations.set(options, destination);
    return destination;
  };
  server.handleConnect = async (hop, options) => {
    await handleConnect(hop, options);
    const destination = destinations.get(options);
    if (destination === undefined) return;
    const source = hop.stream.unwrap();
    pacer.pace(source, destination);
    pacer.pace(destination, source);
  };
  return server;
}

/** Limits the window of each stream to a circuit's destination from its creation, before the handshake can widen it. */
function limitStopStreams(muxer: StreamMuxer, pacer: RelayPacer): void {
  const createStream = muxer.createStream.bind(muxer);
  muxer.createStream = async (options) => {
    const stream = await createStream(options);
    if (options?.protocol === RELAY_V2_STOP_CODEC) pacer.limitWindow(stream);
    return stream;
  };
}
