import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { AddressGuard, AddressZone } from './address-guard.js';

/** Resolves with all the addresses of a name, and rejects if there are none. */
export type DnsLookup = (hostname: string) => Promise<string[]>;

export interface Destination {
  address: string;
  zone: AddressZone;
  /** The name also has an internal address, which a proxy might choose if it were given the name. */
  hasInternalTwin?: boolean;
}

/** A name that is found has at least one destination. The best is first, and either all are internal or none is. */
export type DnsAnswer = { kind: 'found'; destinations: Destination[] } | { kind: 'failed'; reason: string };

const MAX_NAMES = 10_000;
const MAX_DESTINATIONS = 3;
/** The system's resolver does not tell a record's own lifetime. */
const ANSWER_TTL_MS = 5 * 60_000;

export const systemLookup: DnsLookup = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

export class DnsCache {
  readonly #answers = new LRUCache<string, Promise<DnsAnswer>>({ max: MAX_NAMES, ttl: ANSWER_TTL_MS });

  constructor(
    private readonly lookup: DnsLookup,
    private readonly guard: AddressGuard,
    private readonly timeoutMs: number,
  ) {}

  /** Resolves a `URL.hostname`. Concurrent calls share a lookup. Failures are not cached, as the crawler backs off. */
  resolve(hostname: string): Promise<DnsAnswer> {
    let answer = this.#answers.get(hostname);
    if (answer === undefined) {
      answer = this.#find(hostname).then(
        (destinations): DnsAnswer => ({ kind: 'found', destinations }),
        (error: NodeJS.ErrnoException): DnsAnswer => {
          this.#answers.delete(hostname);
          return { kind: 'failed', reason: `the name ${hostname} did not resolve (${error.code ?? error.message})` };
        },
      );
      this.#answers.set(hostname, answer);
    }
    return answer;
  }

  async #find(hostname: string): Promise<Destination[]> {
    const literal = hostname.replace(/^\[|\]$/g, '');
    const addresses = isIP(literal) === 0 ? await this.#lookUpInTime(hostname) : [literal];
    // IPv4 goes first, since many networks have IPv6 addresses but no route for them.
    const all = addresses
      .filter((address) => isIP(address) !== 0)
      .sort((a, b) => isIP(a) - isIP(b))
      .map((address) => ({ address, zone: this.guard.zoneOf(address) }));
    if (all.length === 0) throw new Error('no address');
    const shareable = all.filter(({ zone }) => zone !== 'internal');
    const usable = shareable.map((each) => ({ ...each, hasInternalTwin: shareable.length < all.length }));
    return (usable.length > 0 ? usable : all).slice(0, MAX_DESTINATIONS);
  }

  #lookUpInTime(hostname: string): Promise<string[]> {
    const late = delay(this.timeoutMs, undefined, { ref: false }).then(() => Promise.reject(new Error('timed out')));
    return Promise.race([this.lookup(hostname), late]);
  }
}
