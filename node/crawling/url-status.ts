import { type Crawler, hostOf } from '../../crawl/mod.js';
import { EXPLAIN_URLS, type PeerId, unanswered, type UrlStatus } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { SeedStatus } from './contract.js';
import { candidatesFor, groupBy, isShareable } from './routing.js';

const URLS_AT_ONCE = 500;
const TIMEOUT_MS = 5000;
const MAX_HOPS = 12;

export type ReportedUrlStatus = UrlStatus & { by: PeerId };

/** Asks crawlers what became of URLs. */
export class UrlStatusLookup {
  constructor(
    private readonly swarm: Swarm,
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

  /** Private URLs are looked up here alone. The others go to each member that may have been left with their host. */
  async of(urls: string[], isPrivate: boolean, lastResorts: PeerId[]): Promise<Map<string, ReportedUrlStatus>> {
    const found = new Map<string, ReportedUrlStatus>();
    if (isPrivate) return new Map(this.here(urls, true).map((urlStatus) => [urlStatus.url, urlStatus]));
    const { rpc } = this.swarm;
    let open = urls.filter(isShareable).map((url) => {
      return { url, peers: [...new Set([...candidatesFor(this.swarm, hostOf(url)), ...lastResorts])] };
    });
    for (
      let turn = 0;
      (open = open.filter(({ url, peers }) => !found.has(url) && turn < peers.length)).length;
      turn++
    ) {
      const asking = [...groupBy(open, ({ peers }) => peers[turn])].map(async ([peer, share]) => {
        for (let from = 0; from < share.length && !rpc.health.isFailing(peer); from += URLS_AT_ONCE) {
          const asked = share.slice(from, from + URLS_AT_ONCE).map(({ url }) => url);
          const answer = await rpc
            .call(peer, EXPLAIN_URLS, { urls: asked }, { timeoutMs: TIMEOUT_MS })
            .catch(unanswered);
          for (const urlStatus of answer?.statuses ?? []) {
            if (asked.includes(urlStatus.url))
              found.set(urlStatus.url, { ...urlStatus, reason: urlStatus.reason.slice(0, 500), by: peer });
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
        const urlStatus = found.get(url);
        if (urlStatus?.state === 'redirect' && urlStatus.target !== undefined) return { seed, url: urlStatus.target };
        const { state, reason } = verdict(urlStatus);
        statuses.push({
          url: seed,
          state,
          reason: reason && url !== seed ? `it redirects to ${url}: ${reason}` : reason,
        });
        return [];
      });
    }
    return [
      ...statuses,
      ...open.map(({ seed }): SeedStatus => ({ url: seed, state: 'failed', reason: 'its redirects never end' })),
    ];
  }
}

function verdict(urlStatus: ReportedUrlStatus | undefined): Omit<SeedStatus, 'url'> {
  if (urlStatus?.failure !== undefined) return { state: 'failed', reason: urlStatus.failure };
  if (urlStatus === undefined || urlStatus.state === 'queued')
    return { state: 'pending', reason: urlStatus?.reason || undefined };
  // A seed that is not indexed has still done its work if the crawl went on from it.
  if (urlStatus.state === 'skipped')
    return { state: urlStatus.followed ? 'fetched' : 'failed', reason: urlStatus.reason };
  return { state: 'fetched' };
}
