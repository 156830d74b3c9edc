import { LRUCache } from 'lru-cache';
import type { Clock } from '../model/clock.js';
import type { PeerId } from '../model/transport.js';

/** A peer may use `burst` at once, and regains `perSecond`. */
export interface Allowance {
  perSecond: number;
  burst: number;
}

export type Resource = 'requests' | 'bytes' | 'milliseconds' | 'records' | 'recordBytes' | 'jobVersions';

const MIB = 1024 * 1024;
const daily = (amount: number): Allowance => ({ perSecond: amount / 86_400, burst: amount });

const ALLOWANCES: Record<Resource, Allowance> = {
  requests: { perSecond: 5000, burst: 20_000 },
  /** Of requests and their answers together. */
  bytes: { perSecond: 32 * MIB, burst: 256 * MIB },
  /** For which its requests hold up this node's main thread. */
  milliseconds: { perSecond: 750, burst: 10_000 },
  /** New versions of pages that it writes here. */
  records: daily(1_000_000),
  recordBytes: daily(4096 * MIB),
  jobVersions: { perSecond: 10, burst: 2000 },
};
const REQUESTS_AT_ONCE = 64;
const REMEMBERED_PEERS = 4096;

type Debts = Partial<Record<Resource, { amount: number; at: number }>>;

/** What each peer has used of this node lately. */
export class PeerLimits {
  readonly allowances: Record<Resource, Allowance> = { ...ALLOWANCES };
  private readonly debts = new LRUCache<PeerId, Debts>({ max: REMEMBERED_PEERS });
  private readonly running = new Map<PeerId, number>();

  constructor(private readonly clock: Clock) {}

  /** The last use may overdraw, since the size of an answer is not known beforehand. */
  hasLeft(peer: PeerId, resource: Resource): boolean {
    return this.debt(peer, resource) < this.allowances[resource].burst;
  }

  charge(peer: PeerId, resource: Resource, amount: number): void {
    let debts = this.debts.get(peer);
    if (debts === undefined) this.debts.set(peer, (debts = {}));
    debts[resource] = { amount: this.debt(peer, resource) + amount, at: this.clock.now() };
  }

  /** Admits a request, which must then `leave`. Otherwise says what the peer has too much of. */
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

  private debt(peer: PeerId, resource: Resource): number {
    const debt = this.debts.get(peer)?.[resource];
    if (debt === undefined) return 0;
    // After the clock is set back, time counts from its new reading.
    debt.at = Math.min(debt.at, this.clock.now());
    return Math.max(0, debt.amount - ((this.clock.now() - debt.at) / 1000) * this.allowances[resource].perSecond);
  }
}
