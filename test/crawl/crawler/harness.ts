import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import type { CrawlerWorld, CrawlSettings } from '../../../crawl/crawler/model/ports.js';
import { Crawler, type CrawlResult, type Job, type Page, seedEntry } from '../../../crawl/mod.js';
import { systemClock } from '../../../protocol/model/clock.js';
import { type Route, startSite } from '../../support/site.js';
import { jobFor, loneWorld, SETTINGS } from './lone.js';

export async function serve(routes: Record<string, Route>, options?: { latencyMs: number }) {
  const site = await startSite(routes, options);
  onTestFinished(() => site.close());
  return site;
}

export async function until(condition: () => boolean | Promise<boolean>) {
  while (!(await condition())) await delay(5);
}

/** Real time, which a test can also move on at a stroke. */
export function skippingClock() {
  let skipped = 0;
  const timers = new Set<{ at: number; task: () => void; cancel: () => void }>();
  const now = () => systemClock.now() + skipped;
  const arm = (timer: { at: number; task: () => void }) => systemClock.after(Math.max(0, timer.at - now()), timer.task);
  return {
    now,
    after(ms: number, task: () => void) {
      const timer = { at: now() + ms, task: () => (timers.delete(timer), task()), cancel: () => {} };
      timer.cancel = arm(timer);
      timers.add(timer);
      return () => (timers.delete(timer), timer.cancel());
    },
    skip(ms: number) {
      skipped += ms;
      for (const timer of timers) {
        timer.cancel();
        timer.cancel = arm(timer);
      }
    },
  };
}

/** A lone crawler, with what it has emitted so far. */
export async function startCrawler(settings: Partial<CrawlSettings> = {}, overrides: Partial<CrawlerWorld> = {}) {
  const clock = skippingClock();
  const results: CrawlResult[] = [];
  const errors: unknown[] = [];
  const emit = (result: CrawlResult) => Promise.resolve(void results.push(result));
  const world = loneWorld({ clock, emit, onError: (error) => errors.push(error), ...overrides });
  const crawler = await Crawler.open(world, { ...SETTINGS, ...settings });
  crawler.start();
  onTestFinished(async () => {
    await crawler.close();
    await world.fetcher.close();
    expect(errors).toEqual([]);
  });
  const latest = () => [...new Map(results.map((result) => [result.url, result])).values()];
  const path = (url: string) => url.slice(url.indexOf('/', 8));

  const begin = async (seeds: string[], options: Partial<Job> = {}) => {
    const job = jobFor(seeds, options);
    crawler.setJob(job);
    await crawler.submit(job.id, seeds.map(seedEntry));
    return job;
  };
  const finish = async (job: Job) => {
    await until(async () => {
      const { queued, resting, used, busy } = await crawler.progress(job.id);
      return busy === 0 && (queued === resting || used === job.maxPages);
    });
    crawler.setJob({ ...job, state: 'finished' });
    return crawler.progress(job.id);
  };
  return {
    crawler,
    clock,
    results,
    begin,
    finish,
    crawl: async (seeds: string[], options: Partial<Job> = {}) => finish(await begin(seeds, options)),
    /** The paths that are pages now, and what the others are aliases of. */
    pages: () =>
      latest()
        .flatMap((result) => (result.kind === 'page' ? path(result.url) : []))
        .sort(),
    aliases: () =>
      Object.fromEntries(latest().flatMap((r) => (r.kind === 'alias' ? [[path(r.url), path(r.target)]] : []))),
    page: (url: string): Page | undefined =>
      latest().flatMap((r) => (r.kind === 'page' && r.url === url ? r.page : []))[0],
    why: (url: string) => crawler.explain(url, false),
  };
}
