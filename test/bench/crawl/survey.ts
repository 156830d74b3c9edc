import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import {
  Crawler,
  type CrawlExplanation,
  type CrawlResult,
  createFetcher,
  type FetchOutcome,
  type Page,
  readResource,
  type ReadResult,
  seedEntry,
} from '../../../crawl/mod.js';
import { jobFor, loneWorld, SETTINGS } from '../../crawl/crawler/lone.js';
import { fail } from './target.js';

/** A whole crawl by the crawler alone, kept so that other crawls can be replayed from it. */
export interface Survey {
  seeds: string[];
  /** Each body is replaced by its hash, which still tells exact copies. */
  answers: Map<string, FetchOutcome>;
  readings: Map<string, ReadResult>;
  pages: Map<string, Page>;
  /** What became of every URL that was fetched or linked to. */
  fates: Map<string, CrawlExplanation>;
  /** The page that stands for a URL. */
  keptFor: (url: string) => string | undefined;
}

export function leadsOf(reading: ReadResult | undefined): string[] {
  if (reading?.kind === 'redirect') return [reading.to];
  if (reading?.kind === 'listing') return reading.entries.map(({ url }) => url);
  return reading?.kind === 'page' ? [...reading.page.links.map(({ url }) => url), ...reading.frames] : [];
}

export async function survey(seeds: string[]): Promise<Survey> {
  const answers: Survey['answers'] = new Map();
  const readings: Survey['readings'] = new Map();
  const results = new Map<string, CrawlResult>();
  const http = createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'] });
  const world = loneWorld({
    fetcher: {
      resolve: (url) => http.resolve(url),
      close: () => http.close(),
      async fetch(request) {
        const answer = await http.fetch(request);
        const hashed = answer.kind === 'response' && !request.truncate;
        answers.set(request.url, hashed ? { ...answer, body: hash('sha256', answer.body, 'buffer') } : answer);
        return answer;
      },
    },
    async read(resource) {
      if (!readings.has(resource.url)) readings.set(resource.url, await readResource(resource));
      return readings.get(resource.url)!;
    },
    emit: async (result) => void results.set(result.url, result),
    onError: fail,
  });
  const crawler = await Crawler.open(world, SETTINGS);
  const job = jobFor(seeds);
  crawler.start();
  crawler.setJob(job);
  await crawler.submit(job.id, seeds.map(seedEntry));
  while (crawler.isBusy()) await delay(100);

  const fates: Survey['fates'] = new Map();
  for (const url of new Set([...answers.keys(), ...[...readings.values()].flatMap(leadsOf)])) {
    const fate = crawler.explain(url, false);
    if (fate) fates.set(url, fate);
  }
  await Promise.all([crawler.close(), http.close()]);
  const keptFor = (url: string, hops = 0): string | undefined => {
    const result = results.get(url);
    if (result?.kind === 'alias' && hops < 10) return keptFor(result.target, hops + 1);
    return result?.kind === 'page' ? url : undefined;
  };
  const pages = new Map([...results].flatMap(([url, result]) => (result.kind === 'page' ? [[url, result.page]] : [])));
  return { seeds, answers, readings, pages, fates, keptFor: (url) => keptFor(url) };
}
