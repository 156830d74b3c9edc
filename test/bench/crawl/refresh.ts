// The real crawler keeps a simulated site fresh in virtual time. It is not told the pages' rates of change.
import type { CrawlClock } from '../../../crawl/crawler/model/ports.js';
import { DAY_MS } from '../../../crawl/crawler/state/records.js';
import { Crawler, type Fetcher, readResource, seedEntry } from '../../../crawl/mod.js';
import { jobFor, loneWorld, SETTINGS } from '../../crawl/crawler/lone.js';
import { SimClock } from '../../sim/clock.js';
import { seededRandom } from '../../sim/random.js';
import { mean, printTable } from '../figures.js';
import { fail, target } from './target.js';

const PAGES = 400;
const DAYS = 365;
const HOUR_MS = DAY_MS / 24;
/** When an even schedule makes its first check, in intervals. */
const PHASES = [0.125, 0.375, 0.625, 0.875];
const SCENARIOS = [
  { changes: 'hourly to yearly', slowest: 1 / 365, fastest: 24, checksPerDay: 100 },
  { changes: 'hourly to yearly', slowest: 1 / 365, fastest: 24, checksPerDay: 25 },
  { changes: 'daily to yearly', slowest: 1 / 365, fastest: 1, checksPerDay: 25 },
  { changes: 'daily to monthly', slowest: 1 / 30, fastest: 1, checksPerDay: 50 },
];

/** The days on which a page changes, as a Poisson process. The last lies past the end. */
function changesOf(rate: number, random: () => number): number[] {
  const days: number[] = [];
  for (let day = 0; day <= DAYS + 1;) days.push((day -= Math.log(1 - random()) / rate));
  return days;
}

/** The share of the time in which the copy is the live page, for checks that start on day 0. */
function freshness(changes: number[], checks: number[]): number {
  let [fresh, next] = [0, 0];
  checks.forEach((day, i) => {
    while (changes[next] <= day) next++;
    fresh += Math.min(changes[next], checks[i + 1] ?? DAYS) - day;
  });
  return fresh / DAYS;
}

function evenly(perDay: number, phase: number): number[] {
  const days = [0];
  for (let day = phase / perDay; day < DAYS; day += 1 / perDay) days.push(day);
  return days;
}

/** The days on which the crawler asks for each page. */
async function ourChecks(changes: number[][], refreshesPerDay: number, random: () => number): Promise<number[][]> {
  const time = new SimClock();
  const start = time.now();
  // The crawler looks for due pages every minute. Every few hours is as good here, and a year then takes seconds.
  const clock: CrawlClock = { now: () => time.now(), after: (ms, task) => time.after(Math.max(ms, 3 * HOUR_MS), task) };
  const checks = changes.map((): number[] => []);
  const fetcher: Fetcher = {
    resolve: async () => ({ kind: 'address', address: 'site.test', shareable: true }),
    close: async () => {},
    async fetch({ url }) {
      const answer = { kind: 'response', headers: { 'content-type': 'text/plain' }, private: false } as const;
      const page = Number(/page(\d+)$/.exec(url)?.[1]);
      if (Number.isNaN(page)) return { ...answer, status: 404, body: new Uint8Array() };
      const day = (time.now() - start) / DAY_MS;
      if (day < DAYS) checks[page].push(day);
      return { ...answer, status: 200, body: Buffer.from(`${url} ${changes[page].findIndex((at) => at > day)}`) };
    },
  };
  const world = loneWorld({ clock, random, fetcher, read: readResource, emit: async () => {}, onError: fail });
  const crawler = await Crawler.open(world, { ...SETTINGS, refreshesPerDay });
  const seeds = changes.map((_, page) => `http://site.test/page${page}`);
  const job = jobFor(seeds);
  crawler.start();
  crawler.setJob(job);
  await crawler.submit(job.id, seeds.map(seedEntry));
  await time.advance(DAYS * DAY_MS);
  await crawler.close();
  return checks;
}

export async function benchRefresh(): Promise<void> {
  const rows = [];
  for (const { changes: name, slowest, fastest, checksPerDay } of SCENARIOS) {
    const random = seededRandom(1);
    const rates = Array.from({ length: PAGES }, (_, i) => slowest * (fastest / slowest) ** (i / (PAGES - 1)));
    const changes = rates.map((rate) => changesOf(rate, random));
    const ours = await ourChecks(changes, checksPerDay, random);
    const spent = (PAGES * mean(ours.map((days) => days.length - 1))) / DAYS;
    // The others get the whole budget, and more if ours took more.
    const perPage = Math.max(spent, checksPerDay) / PAGES;
    const score = (checksOf: (page: number) => number[]) =>
      100 * mean(changes.map((days, page) => freshness(days, checksOf(page))));
    const overPhases = (perDay: (page: number) => number) =>
      mean(PHASES.map((phase) => score((page) => evenly(perDay(page), phase))));
    rows.push({
      'pages change': name,
      'budget a day': checksPerDay,
      spent,
      'ours, % fresh': score((page) => ours[page]),
      uniform: overPhases(() => perPage),
      proportional: overPhases((page) => (perPage * rates[page]) / mean(rates)),
    });
  }
  printTable(rows);
  target(
    'our refresh is fresher than the uniform and the proportional one',
    rows.every((row) => row['ours, % fresh'] > Math.max(row.uniform, row.proportional)),
  );
  target(
    'it keeps within 5% of its budget',
    rows.every((row) => row.spent <= 1.05 * row['budget a day']),
  );
}
