import { type Crawler, hostOf } from '../../crawl/mod.js';
import { EXPLAIN_URLS, type PeerId, unanswered, type UrlStatus } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { chunks, groupBy } from '../runtime/grouping.js';
import type { SeedStatus } from './contract.js';
import { candidatesFor, isShareable } from './routing.js';

const URLS_AT_ONCE = 500;
const TIMEOUT_MS = 5000;
const MAX_HOPS = 12;

export type ReportedUrlStatus = UrlStatus & { by: PeerId };

/** Asks crawlers what became of URLs. */
export class UrlStatusLookup {
  constructor(
    private readonly swarm: Pick<Swarm, 'rpc' | 'roster' | 'self'>,
    private readonly crawler: Crawler,
  ) {
    swarm.rpc.handle(EXPLAIN_URLS, ({ urls }) => ({ statuses: this.here(urls.filter(isShareable), false) }));
  }

  private here(urls: string[], isPrivate: boolean): ReportedUrlStatus[] {
    return urls.flatMap((url) => {
      const explanation = this.crawler.explain(url, isPrivate);
      return explanation ? { ...explanation, url, by: this.swarm.self } : [];
    });
  }

  /**
   * Private URLs are looked up on this node only. For the others, each member that may crawl the host is asked in turn.
   */
  async of(urls: string[], isPrivate: boolean, fallbacks: PeerId[]): Promise<Map<string, ReportedUrlStatus>> {
    if (isPrivate) return new Map(this.here(urls, true).map((status) => [status.url, status]));
    const { rpc } = this.swarm;
    const found = new Map<string, ReportedUrlStatus>();
    let open = urls.filter(isShareable).map((url) => {
      return { url, peers: [...new Set([...candidatesFor(this.swarm, hostOf(url)), ...fallbacks])] };
    });
    for (let attempt = 0; open.length > 0; attempt++) {
      open = open.filter(({ url, peers }) => !found.has(url) && attempt < peers.length);
      const asking = [...groupBy(open, ({ peers }) => peers[attempt])].map(async ([peer, share]) => {
        for (const chunk of chunks(share, URLS_AT_ONCE)) {
          if (rpc.health.isFailing(peer)) return;
          const request = { urls: chunk.map(({ url }) => url) };
          const answer = await rpc.call(peer, EXPLAIN_URLS, request, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
          for (const status of answer?.statuses.filter(({ url }) => request.urls.includes(url)) ?? []) {
            found.set(status.url, { ...status, reason: status.reason.slice(0, 500), by: peer });
          }
        }
      });
      await Promise.all(asking);
    }
    return found;
  }

  /** Follows each seed through its redirects. */
  async ofSeeds(seeds: string[], isPrivate: boolean): Promise<SeedStatus[]> {
    const statuses: SeedStatus[] = [];
    let open = seeds.map((seed) => ({ seed, url: seed }));
    for (let hops = 0; open.length > 0 && hops < MAX_HOPS; hops++) {
      const found = await this.of([...new Set(open.map(({ url }) => url))], isPrivate, [this.swarm.self]);
      open = open.flatMap(({ seed, url }) => {
        const status = found.get(url);
        if (status?.state === 'redirect' && status.target !== undefined) return { seed, url: status.target };
        const { state, reason } = seedStateOf(status);
        const prefix = url === seed ? '' : `it redirects to ${url}: `;
        statuses.push({ url: seed, state, reason: reason && prefix + reason });
        return [];
      });
    }
    for (const { seed } of open) statuses.push({ url: seed, state: 'failed', reason: 'its redirects never end' });
    return statuses;
  }
}

function seedStateOf(status: ReportedUrlStatus | undefined): Omit<SeedStatus, 'url'> {
  if (status?.failure !== undefined) return { state: 'failed', reason: status.failure };
  if (status === undefined || status.state === 'queued')
    return { state: 'pending', reason: status?.reason || undefined };
  // A seed that is not indexed still counts as fetched if the crawler followed its links.
  if (status.state === 'skipped') return { state: status.followed ? 'fetched' : 'failed', reason: status.reason };
  return { state: 'fetched' };
}
