import { cpuSeconds, CRAWL_FLAGS, crawlSites, daemon, measure, runPeer, serveSites, type Web } from '../processes.js';
import type { Run } from './run.js';

/** Every side's pages are the server's answers with status 200. */
const pagesServed = (web: Web) => web.takeLog().filter(({ status }) => status === 200).length;

/**
 * No single function stands out in a crawl. By `perf`, the main thread takes 30% of the CPU, reading pages 25%,
 * analysing and compressing them 12%, the workers' other work 7%, V8's compilers 14%, and its collector most of the
 * rest. Turning off V8's inlining or raising its threshold for compiling saves 5% at most on reading pages, so neither
 * is done.
 */
export async function benchCrawl(run: Run, sites?: string): Promise<void> {
  const web = await serveSites('small', sites);
  await crawlWithScrapy(run, 'Scrapy', web, []);
  const node = await daemon(CRAWL_FLAGS);
  const { wallSeconds, peakMb } = await measure([node], () => crawlSites(node, web));
  const pages = pagesServed(web);
  run.record('crawl', {
    pages,
    'pages a CPU-second': pages / cpuSeconds(node),
    'wall s': wallSeconds,
    'peak MB': peakMb,
  });
  await node.stop();
  web.close();
}

export async function benchTrafilatura(run: Run, sites?: string): Promise<void> {
  const web = await serveSites('small', sites);
  await crawlWithScrapy(run, 'Scrapy with trafilatura', web, ['--trafilatura']);
  web.close();
}

async function crawlWithScrapy(run: Run, name: string, web: Web, flags: string[]): Promise<void> {
  const cost = await runPeer<{ cpuSeconds: number; wallSeconds: number }>('scrapy', [...flags, ...web.seeds]);
  const pages = pagesServed(web);
  run.record('crawl', {
    [`${name}, pages`]: pages,
    [`${name}, pages a CPU-second`]: pages / cost.cpuSeconds,
    [`${name}, wall s`]: cost.wallSeconds,
  });
}
