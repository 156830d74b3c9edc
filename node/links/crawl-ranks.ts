import { BackgroundTask } from '../runtime/background-task.js';
import { batches } from '../runtime/grouping.js';
import type { World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { GraphDigest } from './graph-digest.js';
import type { LinkAnalysis } from './link-analysis.js';

const URLS_AT_ONCE = 512;
const RETRY_MS = 60_000;

interface RankedCrawler {
  pages(): AsyncIterable<string>;
  rank(ranks: [url: string, rank: number][]): Promise<void>;
}

/** Gives this node's crawler the ranks of its pages once after each epoch. It is idle until woken. */
export async function syncCrawlerRanks(
  world: World,
  links: LinkAnalysis,
  crawling: RankedCrawler,
): Promise<BackgroundTask> {
  const fed = await GraphDigest.open(await section(world.store, 'crawlerRanks'));
  const task: BackgroundTask = new BackgroundTask(world, 'giving the crawler its ranks', async () => {
    const { graphDigest } = links;
    if (graphDigest === fed.digest) return undefined;
    let complete = true;
    for await (const urls of batches(crawling.pages(), URLS_AT_ONCE)) {
      if (task.stopped) return undefined;
      const ranks = await links.ranks(urls);
      complete &&= !ranks.includes(undefined);
      // Two digits are enough for the crawler, which rewrites a URL's record whenever its rank changes.
      const known = urls.flatMap((url, i): [string, number][] => {
        const rank = ranks[i];
        return rank === undefined ? [] : [[url, Number(rank.toPrecision(2))]];
      });
      await crawling.rank(known);
    }
    if (!complete) return RETRY_MS;
    await fed.set(graphDigest);
    return undefined;
  });
  links.onRanked(() => task.wake());
  return task;
}
