import { CATCH_UP, GET_IMAGES, GET_KEYWORDS, GET_SNIPPETS, PUSH_ENTRIES, READ_FEED } from '../methods/pages.js';
import { type Clock, sleep } from '../model/clock.js';
import { digestOf } from '../model/digest.js';
import {
  type Caller,
  type Handler,
  isTooCostly,
  type Method,
  Refusal,
  REFUSALS,
  type Server,
  tryDecode,
} from '../model/method.js';
import { MAX_MESSAGE_BYTES, type PeerId, type Transport, TransportError } from '../model/transport.js';
import { PROGRAM_VERSIONS, readVersions, sameVersions, stateVersions } from '../model/versions.js';
import type { Roster } from '../records/roster.js';
import type { Entries } from '../wire/page.js';
import type { SnippetRequest } from '../wire/results.js';
import { Empty, Manifest, StatedVersions } from '../wire/swarm.js';
import { PeerHealth } from './peer-health.js';
import { PeerLimits } from './peer-limits.js';

/** Only this method is answered whatever swarm the request names. Nodes of release 0.1.0 join by it. */
export const GET_MANIFEST: Method<Empty, Manifest> = { id: 1, request: Empty, response: Manifest };

const DEFAULT_TIMEOUT_MS = 20_000;
/**
 * A request is a method id, four bytes that name the swarm, and the message. Those four are bytes 2 to 5, counted from
 * 0, of the SHA-256 of the swarm's id.
 */
const REQUEST_HEAD = 5;
/** A response is this byte and the message, or else a refusal's index plus 1 and its text. */
const ANSWERED = 0;
const SLOW_DOWN = REFUSALS.indexOf('slow-down') + 1;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 1000;
/** A caller with a deadline backs off less, or those that came after it would take all that the peer allows. */
const LONGEST_PAUSE_BEFORE_DEADLINE_MS = 100;
/** A handler that seems to take longer has more likely seen the clock jump, or the machine sleep. */
const LONGEST_CHARGE_MS = 2000;

/**
 * Membership, status, `CATCH_UP` and link analysis go on with a banned peer. They need every member, so one node's ban
 * would otherwise stop them for the whole swarm.
 */
function isExemptFromBan(id: number, request: () => unknown): boolean {
  // An epoch's worker gives the anchors and ranks that it has worked out to the other replicas.
  if (id === PUSH_ENTRIES.id) return (request() as Entries).records.length === 0;
  return id <= 4 || id === CATCH_UP.id || (id >= 62 && id <= 79);
}

/**
 * Says whether a request involves terms or scores, which mean the same only to programs of the same versions. Such a
 * request ends with the fields of `StatedVersions`, and is answered only if those are the peer's own.
 */
function dependsOnVersions(id: number, request: unknown): boolean {
  if (id === GET_SNIPPETS.id) return (request as SnippetRequest).words.length > 0;
  return (id >= 20 && id <= 39) || id === READ_FEED.id || id === GET_KEYWORDS.id || id === GET_IMAGES.id;
}

export interface CallOptions {
  timeoutMs?: number;
  /** Until this time of the clock, a peer that says to slow down gets a new timeout each time that it does. */
  waitUntil?: number;
  /** It is called with the encoded size of the request, and then with that of the response. */
  meter?: (bytes: number) => void;
}

const NO_MEMBERS = { versions: PROGRAM_VERSIONS, runsOtherVersions: (): boolean => false };

interface RegisteredMethod {
  method: Method<unknown, unknown>;
  handler: Handler<unknown, unknown>;
}

/** Sends and serves typed requests. A call to this node itself skips the network, so a lone node runs the same code. */
export class Rpc implements Server {
  readonly health: PeerHealth;
  readonly limits: PeerLimits;
  private readonly routes = new Map<number, RegisteredMethod>();
  private readonly pending = new Set<AbortController>();
  private readonly tag: number;
  private readonly mismatchListeners: ((peer: PeerId, method: number) => void)[] = [];
  private closed = false;

  constructor(
    private readonly transport: Pick<Transport, 'self' | 'request' | 'serve'>,
    private readonly clock: Clock,
    swarm: string,
    private readonly onFault: (error: unknown) => void,
    private readonly members: Pick<Roster, 'versions' | 'runsOtherVersions'> = NO_MEMBERS,
  ) {
    this.health = new PeerHealth(clock);
    this.limits = new PeerLimits(clock);
    this.tag = digestOf(swarm) % 2 ** 32;
  }

  get self(): PeerId {
    return this.transport.self;
  }

  handle<Request, Response>(method: Method<Request, Response>, handler: Handler<Request, Response>): void {
    if (this.routes.has(method.id)) throw new Error(`method ${method.id} has two handlers`);
    this.routes.set(method.id, { method, handler } as RegisteredMethod);
  }

  /** The listener hears of each request that is refused because its sender runs other versions. */
  onVersionMismatch(listener: (peer: PeerId, method: number) => void): void {
    this.mismatchListeners.push(listener);
  }

  /** Starts answering peers. */
  listen(): void {
    this.transport.serve((from, request) => this.answer(from, request));
  }

  /** Fails the calls under way, and refuses further ones in both directions. */
  close(): void {
    this.closed = true;
    for (const call of this.pending) call.abort();
  }

  /** Rejects with a `Refusal` or a `TransportError`. A peer that says to slow down is asked again until the timeout. */
  async call<Request, Response>(
    peer: PeerId,
    method: Method<Request, Response>,
    request: Request,
    options: CallOptions = {},
  ): Promise<Response> {
    if (this.closed) throw new TransportError('aborted', 'the node is stopping');
    if (peer === this.self) return (await this.route(method.id).handler(request, peer)) as Response;
    if (this.isBanned(peer, method.id, () => request)) throw new Refusal('forbidden', `${peer} is banned here`);
    const versioned = dependsOnVersions(method.id, request);
    if (versioned && this.members.runsOtherVersions(peer))
      throw new Refusal('not-ready', `${peer} runs other versions`);

    const head = Buffer.alloc(REQUEST_HEAD, method.id);
    head.writeUInt32BE(this.tag, 1);
    const versions = versioned ? [StatedVersions.encode(stateVersions(this.members.versions))] : [];
    const sent = Buffer.concat([head, method.request.encode(request), ...versions]);
    const received = await this.exchange(peer, sent, options);

    const code = REFUSALS[received[0] - 1] ?? 'failed';
    // A node that has moved to another swarm is as gone as one that is switched off.
    if (code === 'other-swarm') this.health.failed(peer);
    else this.health.heard(peer);
    if (received[0] !== ANSWERED) throw new Refusal(code, Buffer.from(received.subarray(1, 500)).toString());
    const response = tryDecode(() => method.response.decode(received.subarray(1)));
    if (response === undefined) throw new Refusal('failed', `${peer} sent a malformed answer`);
    return response;
  }

  caller(peer: PeerId, options?: CallOptions): Caller {
    return (method, request) => this.call(peer, method, request, options);
  }

  private async exchange(peer: PeerId, request: Uint8Array, options: CallOptions): Promise<Uint8Array> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, waitUntil = -Infinity, meter } = options;
    const call = new AbortController();
    let cancel = this.clock.after(timeoutMs, () => call.abort());
    this.pending.add(call);
    let refusal: Uint8Array | undefined;
    try {
      for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
        meter?.(request.length);
        const response = await this.transport.request(peer, request, call.signal);
        meter?.(response.length);
        if (response[0] !== SLOW_DOWN) return response;
        refusal = response;
        if (this.clock.now() < waitUntil) {
          pause = Math.min(pause, LONGEST_PAUSE_BEFORE_DEADLINE_MS);
          cancel();
          cancel = this.clock.after(timeoutMs, () => call.abort());
        }
        await sleep(this.clock, pause, call.signal);
        if (call.signal.aborted) return refusal;
      }
    } catch (error) {
      // A peer that has kept this node waiting on purpose is not failing.
      if (refusal !== undefined && call.signal.aborted) return refusal;
      if (!this.closed) this.health.failed(peer);
      throw error;
    } finally {
      cancel();
      this.pending.delete(call);
    }
  }

  /** Rejects only for a malformed request, which makes the transport close its stream. */
  private async answer(from: PeerId, bytes: Uint8Array): Promise<Uint8Array> {
    const excess = this.limits.enter(from, bytes.length);
    if (excess !== undefined) return refuse(new Refusal('slow-down', `${excess}; wait and ask again`));
    let response: Uint8Array | undefined;
    try {
      const started = this.clock.now();
      const answering = this.dispatch(from, bytes);
      this.limits.charge(from, 'milliseconds', Math.min(LONGEST_CHARGE_MS, Math.max(0, this.clock.now() - started)));
      return (response = await answering);
    } finally {
      this.limits.leave(from, response?.length ?? 0);
    }
  }

  private async dispatch(from: PeerId, bytes: Uint8Array): Promise<Uint8Array> {
    const frame = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (frame.readUInt32BE(1) !== this.tag && frame[0] !== GET_MANIFEST.id) {
      return refuse(new Refusal('other-swarm', 'this node belongs to another swarm'));
    }
    if (this.isBanned(from, frame[0], () => PUSH_ENTRIES.request.decode(bytes.subarray(REQUEST_HEAD))))
      return refuse(new Refusal('forbidden', 'this node has banned you'));
    const route = this.routes.get(frame[0]);
    if (route === undefined) return refuse(new Refusal('unknown-method', `this node has no method ${frame[0]}`));
    if (this.closed) return refuse(new Refusal('not-ready', 'this node is stopping'));
    const message = bytes.subarray(REQUEST_HEAD);
    const request = route.method.request.decode(message);
    this.health.heard(from);
    const { versions } = this.members;
    if (dependsOnVersions(frame[0], request) && !sameVersions(readVersions(StatedVersions.decode(message)), versions)) {
      for (const listener of this.mismatchListeners) listener(from, frame[0]);
      return refuse(new Refusal('not-ready', 'this node runs other versions; upgrade the older of the two'));
    }
    try {
      const response = route.method.response.encode(await route.handler(request, from));
      if (response.length >= MAX_MESSAGE_BYTES) throw new Refusal('over-limit', 'the answer would be too large');
      return Buffer.concat([Uint8Array.of(ANSWERED), response]);
    } catch (error) {
      if (error instanceof Refusal) return refuse(error);
      if (isTooCostly(error)) return refuse(new Refusal('too-costly', 'the query has used up its budget of work'));
      if (!this.closed) this.onFault(error);
      return refuse(new Refusal('failed', 'this node could not answer'));
    }
  }

  private isBanned(peer: PeerId, method: number, request: () => unknown): boolean {
    return this.health.banned.has(peer) && !isExemptFromBan(method, request);
  }

  private route(id: number): RegisteredMethod {
    const route = this.routes.get(id);
    if (route === undefined) throw new Refusal('unknown-method', `this node has no method ${id}`);
    return route;
  }
}

function refuse(refusal: Refusal): Uint8Array {
  return Buffer.concat([Uint8Array.of(REFUSALS.indexOf(refusal.code) + 1), Buffer.from(refusal.message)]);
}

/** Pass this to `.catch` to turn an unreachable or refusing peer into `undefined`. Any other error is rethrown. */
export function unanswered(error: unknown): undefined {
  if (error instanceof Refusal || error instanceof TransportError) return undefined;
  throw error;
}
