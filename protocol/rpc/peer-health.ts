import { LRUCache } from 'lru-cache';
import type { Clock } from '../model/clock.js';
import type { PeerId } from '../model/transport.js';

const SLOW_FOR_MS = 30_000;
const DISTRUSTED_FOR_MS = 3_600_000;
const TRIPS_KEPT = 8;

interface Health {
  /** The latest round trips. */
  trips?: number[];
  failingSince?: number;
  slowUntil?: number;
  distrustedUntil?: number;
}

/** What this node has seen of its peers' answers. It steers requests, and is shared with nobody. */
export class PeerHealth {
  /** The peers that the operator has banned. */
  readonly banned: Set<PeerId> = new Set();
  private readonly peers = new LRUCache<PeerId, Health>({ max: 4096 });
  private readonly recoveryListeners: ((peer: PeerId) => void)[] = [];

  constructor(private readonly clock: Clock) {}

  /** Any sign of life: an answer, a refusal, or a request of its own. */
  heard(peer: PeerId): void {
    const health = this.peers.get(peer);
    if (health?.failingSince === undefined) return;
    health.failingSince = undefined;
    for (const listener of this.recoveryListeners) listener(peer);
  }

  timed(peer: PeerId, ms: number): void {
    const health = this.of(peer);
    // The clock may have been set back meanwhile.
    if (ms >= 0) health.trips = [...(health.trips ?? []), ms].slice(-TRIPS_KEPT);
  }

  /** For a request that takes work. Its time says only that the round trip is no longer than that. */
  answeredIn(peer: PeerId, ms: number): void {
    if (ms < (this.latency(peer) ?? 0)) this.timed(peer, ms);
  }

  failed(peer: PeerId): void {
    this.of(peer).failingSince ??= this.clock.now();
  }

  late(peer: PeerId): void {
    this.of(peer).slowUntil = this.clock.now() + SLOW_FOR_MS;
  }

  /** For a peer that was caught lying. */
  distrust(peer: PeerId): void {
    this.of(peer).distrustedUntil = this.clock.now() + DISTRUSTED_FOR_MS;
  }

  /** Forgets that a peer was caught. */
  pardon(peer: PeerId): void {
    this.of(peer).distrustedUntil = undefined;
  }

  onRecovery(listener: (peer: PeerId) => void): void {
    this.recoveryListeners.push(listener);
  }

  /** The quickest of the latest round trips. By an average, a peer that once stalled would be waited for longer. */
  latency(peer: PeerId): number | undefined {
    const trips = this.peers.get(peer)?.trips;
    return trips && Math.min(...trips);
  }

  failingSince(peer: PeerId): number | undefined {
    return this.peers.get(peer)?.failingSince;
  }

  isFailing(peer: PeerId): boolean {
    return this.failingSince(peer) !== undefined;
  }

  isDistrusted(peer: PeerId): boolean {
    return this.banned.has(peer) || (this.peers.get(peer)?.distrustedUntil ?? -Infinity) > this.clock.now();
  }

  /** 0 for a peer in good standing; the higher, the later it is asked. */
  penalty(peer: PeerId): number {
    const health = this.peers.get(peer);
    if (health?.failingSince !== undefined) return 2;
    return health?.slowUntil !== undefined && health.slowUntil > this.clock.now() ? 1 : 0;
  }

  private of(peer: PeerId): Health {
    let health = this.peers.get(peer);
    if (health === undefined) this.peers.set(peer, (health = {}));
    return health;
  }
}
