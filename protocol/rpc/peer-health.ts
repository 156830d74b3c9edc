import { LRUCache } from 'lru-cache';
import type { Clock } from '../model/clock.js';
import type { PeerId } from '../model/transport.js';

const SLOW_FOR_MS = 30_000;
const DISTRUSTED_FOR_MS = 3_600_000;
const ROUND_TRIPS_KEPT = 8;

interface Health {
  roundTrips?: number[];
  heardAt?: number;
  failingSince?: number;
  slowUntil?: number;
  distrustedUntil?: number;
}

/** Tracks how peers have answered this node. It steers requests, and is never shared with other members. */
export class PeerHealth {
  readonly banned: Set<PeerId> = new Set();
  private readonly peers = new LRUCache<PeerId, Health>({ max: 4096 });
  private readonly recoveryListeners: ((peer: PeerId) => void)[] = [];

  constructor(private readonly clock: Clock) {}

  /** Records a sign of life, which is an answer, a refusal or a request from the peer. */
  heard(peer: PeerId): void {
    const health = this.of(peer);
    health.heardAt = this.clock.now();
    if (health.failingSince === undefined) return;
    health.failingSince = undefined;
    for (const listener of this.recoveryListeners) listener(peer);
  }

  timed(peer: PeerId, ms: number): void {
    const health = this.of(peer);
    // The clock may have been set back meanwhile.
    if (ms >= 0) health.roundTrips = [...(health.roundTrips ?? []), ms].slice(-ROUND_TRIPS_KEPT);
  }

  /** Records the time of a request that took work, which is only an upper bound on the round trip. */
  answeredIn(peer: PeerId, ms: number): void {
    if (ms < (this.latency(peer) ?? 0)) this.timed(peer, ms);
  }

  failed(peer: PeerId): void {
    this.of(peer).failingSince ??= this.clock.now();
  }

  late(peer: PeerId): void {
    this.of(peer).slowUntil = this.clock.now() + SLOW_FOR_MS;
  }

  /** Distrusts a peer for an hour after it was caught lying. */
  distrust(peer: PeerId): void {
    this.of(peer).distrustedUntil = this.clock.now() + DISTRUSTED_FOR_MS;
  }

  /** Undoes `distrust`. */
  clearDistrust(peer: PeerId): void {
    this.of(peer).distrustedUntil = undefined;
  }

  onRecovery(listener: (peer: PeerId) => void): void {
    this.recoveryListeners.push(listener);
  }

  /** Returns the shortest recent round trip. With an average, a peer that once stalled would be waited for longer. */
  latency(peer: PeerId): number | undefined {
    const roundTrips = this.peers.get(peer)?.roundTrips;
    return roundTrips && Math.min(...roundTrips);
  }

  heardAt(peer: PeerId): number | undefined {
    return this.peers.get(peer)?.heardAt;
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

  /** Returns 0 for a healthy peer. Peers with a higher penalty are asked later. */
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
