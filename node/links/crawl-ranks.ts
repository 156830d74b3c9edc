import { Chore } from '../chore.js';
import type { Crawling } from '../crawling/contract.js';
import { section, type World } from '../world.js';
import type { Links } from './links.js';
import { Seal } from './seal.js';

const URLS_AT_ONCE = 512;
const RETRY_MS = 60_000;

/** Gives this node's crawler the ranks of its pages once after each epoch. It is idle until woken. */
export async function feedRanks(world: World, links: Links, crawling: Crawling): Promise<Chore> {
  const fed = await Seal.open(await section(world.store, 'lf'));
  const chore: Chore = new Chore(world, 'giving the crawler its ranks', async () => {
    const { seal } = links;
    if (seal === fed.digest) return undefined;
    let complete = true;
    const urls: string[] = [];
    const feed = async (): Promise<void> => {
      const ranks = await links.ranks(urls);
      complete &&= !ranks.includes(undefined);
      // The crawler's steps are coarse, and it rewrites a URL's record for any change.
      const known = urls.splice(0).flatMap((url, i): [string, number][] => {
        const rank = ranks[i];
        return rank === undefined ? [] : [[url, Number(rank.toPrecision(2))]];
      });
      await crawling.rank(known);
    };
    for await (const url of crawling.pages()) {
      if (chore.stopped) return undefined;
      if (urls.push(url) === URLS_AT_ONCE) await feed();
    }
    await feed();
    if (!complete) return RETRY_MS;
    await fed.set(seal);
    return undefined;
  });
  links.onRanked(() => chore.wake());
  return chore;
}
