import { TopicValidatorResult } from '@libp2p/gossipsub';
import type { Stream, StreamMessageEvent } from '@libp2p/interface';
import {
  type GossipHandler,
  MAX_GOSSIP_BYTES,
  MAX_MESSAGE_BYTES,
  type PeerId,
  type RequestHandler,
  type Transport,
  TransportError,
} from '../model/transport.js';
import { checkAddress } from './address.js';
import { Dialer } from './dialer.js';
import { listenFailure } from './failures.js';
import { tooLarge } from './frames.js';
import { Libp2pGate } from './gate.js';
import { createHost, type Host, REQUEST_PROTOCOL, stopHost } from './host.js';
import type { TransportOptions } from './options.js';
import { aborted, type Outbound, Requester } from './requester.js';
import { Responder } from './responder.js';
import { checkSwarmKey, parseSwarmKey } from './swarm-key.js';

export async function startTransport(options: TransportOptions): Promise<Transport> {
  checkOptions(options);
  const gate = new Libp2pGate(options.gated === true);
  const psk = options.swarmKey === undefined ? undefined : parseSwarmKey(options.swarmKey);
  const host = await createHost(options, psk, gate.connectionGater);
  await gate.attach(host);
  const transport = new Libp2pTransport(host, gate, options.log);
  await host.handle(REQUEST_PROTOCOL, (stream, { remotePeer }) => transport.accept(remotePeer.toString(), stream));
  // mDNS only reports a peer. Failing to connect is no fault: it may have another swarm key.
  if (options.lan) host.addEventListener('peer:discovery', ({ detail }) => void host.dial(detail.id).catch(() => {}));
  try {
    await host.start();
  } catch (error) {
    throw (error as Error).name === 'UnsupportedListenAddressesError' ? listenFailure(options.listen, error) : error;
  }
  return transport;
}

function checkOptions({ listen, announce = [], swarmKey }: TransportOptions): void {
  const refuse = (what: string, reason: string | undefined): void => {
    if (reason) throw new TransportError('bad-address', `Cannot ${what}: ${reason}`);
  };
  for (const address of listen) refuse(`listen on ${JSON.stringify(address)}`, checkAddress(address, 'listen'));
  for (const address of announce) refuse(`announce ${JSON.stringify(address)}`, checkAddress(address, 'dial'));
  if (swarmKey !== undefined) refuse('use the swarm key', checkSwarmKey(swarmKey));
}

const stopped = (): TransportError => new TransportError('unreachable', 'This node has stopped');

class Libp2pTransport implements Transport {
  readonly self: PeerId;
  private readonly dialer: Dialer;
  private readonly requesters = new Map<PeerId, Requester>();
  private readonly responders = new Map<PeerId, Responder>();
  private handler: RequestHandler = () => Promise.reject(new Error('This node serves no requests yet'));
  private closing: Promise<void> | undefined;

  constructor(
    private readonly host: Host,
    readonly gate: Libp2pGate,
    private readonly log: TransportOptions['log'],
  ) {
    this.self = host.peerId.toString();
    this.dialer = new Dialer(host);
  }

  addresses(): string[] {
    return this.host.getMultiaddrs().map(String);
  }

  onAddressChange(listener: () => void): void {
    for (const event of ['transport:listening', 'self:peer:update'] as const)
      this.host.addEventListener(event, listener);
  }

  dial(address: string, signal: AbortSignal): Promise<PeerId> {
    return this.closing ? Promise.reject(stopped()) : this.dialer.dial(address, signal);
  }

  dialBack(peer: PeerId, signal: AbortSignal): Promise<void> {
    return this.closing ? Promise.reject(stopped()) : this.dialer.dialBack(peer, signal);
  }

  remember(peer: PeerId, addresses: string[]): void {
    this.dialer.remember(peer, addresses);
  }

  request(peer: PeerId, request: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    if (request.length > MAX_MESSAGE_BYTES)
      return Promise.reject(tooLarge('request', request.length, MAX_MESSAGE_BYTES));
    if (signal.aborted) return Promise.reject(aborted(peer));
    if (this.closing) return Promise.reject(stopped());
    let requester = this.requesters.get(peer);
    if (!requester) {
      requester = new Requester(peer, this.openToMember(peer), {
        onSilence: (connection) => this.dialer.probe(connection),
        onEnd: () => this.requesters.delete(peer),
      });
      this.requesters.set(peer, requester);
    }
    return requester.request(request, signal);
  }

  private async openToMember(peer: PeerId): Promise<Outbound> {
    const outbound = await this.dialer.open(peer);
    await this.gate.requireForRequests(outbound.connection).catch((error: Error) => {
      outbound.stream.abort(error);
      throw error;
    });
    return outbound;
  }

  serve(handler: RequestHandler): void {
    this.handler = handler;
  }

  /** Adopts a stream only at its first bytes, so that a version check's empty stream displaces no other. */
  accept(peer: PeerId, stream: Stream): void {
    const adopt = ({ data }: StreamMessageEvent): void => this.responderFor(peer).accept(stream, data);
    stream.addEventListener('message', adopt, { once: true });
  }

  private responderFor(peer: PeerId): Responder {
    const known = this.responders.get(peer);
    if (known) return known;
    const responder: Responder = new Responder(
      peer,
      (from, request) => this.handler(from, request),
      (err) => this.log?.debug({ peer, err }, 'closed a stream after a bad request'),
      () => this.responders.get(peer) === responder && this.responders.delete(peer),
    );
    this.responders.set(peer, responder);
    return responder;
  }

  subscribe(topic: string, handler: GossipHandler): void {
    if (this.closing) return;
    const { gossip } = this.host.services;
    // gossipsub calls a validator once for each message, before it forwards it.
    gossip.topicValidators.set(topic, (_from, { data }) =>
      data.length <= MAX_GOSSIP_BYTES && handler(data) ? TopicValidatorResult.Accept : TopicValidatorResult.Reject,
    );
    gossip.subscribe(topic);
  }

  publish(topic: string, message: Uint8Array): void {
    if (message.length > MAX_GOSSIP_BYTES) throw tooLarge('gossiped message', message.length, MAX_GOSSIP_BYTES);
    if (this.closing) return;
    this.host.services.gossip
      .publish(topic, message)
      .catch((err: unknown) => this.log?.debug({ topic, err }, 'could not publish'));
  }

  close(): Promise<void> {
    return (this.closing ??= this.stop());
  }

  private async stop(): Promise<void> {
    for (const requester of this.requesters.values()) requester.end(stopped());
    this.dialer.stop();
    await stopHost(this.host);
  }
}
