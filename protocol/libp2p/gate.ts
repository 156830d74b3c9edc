import { RELAY_V2_HOP_CODEC } from '@libp2p/circuit-relay-v2';
import type { Identify, IdentifyPush } from '@libp2p/identify';
import type { Connection, ConnectionGater, Stream } from '@libp2p/interface';
import { type Gate, type GatePolicy, type PeerId, type RequestHandler, TransportError } from '../model/transport.js';
import { dialFailure } from './failures.js';
import { type Frame, FrameReader, FrameWriter } from './frames.js';
import { type Host, REQUEST_PROTOCOL } from './host.js';
import { aborted } from './requester.js';

/** This is the one protocol that is open to strangers. Each stream carries one request and its response. */
export const ADMISSION_PROTOCOL = '/rookery/admission/1';
const MAX_ADMISSION_BYTES = 512 * 1024;
const MAX_ADMISSION_STREAMS = 8;
export const MAX_STRANGERS = 32;
export const MAX_STRANGERS_OF_AN_ADDRESS = 16;
const STRANGER_TIMEOUT_MS = 15_000;
const ADMIT_ALL: GatePolicy = { admits: () => true, challenge: () => Promise.resolve() };

/** Describes a connection whose peer has not proved its membership yet. */
interface Unproven {
  /** It resolves when the connection's streams need wait no longer, whether they pass or not. */
  decided: Promise<void>;
  decide(): void;
  deadline: NodeJS.Timeout;
  challenged: boolean;
}

/**
 * Guards a libp2p node. Its middleware sees every stream of every protocol, in both directions, and holds it until the
 * peer is admitted. Its connection gater keeps strangers' connections few, and a timer keeps them short.
 */
export class Libp2pGate implements Gate {
  private host!: Host;
  private policy: GatePolicy | undefined;
  private handler: RequestHandler = () => Promise.reject(new Error('This node admits nobody'));
  private readonly unproven = new Map<Connection, Unproven>();
  private readonly enforced = Promise.withResolvers<void>();

  readonly connectionGater: ConnectionGater = {
    denyInboundEncryptedConnection: (peer, { remoteAddr }) => {
      if (this.admits(peer.toString())) return false;
      const strangers = [...this.unproven.keys()].filter(({ direction }) => direction === 'inbound');
      const ip = remoteAddr.getComponents()[0].value;
      const neighbours = strangers.filter((other) => other.remoteAddr.getComponents()[0].value === ip);
      return strangers.length >= MAX_STRANGERS || neighbours.length >= MAX_STRANGERS_OF_AN_ADDRESS;
    },
    denyOutboundRelayedConnection: (source, destination) =>
      !this.admits(source.toString()) || !this.admits(destination.toString()),
  };

  /** A `gated` node admits nobody until `enforce` is called, and any other admits everybody until then. */
  constructor(gated: boolean) {
    if (!gated) this.enforce(ADMIT_ALL);
  }

  get self(): PeerId {
    return this.host.peerId.toString();
  }

  /** It must be called before the host starts. */
  async attach(host: Host): Promise<void> {
    this.host = host;
    host.use(async (stream, connection, next) => {
      if (!this.isExempt(stream)) await this.require(connection);
      next(stream, connection);
    });
    host.addEventListener('connection:open', ({ detail }) => {
      if (!this.admits(detail.remotePeer.toString())) this.watch(detail);
    });
    host.addEventListener('connection:close', ({ detail }) => this.forget(detail));
    await host.handle(ADMISSION_PROTOCOL, (stream, connection) => this.answer(stream, connection), {
      maxInboundStreams: MAX_ADMISSION_STREAMS,
    });
  }

  enforce(policy: GatePolicy): void {
    this.policy = policy;
    this.enforced.resolve();
  }

  review(): void {
    for (const connection of this.host.getConnections()) {
      const admitted = this.admits(connection.remotePeer.toString());
      if (admitted && this.unproven.has(connection)) this.welcome(connection);
      else if (!admitted && !this.unproven.has(connection)) connection.abort(new Error('The peer is no member'));
    }
  }

  serve(handler: RequestHandler): void {
    this.handler = handler;
  }

  /** Uses a connection that is open already. */
  async request(peer: PeerId, body: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    const connection = this.host
      .getConnections()
      .findLast(({ remotePeer, status }) => status === 'open' && remotePeer.toString() === peer);
    if (connection === undefined) throw new TransportError('unreachable', `There is no connection to ${peer}`);
    let stream: Stream | undefined;
    const close = (): void => stream?.abort(new Error('The request has ended'));
    signal.addEventListener('abort', close);
    try {
      stream = await connection.newStream(ADMISSION_PROTOCOL, { signal });
      signal.throwIfAborted();
      new FrameWriter(stream).write({ id: 0, body });
      return (await readFrame(stream)).body;
    } catch (error) {
      throw signal.aborted ? aborted(peer) : dialFailure(peer, error);
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  /** Rejects unless requests may be sent to the peer. A node with no policy yet is asking its bootstrap peer. */
  async requireForRequests(connection: Connection): Promise<void> {
    if (this.policy !== undefined) await this.require(connection);
  }

  private admits(peer: PeerId): boolean {
    return this.policy?.admits(peer) === true;
  }

  /**
   * A dial opens an empty request stream to check the peer's version, so requests are checked where they are sent. A
   * node with no policy yet may need a relay to reach its bootstrap peer.
   */
  private isExempt({ protocol, direction }: Stream): boolean {
    if (protocol === ADMISSION_PROTOCOL) return true;
    const bootstrapping = protocol === RELAY_V2_HOP_CODEC && this.policy === undefined;
    return direction === 'outbound' && (protocol === REQUEST_PROTOCOL || bootstrapping);
  }

  private async require(connection: Connection): Promise<void> {
    const peer = connection.remotePeer.toString();
    if (!this.admits(peer) && connection.status === 'open') {
      const waiting = this.watch(connection);
      if (!waiting.challenged) void this.challenge(peer, waiting);
      await waiting.decided;
    }
    if (!this.admits(peer)) throw new TransportError('unreachable', `${peer} is no member of this swarm`);
  }

  private async challenge(peer: PeerId, waiting: Unproven): Promise<void> {
    waiting.challenged = true;
    await this.enforced.promise;
    if (!this.admits(peer)) await this.policy?.challenge(peer);
    waiting.decide();
  }

  private watch(connection: Connection): Unproven {
    let waiting = this.unproven.get(connection);
    if (waiting === undefined) {
      const { promise: decided, resolve: decide } = Promise.withResolvers<void>();
      const expire = (): void => {
        if (this.admits(connection.remotePeer.toString())) return this.welcome(connection);
        connection.abort(new Error('The peer did not prove its membership in time'));
        this.forget(connection);
      };
      waiting = { decided, decide, deadline: setTimeout(expire, STRANGER_TIMEOUT_MS).unref(), challenged: false };
      this.unproven.set(connection, waiting);
    }
    return waiting;
  }

  /** Gossip, the DHT and relays start on a connection after identify, which may have failed while the peer waited. */
  private welcome(connection: Connection): void {
    this.forget(connection);
    const { identify, identifyPush } = this.host.services as unknown as {
      identify: Identify;
      identifyPush: IdentifyPush;
    };
    identify
      .identify(connection)
      .then(() => identifyPush.push())
      .catch(() => {});
  }

  private forget(connection: Connection): void {
    const waiting = this.unproven.get(connection);
    this.unproven.delete(connection);
    clearTimeout(waiting?.deadline);
    waiting?.decide();
  }

  private async answer(stream: Stream, { remotePeer }: Connection): Promise<void> {
    const { id, body } = await readFrame(stream);
    await this.enforced.promise;
    new FrameWriter(stream).write({ id, body: await this.handler(remotePeer.toString(), body) });
  }
}

function readFrame(stream: Stream): Promise<Frame> {
  return new Promise((resolve, reject) => {
    const reader = new FrameReader();
    let bytes = 0;
    const closed = (): void => reject(new TransportError('unreachable', 'The peer closed the stream; try again'));
    if (stream.status !== 'open') return closed();
    stream.addEventListener('close', closed);
    stream.addEventListener('message', ({ data }) => {
      try {
        if ((bytes += data.byteLength) > MAX_ADMISSION_BYTES) throw new RangeError('The message is too large');
        reader.push(data);
        const frame = reader.next();
        if (frame) resolve(frame);
      } catch (error) {
        stream.abort(error as Error);
      }
    });
  });
}
