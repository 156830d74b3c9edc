import { LRUCache } from 'lru-cache';
import type { Clock } from '../model/clock.js';
import type { PeerId } from '../model/transport.js';

/** An allowance is a token bucket. A peer may use `burst` at once, and regains `perSecond` each second. */
export interface Allowance {
  perSecond: number;
  burst: number;
}

export type Resource = 'requests' | 'bytes' | 'milliseconds' | 'records' | 'recordBytes' | 'jobVersions';

const MIB = 1024 * 1024;
const daily = (amount: number): Allowance => ({ perSecond: amount / 86_400, burst: amount });

const ALLOWANCES: Record<Resource, Allowance> = {
  requests: { perSecond: 5000, burst: 20_000 },
  /** Requests and their answers count together. */
  bytes: { perSecond: 32 * MIB, burst: 256 * MIB },
  /** This is the time for which the peer's requests block this node's main thread. */
  milliseconds: { perSecond: 750, burst: 10_000 },
  /** These count the new versions of pages that the peer writes here. */
  records: daily(1_000_000),
  recordBytes: daily(4096 * MIB),
  jobVersions: { perSecond: 10, burst: 2000 },
};
const REQUESTS_AT_ONCE = 64;
const REMEMBERED_PEERS = 4096;

type Usage = Partial<Record<Resource, { amount: number; at: number }>>;

/**
 * Limits the rate at which each peer may use this node's resources. A peer is charged for a request's time only up to
 * its first pause. After that the query's budget of work and `REQUESTS_AT_ONCE` bound it.
 */
export class PeerLimits {
  readonly allowances: Record<Resource, Allowance> = { ...ALLOWANCES };
  private readonly usage = new LRUCache<PeerId, Usage>({ max: REMEMBERED_PEERS });
  private readonly running = new Map<PeerId, number>();

  constructor(private readonly clock: Clock) {}

  /** The last use may exceed the allowance, since the size of an answer is not known beforehand. */
  hasLeft(peer: PeerId, resource: Resource): boolean {
    return this.used(peer, resource) < this.allowances[resource].burst;
  }

  charge(peer: PeerId, resource: Resource, amount: number): void {
    let usage = this.usage.get(peer);
    if (usage === undefined) this.usage.set(peer, (usage = {}));
    usage[resource] = { amount: this.used(peer, resource) + amount, at: this.clock.now() };
  }

  /** Admits a request, after which `leave` must be called, or else returns the limit that the peer has exceeded. */
  enter(peer: PeerId, bytes: number): string | undefined {
    const running = this.running.get(peer) ?? 0;
    if (running >= REQUESTS_AT_ONCE) return 'too many requests at once';
    if (!this.hasLeft(peer, 'requests')) return 'too many requests a second';
    if (!this.hasLeft(peer, 'bytes')) return 'too many bytes a second';
    if (!this.hasLeft(peer, 'milliseconds')) return "too much of this node's time";
    this.running.set(peer, running + 1);
    this.charge(peer, 'requests', 1);
    this.charge(peer, 'bytes', bytes);
    return undefined;
  }

  leave(peer: PeerId, answerBytes: number): void {
    const running = (this.running.get(peer) ?? 1) - 1;
    if (running === 0) this.running.delete(peer);
    else this.running.set(peer, running);
    this.charge(peer, 'bytes', answerBytes);
  }

  private used(peer: PeerId, resource: Resource): number {
    const used = this.usage.get(peer)?.[resource];
    if (used === undefined) return 0;
    // After the clock is set back, time counts from its new reading.
    used.at = Math.min(used.at, this.clock.now());
    return Math.max(0, used.amount - ((this.clock.now() - used.at) / 1000) * this.allowances[resource].perSecond);
  }
}
