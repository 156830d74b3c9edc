import { setTimeout as delay } from 'node:timers/promises';
import { Crawler, type Fetcher, type Job, seedEntry } from '../../../crawl/mod.js';
import { jobFor, loneWorld, SETTINGS } from '../../crawl/crawler/lone.js';
import { fail } from './target.js';

/** Runs one job to its end on a new crawler with no peers and no index, and returns the URLs of the pages that it kept. */
export async function loneCrawl(
  seeds: string[],
  optionsFor: (crawler: Crawler, fetcher: Fetcher) => Promise<Partial<Job>>,
): Promise<string[]> {
  const kept = new Set<string>();
  const world = loneWorld({
    emit: async ({ kind, url }) => void kept[kind === 'page' ? 'add' : 'delete'](url),
    onError: fail,
  });
  const crawler = await Crawler.open(world, SETTINGS);
  crawler.start();
  const job = jobFor(seeds, await optionsFor(crawler, world.fetcher));
  crawler.setJob(job);
  await crawler.submit(job.id, seeds.map(seedEntry));
  for (let isOver = false; !isOver;) {
    await delay(200);
    const { busy, queued, resting, used } = await crawler.progress(job.id);
    isOver = busy === 0 && (queued === resting || used >= (job.maxPages ?? Infinity));
  }
  await crawler.close();
  await world.fetcher.close();
  return [...kept];
}
