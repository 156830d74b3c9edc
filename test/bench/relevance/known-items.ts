import type { Node } from '../../../node/assembly/node.js';
import { urls } from '../../support/corpus.js';
import { mean, printTable, target } from '../figures.js';
import { catalogue } from '../offline-web/offline-web.mjs';
import { derivedFile, knownItems, knownItemsFile } from '../web.js';
import { PORT } from './crawl.js';
import { ablations, halves, luceneRun, type Runs, type Setting } from './runs.js';
import { windowOf } from './second-stage.js';

interface Item {
  query: string;
  site: string;
  /** As `pageOf` gives them. */
  pages: string[];
}

/** The same on any port, and for a folder as for its index.html. */
function pageOf(url: string): string {
  const { hostname, pathname } = new URL(url);
  return `http://${hostname}:${PORT}${pathname.replace(/\/$/, '/index.html')}`;
}

function reciprocalRank({ pages }: Item, found: string[]): number {
  const rank = found.slice(0, 10).findIndex((url) => pages.includes(pageOf(url)));
  return rank < 0 ? 0 : 1 / (rank + 1);
}

export async function benchKnownItems(node: Node, scratch: string): Promise<void> {
  const addresses = new Map<string, string>(
    catalogue().map(({ name, address }: Record<string, string>) => [name, address]),
  );
  const items = knownItems().map(({ query, site, paths }) => ({
    query,
    site,
    pages: paths.map((path) => pageOf(`http://${addresses.get(site)}${path}`)),
  }));
  const lucene = luceneRun(derivedFile('text', 'small'), knownItemsFile(), scratch);
  const runs: Runs = new Map([['Lucene', items.map((item) => reciprocalRank(item, lucene[item.query]))]]);
  const settings: Setting[] = [['any', { match: 'any' }], ['auto', {}], ...ablations('auto')];
  for (const [name, request] of settings) {
    const figures = [];
    for (const item of items) figures.push(reciprocalRank(item, await urls(node, item.query, request)));
    runs.set(name, figures);
  }
  console.log(`MRR@10 on ${items.length} known items`);
  printTable(
    [...runs].map(([run, figures]) => {
      const { tuning, heldOut } = halves(figures);
      return { run, all: mean(figures), 'tuning half': tuning, 'other half': heldOut };
    }),
    3,
  );
  const ofSite = (name: string, site: string) => mean(runs.get(name)!.filter((_, i) => items[i].site === site));
  const sites = [...new Set(items.map(({ site }) => site))];
  printTable(
    sites.map((site) => ({ site, Lucene: ofSite('Lucene', site), auto: ofSite('auto', site) })),
    3,
  );
  target('auto: MRR@10 is at least 0.80', mean(runs.get('auto')!) >= 0.8);
  await checkLosses(node, items);
}

/** What the rules on copies and near-duplicates cost. */
async function checkLosses(node: Node, items: Item[]): Promise<void> {
  for (const { query, pages } of items) {
    const [window] = await windowOf(node, query, 'all');
    const shown = (await urls(node, query, { limit: 100 })).map(pageOf);
    const matching = window.map(({ evidence }) => pageOf(evidence.summary.url));
    for (const page of pages.filter((one) => matching.includes(one) && !shown.includes(one))) {
      console.log(`dropped as a near-duplicate: ${page} for "${query}"`);
    }
  }
  const named = [...new Set(items.flatMap(({ pages }) => pages))];
  let found = 0;
  for (const page of named) {
    if (await isFoundByTitle(node, page)) found++;
    else console.log(`not found by its title: ${page}`);
  }
  target(
    `99% of the named pages are found by site and title (${found} of ${named.length})`,
    found >= 0.99 * named.length,
  );
}

async function isFoundByTitle(node: Node, page: string): Promise<boolean> {
  const kept = (await node.searcher.search({ query: page })).results.at(0);
  if (kept === undefined || pageOf(kept.url) !== page) return false;
  const query = `site:${new URL(page).host} ${kept.title.replace(/[^\p{L}\p{N}_.]+/gu, ' ').toLowerCase()}`;
  return (await urls(node, query, { limit: 100 })).includes(kept.url);
}
