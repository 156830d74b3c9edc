import { MemoryLevel } from 'memory-level';
import type { CrawlerWorld, CrawlSettings, CrawlStore } from '../../../crawl/crawler/model/ports.js';
import { createFetcher, type Job, readResource, rootOf } from '../../../crawl/mod.js';
import { systemClock } from '../../../protocol/model/clock.js';

export function jobFor(seeds: string[], options: Partial<Job> = {}): Job {
  const scope = options.scope ?? 'host';
  const roots = seeds.map((seed) => rootOf(scope, seed));
  const plain = { include: [], exclude: [], private: false, own: true, typed: [] };
  return { id: 'a', round: 1, pass: 1, state: 'running', scope, roots, ...plain, ...options };
}

/** The world of a crawler that has no peers. */
export function loneWorld(world: Partial<CrawlerWorld> & Pick<CrawlerWorld, 'emit' | 'onError'>): CrawlerWorld {
  const unused = () => Promise.reject(new Error('a lone crawler has no peers'));
  return {
    store: new MemoryLevel({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as CrawlStore,
    clock: systemClock,
    random: Math.random,
    fetcher: world.fetcher ?? createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'] }),
    read: readResource,
    peers: {
      owns: () => true,
      hasNextCandidate: () => false,
      forward: unused,
      fetchRobots: unused,
      lease: (job) => Promise.resolve(job.maxPages ?? 0),
      removal: async () => undefined,
      storedTitle: async () => undefined,
      takeOver: async function* () {},
    },
    policy: { refusal: () => undefined, pauseReason: () => undefined, countRequest: () => {} },
    ...world,
  };
}

export const SETTINGS: CrawlSettings = {
  delayMs: 0,
  hostBudget: 100_000,
  refreshesPerDay: 5000,
  bytesPerSecond: Infinity,
};
