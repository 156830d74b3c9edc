import { setTimeout as delay } from 'node:timers/promises';
import { MemoryLevel } from 'memory-level';
import { expect, onTestFinished } from 'vitest';
import type { Store } from '../../../crawl/crawler/journal.js';
import type { CrawlerWorld, CrawlSettings } from '../../../crawl/crawler/ports.js';
import { Crawler, createFetcher, type Job, type Page, readResource, type Result } from '../../../crawl/mod.js';
import { rootOf, seedLead } from '../../../crawl/mod.js';
import { systemClock } from '../../../protocol/clock.js';
import { type Route, startSite } from '../../support/site.js';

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
    store: new MemoryLevel({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store,
    clock: systemClock,
    random: Math.random,
    fetcher: world.fetcher ?? createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'] }),
    read: readResource,
    peers: {
      owns: () => true,
      canPass: () => false,
      forward: unused,
      fetchRobots: unused,
      lease: (job) => Promise.resolve(job.maxPages ?? 0),
      takeOver: async function* () {},
    },
    policy: { refusal: () => undefined, hold: () => undefined, spent: () => {} },
    ...world,
  };
}

export const SETTINGS: CrawlSettings = {
  delayMs: 0,
  hostBudget: 100_000,
  refreshesPerDay: 5000,
  bytesPerSecond: Infinity,
};

export async function isIdle(crawler: Crawler, job: string) {
  const { queued, resting, busy, pages } = await crawler.progress(job);
  return { idle: queued === resting && busy === 0, pages, busy };
}

/** A lone crawler, with what it has emitted so far. */
export async function startCrawler(settings: Partial<CrawlSettings> = {}, overrides: Partial<CrawlerWorld> = {}) {
  const clock = skippingClock();
  const results: Result[] = [];
  const errors: unknown[] = [];
  const emit = (result: Result) => Promise.resolve(void results.push(result));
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
    await crawler.submit(job.id, seeds.map(seedLead));
    return job;
  };
  const finish = async (job: Job) => {
    await until(async () => {
      const { idle, pages, busy } = await isIdle(crawler, job.id);
      return idle || (busy === 0 && pages === job.maxPages);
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
