import type { Clock, Random } from '../../protocol/model/clock.js';
import {
  type GatePolicy,
  type GossipHandler,
  MAX_GOSSIP_BYTES,
  MAX_MESSAGE_BYTES,
  type PeerId,
  type RequestHandler,
  type Transport,
  TransportError,
} from '../../protocol/model/transport.js';

export interface SimNetworkOptions {
  /** One way: a round trip takes twice as long. */
  latencyMs: number;
  /** Each message takes up to this much longer, so messages can overtake each other. */
  jitterMs?: number;
  /** The share of messages that is lost. */
  loss?: number;
}

/** Payloads only, without the transport's framing. */
export interface Traffic {
  messages: number;
  bytes: number;
}

/** A message as it is sent. Gossip goes `to` a topic, and a response names the request that it answers. */
export interface Sent {
  kind: 'request' | 'response' | 'gossip';
  from: PeerId;
  to: string;
  bytes: Uint8Array;
  request?: Uint8Array;
}

/** gossipsub's default `D`. */
const MESH_DEGREE = 6;
/** How long a peer beyond a split stays silent before the transport gives up on it. */
const SPLIT_TIMEOUT_MS = 5000;
const ADDRESS_PREFIX = '/sim/p2p/';

type Fail = (error: TransportError) => void;

/** One life of a node. Rejoining makes another, which gets nothing that was meant for this one. */
class Endpoint {
  alive = true;
  handler: RequestHandler | undefined;
  admissionHandler: RequestHandler | undefined;
  policy: GatePolicy | undefined;
  readonly topics = new Map<string, GossipHandler>();
  /** The calls in flight from or to this node. */
  readonly calls = new Set<Fail>();
  /** While it is stalled: what it will send and receive on waking. */
  held: (() => void)[] | undefined;

  constructor(readonly id: PeerId) {}

  admits(peer: PeerId): boolean {
    return this.policy?.admits(peer) ?? true;
  }

  /** Runs `pass` if the gate lets the peer through, after asking for its chain if need be. */
  guard(peer: PeerId, pass: () => void, refuse: Fail): void {
    if (this.admits(peer)) return pass();
    void this.policy
      ?.challenge(peer)
      .then(() => (this.admits(peer) ? pass() : refuse(unreachable(peer, 'the gate is shut'))));
  }

  whenAwake(task: () => void): void {
    if (this.held) this.held.push(task);
    else if (this.alive) task();
  }
}

const unreachable = (peer: PeerId, why: string): TransportError =>
  new TransportError('unreachable', `Cannot reach ${peer}: ${why}`);

/**
 * Transports over virtual time. Messages are handed over without a copy, so nobody may change one.
 *
 * A lost request or response fails its call as a reset connection would, so the caller cannot tell whether it was
 * handled. A crashed peer refuses within a round trip, one beyond a split times out, and a stalled one stays silent.
 */
export class SimNetwork {
  /** A request and its response are two messages. */
  readonly requests: Traffic = { messages: 0, bytes: 0 };
  /**
   * Copies as a mesh of degree 6 sends them: the publisher to its 6 neighbours, and each node that accepts the message
   * to its other 5 (fewer in a small swarm). Heartbeats and other control messages are not counted.
   */
  readonly gossip: Traffic = { messages: 0, bytes: 0 };
  /** May be changed at any time. */
  loss: number;
  /** Sees every message. May be changed at any time. */
  tap: ((message: Sent) => void) | undefined;
  private readonly endpoints = new Map<PeerId, Endpoint>();
  private sides = new Map<PeerId, number>();

  constructor(
    private readonly clock: Clock,
    private readonly random: Random,
    private readonly options: SimNetworkOptions,
  ) {
    this.loss = options.loss ?? 0;
  }

  join(id: PeerId): Transport {
    if (this.endpoints.has(id)) throw new TransportError('address-in-use', `${id} is running: crash or close it first`);
    const self = new Endpoint(id);
    this.endpoints.set(id, self);
    return {
      self: id,
      gate: {
        self: id,
        request: (peer, request, signal) => this.request(self, peer, request, signal, 'admission'),
        serve: (handler) => void (self.admissionHandler = handler),
        enforce: (policy) => void (self.policy = policy),
        // There are no connections to cut, as each message passes the gate by itself.
        review: () => {},
      },
      addresses: () => [ADDRESS_PREFIX + id],
      dial: (address, signal) => this.dial(self, address, signal),
      remember: () => {},
      request: (peer, request, signal) =>
        self.admits(peer)
          ? this.request(self, peer, request, signal)
          : new Promise((resolve, reject) =>
              self.guard(peer, () => resolve(this.request(self, peer, request, signal)), reject),
            ),
      serve: (handler) => void (self.handler = handler),
      subscribe: (topic, handler) => void self.topics.set(topic, handler),
      publish: (topic, message) => this.publish(self, topic, message),
      close: async () => this.end(self),
    };
  }

  /** Only nodes of the same group reach each other. Those not named form one more group. */
  split(...groups: PeerId[][]): void {
    this.sides = new Map(groups.flatMap((group, side) => group.map((id) => [id, side] as const)));
  }

  heal(): void {
    this.sides.clear();
  }

  /** The node sends and receives nothing until `resume`, and then all of it. Its timers go on. */
  stall(id: PeerId): void {
    this.running(id).held ??= [];
  }

  resume(id: PeerId): void {
    const endpoint = this.running(id);
    const held = endpoint.held ?? [];
    endpoint.held = undefined;
    for (const task of held) this.clock.after(0, () => endpoint.whenAwake(task));
  }

  /** The node's transport is dead for good. The id may join again. */
  crash(id: PeerId): void {
    this.end(this.running(id));
  }

  resetCounters(): void {
    for (const traffic of [this.requests, this.gossip]) traffic.messages = traffic.bytes = 0;
  }

  private running(id: PeerId): Endpoint {
    const endpoint = this.endpoints.get(id);
    if (!endpoint) throw new Error(`${id} is not running`);
    return endpoint;
  }

  private end(endpoint: Endpoint): void {
    if (!endpoint.alive) return;
    endpoint.alive = false;
    endpoint.held = undefined;
    this.endpoints.delete(endpoint.id);
    for (const fail of endpoint.calls) fail(unreachable(endpoint.id, 'it has stopped'));
  }

  private delay(): number {
    const { latencyMs, jitterMs } = this.options;
    return jitterMs ? latencyMs + jitterMs * this.random() : latencyMs;
  }

  private apart(a: PeerId, b: PeerId): boolean {
    return this.sides.get(a) !== this.sides.get(b);
  }

  private inMesh(endpoint: Endpoint): boolean {
    for (const other of this.endpoints.values()) {
      if (other === endpoint || other.topics.size === 0 || this.apart(other.id, endpoint.id)) continue;
      if (other.admits(endpoint.id) && endpoint.admits(other.id)) return true;
    }
    return ![...this.endpoints.values()].some(({ policy }) => policy);
  }

  private async dial(from: Endpoint, address: string, signal: AbortSignal): Promise<PeerId> {
    if (!address.startsWith(ADDRESS_PREFIX)) throw new TransportError('bad-address', `${address} is not simulated`);
    const peer = address.slice(ADDRESS_PREFIX.length);
    if (peer === from.id) throw new TransportError('bad-address', `${address} is this node itself`);
    return this.call(from, peer, signal, (_to, reply) => reply(peer));
  }

  private request(
    from: Endpoint,
    peer: PeerId,
    request: Uint8Array,
    signal: AbortSignal,
    protocol: 'request' | 'admission' = 'request',
  ): Promise<Uint8Array> {
    if (peer === from.id) throw new Error(`${peer} sent a request to itself`);
    if (request.length > MAX_MESSAGE_BYTES) {
      return Promise.reject(new TransportError('too-large', `A request of ${request.length} bytes is too large`));
    }
    if (from.alive && !signal.aborted) this.note({ kind: 'request', from: from.id, to: peer, bytes: request });
    const serve = (to: Endpoint, reply: (outcome: Uint8Array | TransportError) => void): void => {
      const handler = protocol === 'request' ? to.handler : to.admissionHandler;
      if (!handler) return reply(unreachable(peer, 'it serves no requests yet'));
      handler(from.id, request).then(
        (response) => {
          if (protocol === 'request' && !to.admits(from.id)) return reply(unreachable(peer, 'it cut the connection'));
          if (response.length > MAX_MESSAGE_BYTES) return reply(unreachable(peer, 'its response is too large'));
          if (to.alive) this.note({ kind: 'response', from: peer, to: from.id, bytes: response, request });
          reply(response);
        },
        (cause: unknown) => reply(new TransportError('unreachable', `${peer} closed the stream`, { cause })),
      );
    };
    return this.call(from, peer, signal, (to, reply) =>
      protocol === 'admission' ? serve(to, reply) : to.guard(from.id, () => serve(to, reply), reply),
    );
  }

  private note(message: Sent): void {
    count(this.requests, 1, message.bytes);
    this.tap?.(message);
  }

  /** One round trip. `answer` runs at the peer. */
  private call<T>(
    from: Endpoint,
    peer: PeerId,
    signal: AbortSignal,
    answer: (to: Endpoint, reply: (outcome: T | TransportError) => void) => void,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const to = this.endpoints.get(peer);
      const abort = (): void => settle(new TransportError('aborted', `Gave up waiting for ${peer}`));
      const settle = (outcome: T | TransportError): void => {
        signal.removeEventListener('abort', abort);
        from.calls.delete(settle);
        to?.calls.delete(settle);
        if (outcome instanceof TransportError) reject(outcome);
        else resolve(outcome);
      };
      if (signal.aborted) return abort();
      if (!from.alive) return settle(unreachable(peer, 'this node has stopped'));
      signal.addEventListener('abort', abort);
      from.calls.add(settle);
      if (!to) return void this.clock.after(2 * this.delay(), () => settle(unreachable(peer, 'it is not running')));
      to.calls.add(settle);
      this.carry(from, to, settle, () => answer(to, (outcome) => this.carry(to, from, settle, () => settle(outcome))));
    });
  }

  /** One way of a call. */
  private carry(from: Endpoint, to: Endpoint, fail: Fail, arrive: () => void): void {
    from.whenAwake(() => {
      this.clock.after(this.delay(), () => {
        if (this.apart(from.id, to.id)) {
          this.clock.after(SPLIT_TIMEOUT_MS, () => fail(unreachable(to.id, 'the network is split')));
        } else if (this.loss > 0 && this.random() < this.loss) {
          this.clock.after(this.delay(), () => fail(unreachable(to.id, 'a message was lost')));
        } else to.whenAwake(arrive);
      });
    });
  }

  private publish(from: Endpoint, topic: string, message: Uint8Array): void {
    if (message.length > MAX_GOSSIP_BYTES) {
      throw new TransportError('too-large', `A gossiped message of ${message.length} bytes is too large`);
    }
    from.whenAwake(() => {
      this.tap?.({ kind: 'gossip', from: from.id, to: topic, bytes: message });
      if (!this.inMesh(from)) return;
      const audience: Endpoint[] = [];
      for (const to of this.endpoints.values()) {
        if (to === from || !to.topics.has(topic) || this.apart(from.id, to.id)) continue;
        // A peer that no other lets through its gate has no place in the mesh.
        if (!this.inMesh(to)) continue;
        const place = Math.floor(this.random() * (audience.length + 1));
        audience.push(audience[place] ?? to);
        audience[place] = to;
      }
      this.spread(from, topic, message, audience);
    });
  }

  /** Hop by hop: the first node of a hop that accepts the message sets off the next, so an invalid one stops at once. */
  private spread(from: Endpoint, topic: string, message: Uint8Array, audience: Endpoint[]): void {
    const degree = Math.min(MESH_DEGREE, audience.length);
    // A node misses a message only if the copy from each of its neighbours is lost.
    const missed = this.loss ** degree;
    const hop = (size: number): void => {
      let passedOn = false;
      for (const to of audience.splice(0, size)) {
        if (missed > 0 && this.random() < missed) continue;
        const receive = (): void => {
          if (this.apart(from.id, to.id) || !to.topics.get(topic)?.(message)) return;
          count(this.gossip, degree - 1, message);
          if (!passedOn) hop(size * (degree - 1));
          passedOn = true;
        };
        this.clock.after(this.delay(), () => to.whenAwake(receive));
      }
    };
    count(this.gossip, degree, message);
    hop(degree);
  }
}

function count(traffic: Traffic, copies: number, message: Uint8Array): void {
  traffic.messages += copies;
  traffic.bytes += copies * message.length;
}
