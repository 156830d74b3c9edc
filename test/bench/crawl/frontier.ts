// A daemon is given sitemaps with a million URLs in all, one after another, at hosts that then ask it to wait a day.
import { setTimeout as delay } from 'node:timers/promises';
import { findNode } from '../../../node/mod.js';
import { html, plain, startSite } from '../../support/site.js';
import { printTable } from '../figures.js';
import { CRAWL_FLAGS, daemon, measure, memory } from '../processes.js';
import { target } from './target.js';

const HOSTS = 20;
const URLS_A_HOST = 50_000;
/** Idle reading threads end in this time. */
const REST_MS = 10_000;
/** Long enough for a daemon at rest to collect its garbage. */
const COLLECTED_MS = 60_000;

function sitemap(origin: string): string {
  const entry = (i: number) => `<url><loc>${origin}/articles/section-${i % 97}/a-title-of-some-words-${i}</loc></url>`;
  return `<urlset>${Array.from({ length: URLS_A_HOST }, (_, i) => entry(i)).join('\n')}</urlset>`;
}

export async function benchFrontier(): Promise<void> {
  const sites = await Promise.all(
    Array.from({ length: HOSTS }, () =>
      startSite({
        '/robots.txt': { status: 404 },
        '/page': html('a page'),
        '/sitemap.xml': ({ headers }) => plain(sitemap(`http://${headers.host}`), 'application/xml'),
        '*': { status: 429, headers: { 'retry-after': '86400' } },
      }),
    ),
  );
  const node = await daemon(CRAWL_FLAGS);
  const { client } = (await findNode(node.data))!;
  const crawl = async (seed: string) => {
    let job = await client.crawl({ seeds: [seed] });
    for (; job.state === 'running'; job = await client.job(job.id)) await delay(500);
    return job;
  };
  // The code that any crawl loads is not the frontier's.
  await crawl(sites[0].url('/page'));
  await delay(REST_MS);
  const before = memory(node);
  let queued = 0;
  const cost = await measure([node], async () => {
    for (const site of sites) queued += (await crawl(site.url('/sitemap.xml'))).queued;
  });
  const justAfter = memory(node);
  await delay(COLLECTED_MS);
  const after = memory(node);
  await Promise.all([node.stop(), ...sites.map((site) => site.close())]);
  const restarted = await daemon(CRAWL_FLAGS, node.data);
  await delay(REST_MS);
  const afterRestart = memory(restarted);
  await restarted.stop();
  printTable([
    {
      queued,
      'CPU s': cost.cpuSeconds,
      'MB before': before,
      'peak while reading': cost.peakMb,
      'just after': justAfter,
      'a minute later': after,
      'after a restart': afterRestart,
    },
  ]);
  const raise = Math.max(after, afterRestart) - before;
  target('a frontier of a million URLs takes less than 100 MB', queued === HOSTS * URLS_A_HOST && raise < 100);
}
