import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Connection, PeerId as Libp2pPeerId } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { PING_PROTOCOL } from '@libp2p/ping';
import { multiaddr, type Multiaddr } from '@multiformats/multiaddr';
import { LRUCache } from 'lru-cache';
import { type PeerId, TransportError } from '../model/transport.js';
import { checkAddress } from './address.js';
import { dialAborted, dialFailure } from './failures.js';
import { type Host, REQUEST_PROTOCOL } from './host.js';
import { publicKeyBytes } from './identity.js';
import { dialInParallel } from './parallel-dial.js';
import type { Outbound } from './requester.js';

const MAX_PEERS = 4096;
const MAX_ADDRESSES = 16;
const DIAL_TIMEOUT_MS = 20_000;
const PROBE_TIMEOUT_MS = 10_000;
const LOOKUP_TIMEOUT_MS = 5000;
/** How long a request waits for the DHT after the known addresses failed. The lookup goes on without it. */
const LOOKUP_WAIT_MS = 500;
const LOOKUP_INTERVAL_MS = 10_000;
/** A dial that failed faster than this is simply tried again, so a peer that restarts is usable at once. */
const SLOW_FAILURE_MS = 2000;
const FAILURE_MEMORY_MS = 5000;

/** Finds, opens and checks connections. */
export class Dialer {
  private readonly remembered = new LRUCache<PeerId, string[]>({ max: MAX_PEERS });
  private readonly slowFailures = new LRUCache<PeerId, TransportError>({ max: MAX_PEERS, ttl: FAILURE_MEMORY_MS });
  private readonly lookedUp = new LRUCache<PeerId, true>({ max: MAX_PEERS, ttl: LOOKUP_INTERVAL_MS });
  private readonly awaited = new Map<PeerId, (connection: Connection) => void>();
  private readonly probing = new WeakSet<Connection>();
  private readonly tasks = new Set<AbortController>();
  private joining = false;

  constructor(private readonly host: Host) {
    host.addEventListener('connection:open', ({ detail: connection }) => {
      const peer = connection.remotePeer.toString();
      this.slowFailures.delete(peer);
      this.awaited.get(peer)?.(connection);
      // A peer that lost power or changed networks comes back while its old connection still looks open.
      for (const older of host.getConnections(connection.remotePeer)) if (older !== connection) this.probe(older);
    });
  }

  remember(peer: PeerId, addresses: string[]): void {
    const known = this.remembered.get(peer);
    if (known?.join() === addresses.join()) return;
    const usable = addresses.slice(0, MAX_ADDRESSES).filter((address) => !checkAddress(address, 'dial'));
    this.remembered.set(peer, usable);
    if (usable.some((address) => !known?.includes(address))) this.slowFailures.delete(peer);
  }

  async dial(address: string, signal: AbortSignal): Promise<PeerId> {
    const reason = checkAddress(address, 'dial');
    if (reason) throw new TransportError('bad-address', `Cannot dial ${JSON.stringify(address)}: ${reason}`);
    try {
      const connection = await this.dialAddress(address, signal);
      await this.checkVersion(connection, signal);
      void this.joinDht();
      return connection.remotePeer.toString();
    } catch (error) {
      throw signal.aborted ? dialAborted(address) : dialFailure(address, error);
    }
  }

  async dialBack(peer: PeerId, signal: AbortSignal): Promise<void> {
    const remembered = this.remembered.get(peer) ?? [];
    const known = publicKeyBytes(peer) ? addressesOf(peerIdFromString(peer), remembered) : [];
    if (known.length === 0) throw new TransportError('unreachable', `Cannot reach ${peer}: it announces no address`);
    try {
      const before = this.host.getConnections();
      const connection = await dialInParallel(this.host, known, signal);
      // The only connection may be in use by now, and closing it would fail the requests on it.
      if (before.some(({ remotePeer }) => remotePeer.equals(connection.remotePeer))) await connection.close({ signal });
    } catch (error) {
      throw signal.aborted ? dialAborted(peer) : dialFailure(peer, error);
    }
  }

  /** Opens a stream for requests. Rejects only with a `TransportError`. */
  async open(peer: PeerId): Promise<Outbound> {
    if (!publicKeyBytes(peer)) throw new TransportError('bad-address', `${JSON.stringify(peer)} is not a peer id`);
    const id = peerIdFromString(peer);
    let connection = this.newestConnection(id);
    try {
      const chosen = (connection ??= await this.connect(id));
      const stream = await this.within(PROBE_TIMEOUT_MS, (signal) => chosen.newStream(REQUEST_PROTOCOL, { signal }));
      return { connection, stream };
    } catch (error) {
      if (!connection) throw dialFailure(peer, error);
      if ((error as Error).name === 'UnsupportedProtocolError') throw dialFailure(peer, error);
      this.probe(connection);
      throw new TransportError('unreachable', `The connection to ${peer} was lost; try again`, { cause: error });
    }
  }

  /** Drops the connection unless the peer answers on it. TCP alone takes a quarter of an hour to notice a dead one. */
  probe(connection: Connection): void {
    if (connection.status !== 'open' || this.probing.has(connection)) return;
    this.probing.add(connection);
    void this.within(PROBE_TIMEOUT_MS, async (signal) => {
      try {
        // Negotiating the protocol already takes a round trip, so no ping needs to be sent.
        (await connection.newStream(PING_PROTOCOL, { signal })).abort(new Error('Probed'));
      } catch (error) {
        if (signal.aborted) connection.abort(error as Error);
      }
      this.probing.delete(connection);
    });
  }

  stop(): void {
    for (const task of this.tasks) task.abort();
  }

  /** Runs `work` with a signal that fires after `ms`, or on `stop`. */
  private async within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const task = new AbortController();
    setMaxListeners(0, task.signal);
    const timer = setTimeout(() => task.abort(), ms).unref();
    this.tasks.add(task);
    try {
      return await work(task.signal);
    } finally {
      clearTimeout(timer);
      this.tasks.delete(task);
    }
  }

  /**
   * Dials without the peer id where it can. With it, libp2p tries the peer's addresses in turn, and a dead one delays
   * all.
   */
  private async dialAddress(address: string, signal: AbortSignal): Promise<Connection> {
    const [place, ...ids] = address.split('/p2p/');
    const peer = ids.at(-1);
    const named = peer !== undefined && peer !== this.host.peerId.toString();
    if (!named || this.newestConnection(peerIdFromString(peer))) return this.host.dial(multiaddr(address), { signal });
    if (ids.length > 1) return dialInParallel(this.host, [multiaddr(address)], signal);
    const connection = await this.host.dial(multiaddr(place), { signal });
    if (connection.remotePeer.toString() === peer) return connection;
    throw Object.assign(new Error('Another peer answered'), { name: 'UnexpectedPeerError' });
  }

  private newestConnection(id: Libp2pPeerId): Connection | undefined {
    const open = this.host.getConnections(id).filter(({ status }) => status === 'open');
    return open.findLast(({ direct }) => direct) ?? open.at(-1);
  }

  private async checkVersion(connection: Connection, signal: AbortSignal): Promise<void> {
    (await connection.newStream(REQUEST_PROTOCOL, { signal })).abort(new Error('Checked'));
  }

  /** Resolves as soon as there is a connection, whichever side made it. */
  private connect(id: Libp2pPeerId): Promise<Connection> {
    const peer = id.toString();
    return new Promise<Connection>((resolve, reject) => {
      this.awaited.set(peer, resolve);
      this.reach(id).then(resolve, reject);
    }).finally(() => this.awaited.delete(peer));
  }

  private async reach(id: Libp2pPeerId): Promise<Connection> {
    const peer = id.toString();
    const recent = this.slowFailures.get(peer);
    if (recent) throw recent;
    const known = await this.knownAddresses(id);
    if (known.length === 0) {
      await this.lookUp(id, known);
      throw new TransportError('unreachable', `Cannot reach ${peer}: no address is known; check that it runs`);
    }
    const dial = (): Promise<Connection> =>
      this.within(
        DIAL_TIMEOUT_MS,
        async (signal) => this.newestConnection(id) ?? dialInParallel(this.host, known, signal),
      );
    const started = performance.now();
    try {
      return await dial();
    } catch (error) {
      const slow = performance.now() - started > SLOW_FAILURE_MS;
      if (slow && !this.newestConnection(id)) this.slowFailures.set(peer, dialFailure(peer, error));
      await Promise.race([this.lookUp(id, known), delay(LOOKUP_WAIT_MS, undefined, { ref: false })]);
      if (slow) throw error;
      // The lookup may have made a connection, or the peer may have restarted meanwhile.
      return dial();
    }
  }

  /** Lists the addresses that the member announced, followed by those in libp2p's peer store. */
  private async knownAddresses(id: Libp2pPeerId): Promise<Multiaddr[]> {
    const stored = await this.host.peerStore.get(id).then(
      ({ addresses }) => addresses.map((address) => address.multiaddr.toString()),
      () => [],
    );
    return addressesOf(id, [...(this.remembered.get(id.toString()) ?? []), ...stored]);
  }

  /** Connects if the DHT knows an address that was not tried yet. */
  private async lookUp(id: Libp2pPeerId, tried: Multiaddr[]): Promise<void> {
    if (this.host.getConnections().length === 0 || this.lookedUp.has(id.toString())) return;
    this.lookedUp.set(id.toString(), true);
    await this.within(LOOKUP_TIMEOUT_MS, async (signal) => {
      for await (const event of this.host.services.dht.findPeer(id, { signal, useCache: false })) {
        if (event.name !== 'FINAL_PEER') continue;
        const fresh = addressesOf(id, event.peer.multiaddrs.map(String)).filter((a) => !tried.some((b) => a.equals(b)));
        tried = [...tried, ...fresh];
        if (fresh.length > 0) await dialInParallel(this.host, fresh, signal).catch(() => undefined);
        if (this.newestConnection(id)) return;
      }
    }).catch(() => undefined);
  }

  /** Contacts this node's closest DHT peers, so that they can find it. The DHT's own query for them stops too early. */
  private async joinDht(): Promise<void> {
    if (this.joining) return;
    this.joining = true;
    await this.within(DIAL_TIMEOUT_MS, async (signal) => {
      const self = this.host.peerId.toMultihash().bytes;
      for await (const _event of this.host.services.dht.getClosestPeers(self, { signal }));
    }).catch(() => undefined);
    this.joining = false;
  }
}

/** Keeps the usable addresses and appends the peer's id to each, so that another peer that answers there is refused. */
function addressesOf(id: Libp2pPeerId, addresses: string[]): Multiaddr[] {
  const suffix = `/p2p/${id.toString()}`;
  const named = new Set(addresses.map((address) => (address.endsWith(suffix) ? address : address + suffix)));
  return [...named]
    .filter((address) => !checkAddress(address, 'dial'))
    .slice(0, MAX_ADDRESSES)
    .map((address) => multiaddr(address));
}
