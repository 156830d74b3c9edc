// A crawler in a process of its own, for tests to kill. It appends its results to a file, and ends when it is idle.
import { appendFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Level } from 'level';
import type { CrawlStore } from '../../../crawl/crawler/model/ports.js';
import { Crawler, type CrawlResult, seedEntry } from '../../../crawl/mod.js';
import { jobFor, loneWorld, SETTINGS } from './lone.js';

const [folder, seed] = process.argv.slice(2);
const store = new Level(`${folder}/store`, { keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as CrawlStore;
const emit = async (result: CrawlResult) => {
  const fate = result.kind === 'alias' ? result.target : result.kind;
  appendFileSync(`${folder}/results`, `${result.url} ${fate}\n`);
};
const world = loneWorld({ store, emit, onError: () => process.exit(1) });
const crawler = await Crawler.open(world, SETTINGS);
crawler.start();
crawler.setJob(jobFor([seed]));
await crawler.submit('a', [seedEntry(seed)]);
while (crawler.isBusy()) await delay(10);
await crawler.close();
await Promise.all([world.fetcher.close(), store.close()]);
