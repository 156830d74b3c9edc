import { normaliseUrl } from '../../../crawl/mod.js';
import { type Hit, MAX_IMPACT, type PageId, pageId, type WeightedQuery } from '../../../index/mod.js';
import type { PeerHealth, PeerId } from '../../../protocol/mod.js';
import { distrust } from '../coordinator/homes.js';
import { NO_INTERCEPTOR, type ShardInterceptor } from '../coordinator/scatter-gather.js';

/** Rejects answers that cannot be true. These checks cost no round trip, so every search makes them. */
export function guard(health: PeerHealth, self: PeerId): ShardInterceptor {
  return {
    ...NO_INTERCEPTOR,
    pages: (shard, peer) =>
      peer === self
        ? shard
        : {
            ...shard,
            async top(...question) {
              const ranking = await shard.top(...question);
              if (!arePossible(ranking.hits, question[1])) throw distrust(health, peer);
              return ranking;
            },
            async probe(ids, query) {
              const hits = await shard.probe(ids, query);
              if (!arePossible(hits, query)) throw distrust(health, peer);
              return hits;
            },
            async evidence(ids, words) {
              const pages = await shard.evidence(ids, words);
              if (pages.some((page, i) => page && !isAddressOf(page.summary.url, ids[i]))) throw distrust(health, peer);
              return pages;
            },
          },
  };
}

function isAddressOf(url: string, id: PageId): boolean {
  return pageId(url) === id && normaliseUrl(url) === url;
}

function arePossible(hits: Hit[], { words, order }: WeightedQuery): boolean {
  const most = words.reduce((sum, { multiplier }) => sum + multiplier * MAX_IMPACT, 0);
  return hits.every(({ score, day }) => score <= most && (order === 'date' || day === 0));
}
