import { hostOf, normaliseUrl } from '../../../crawl/mod.js';
import { NodeError } from '../../runtime/errors.js';
import { DURABLY, type Store } from '../../runtime/world.js';

const MAX_HOSTS = 10_000;
const [MIN_WEIGHT, MAX_WEIGHT] = [0.01, 100];

/** Holds the operator's factors on the scores of hosts and their subdomains. They never leave this node. */
export class HostWeights {
  private highestFirst: { host: string; weight: number }[] | undefined;

  private constructor(
    private readonly store: Store,
    private readonly weights: Map<string, number>,
  ) {}

  static async open(store: Store): Promise<HostWeights> {
    const rows = await store.iterator().all();
    return new HostWeights(store, new Map(rows.map(([host, weight]) => [host.toString(), Number(weight.toString())])));
  }

  all(): { host: string; weight: number }[] {
    return [...this.weights].map(([host, weight]) => ({ host, weight })).sort((a, b) => (a.host < b.host ? -1 : 1));
  }

  /** Returns the hosts whose weight is above 1, the highest first. */
  raised(): readonly { host: string; weight: number }[] {
    return (this.highestFirst ??= this.all()
      .filter(({ weight }) => weight > 1)
      .sort((a, b) => b.weight - a.weight));
  }

  /** The most specific entry wins: the host with its port, then without it, then each parent domain. */
  of(host: string): number {
    if (this.weights.size === 0) return 1;
    const labels = host.replace(/:\d+$/, '').split('.');
    const names = [host, ...labels.map((_, i) => labels.slice(i).join('.'))];
    return names.map((name) => this.weights.get(name)).find((weight) => weight !== undefined) ?? 1;
  }

  /** A weight of 1 removes the host's entry. */
  async set(name: string, weight: number): Promise<void> {
    const url = normaliseUrl(name.includes('://') ? name : `http://${name}`);
    if (url === undefined) throw new NodeError('bad-request', `${name} is not a host; give one such as example.org`);
    if (!(weight >= MIN_WEIGHT && weight <= MAX_WEIGHT)) {
      throw new NodeError('bad-request', `a weight must be ${MIN_WEIGHT} to ${MAX_WEIGHT}; 1 is the usual`);
    }
    const host = hostOf(url);
    if (weight === 1) {
      await this.store.del(Buffer.from(host), DURABLY);
      this.weights.delete(host);
    } else if (this.weights.size < MAX_HOSTS || this.weights.has(host)) {
      await this.store.put(Buffer.from(host), Buffer.from(String(weight)), DURABLY);
      this.weights.set(host, weight);
    } else throw new NodeError('bad-request', `${MAX_HOSTS} hosts have weights already; set some back to 1`);
    this.highestFirst = undefined;
  }
}
