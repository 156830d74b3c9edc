// How many of the most linked pages a crawl has when its budget is spent.
import { Crawler, type Fetcher, hostOf, seedEntry } from '../../../crawl/mod.js';
import { jobFor, loneWorld, SETTINGS } from '../../crawl/crawler/lone.js';
import { SimClock } from '../../sim/clock.js';
import { printTable } from '../figures.js';
import { leadsOf, type Survey } from './survey.js';
import { fail, target } from './target.js';

const DELAY_MS = 1000;

function mostLinked({ pages, keptFor }: Survey, count: number): string[] {
  const inLinks = new Map<string, number>();
  for (const [url, { links }] of pages) {
    for (const to of new Set(links.map((link) => keptFor(link.url)))) {
      if (to !== undefined && to !== url) inLinks.set(to, (inLinks.get(to) ?? 0) + 1);
    }
  }
  const ranked = [...inLinks].sort(([a, toA], [b, toB]) => toB - toA || (a < b ? -1 : 1));
  return ranked.slice(0, count).map(([url]) => url);
}

/** The real crawler on the recorded answers. In virtual time the delay alone makes the hosts take turns. */
async function ourOrder({ seeds, answers, readings }: Survey, maxPages: number): Promise<string[]> {
  const asked: string[] = [];
  const clock = new SimClock();
  const fetcher: Fetcher = {
    resolve: async (url) => ({ kind: 'address', address: hostOf(url), shareable: true }),
    fetch: async ({ url }) => (asked.push(url), answers.get(url)!),
    close: async () => {},
  };
  const read = async ({ url }: { url: string }) => readings.get(url)!;
  const world = loneWorld({ clock, fetcher, read, emit: async () => {}, onError: fail });
  const crawler = await Crawler.open(world, { ...SETTINGS, delayMs: DELAY_MS });
  const job = jobFor(seeds, { maxPages });
  crawler.start();
  crawler.setJob(job);
  await crawler.submit(job.id, seeds.map(seedEntry));
  while ((await crawler.progress(job.id)).pages < maxPages) await clock.advance(DELAY_MS);
  await crawler.close();
  return asked;
}

function* breadthFirst({ seeds, answers, readings }: Survey): Generator<string> {
  const queues = new Map(seeds.map((seed) => [hostOf(seed), [seed]]));
  const seen = new Set(seeds);
  while ([...queues.values()].some((queue) => queue.length > 0)) {
    for (const queue of queues.values()) {
      const url = queue.shift();
      if (url === undefined) continue;
      yield url;
      const answer = answers.get(url);
      const moved = answer?.kind === 'response' ? answer.location : undefined;
      for (const to of moved === undefined ? leadsOf(readings.get(url)) : [moved]) {
        if (answers.has(to) && !seen.has(to)) queues.get(hostOf(to))?.push(to);
        seen.add(to);
      }
    }
  }
}

export async function benchOrder(survey: Survey): Promise<void> {
  const budget = Math.round(survey.pages.size / 10);
  const best = mostLinked(survey, Math.round(survey.pages.size / 20));
  const spend = (order: string, urls: Iterable<string>) => {
    const held = new Set<string>();
    for (const url of urls) {
      const page = survey.readings.get(url)?.kind === 'page' ? survey.keptFor(url) : undefined;
      if (page !== undefined && held.add(page).size === budget) break;
    }
    const found = best.filter((url) => held.has(url)).length;
    return { order, pages: held.size, [`of the ${best.length} most linked`]: found, share: found / best.length };
  };
  const rows = [spend('ours', await ourOrder(survey, budget)), spend('breadth-first', breadthFirst(survey))];
  printTable(rows);
  target(`with ${budget} of ${survey.pages.size} pages, our order is ahead`, rows[0].share > rows[1].share);
}
