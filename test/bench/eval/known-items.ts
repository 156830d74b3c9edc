import type { Node } from '../../../node/assembly/node.js';
import { seededRandom } from '../../sim/random.js';
import { urls } from '../../support/corpus.js';
import { mean, printTable, target } from '../figures.js';
import { knownItems as indexEntries } from '../offline-web/lib/known-items.mjs';
import { catalogue } from '../offline-web/offline-web.mjs';
import { knownItems } from '../web.js';
import { DEFAULT_RUN, type Evaluation, MODEL_RUN } from './runs.js';
import { windowOf } from './second-stage.js';
import {
  crawledPages,
  type LabelledQuery,
  FURTHER_SITES,
  pageOf,
  pagesOf,
  reciprocalRanks,
  type SiteGroup,
  siteOf,
} from './sites.js';

/** These sites of `large` have a back-of-book index. */
const INDEXED = ['linux', 'scipy', 'pandas'];
const ITEMS_A_SITE = 50;

/**
 * The known items of `small` are fixed. For the other groups, this draws entries of the sites' indexes, and titles that
 * one page alone has, without their numbers and site names.
 */
export function knownItemsOf(set: SiteGroup, evaluation: Evaluation): (LabelledQuery & { kind?: string })[] {
  if (set === 'small') return knownItems();
  const pages = crawledPages(set, evaluation).map(({ url, title }) => ({
    query: title
      .replace(/ [—|-] [^—|]*$| \(Java SE.*/, '')
      .replace(/^(Chapter\s)?[\dA-Z]+(\.\d+)*\.\s/, '')
      .replace(/[^\p{L}\p{N}_.']+/gu, ' ')
      .trim(),
    site: siteOf(url),
    paths: [new URL(pageOf(url)).pathname],
  }));
  const uses = new Map<string, number>();
  for (const { query } of pages) uses.set(query.toLowerCase(), (uses.get(query.toLowerCase()) ?? 0) + 1);
  const random = seededRandom(1);
  const titles = Object.keys(FURTHER_SITES[set]).flatMap((site) => {
    const left = pages.filter((page) => page.site === site && page.query && uses.get(page.query.toLowerCase()) === 1);
    return Array.from({ length: ITEMS_A_SITE }, () => left.splice(Math.floor(random() * left.length), 1)).flat();
  });
  const index = { page: '/genindex.html', format: 'sphinx' };
  const sites = catalogue().flatMap((site: { name: string }) =>
    INDEXED.includes(site.name) && Object.hasOwn(FURTHER_SITES[set], site.name) ? { ...site, index } : [],
  );
  const crawled = new Set(pages.map(({ site, paths }) => site + paths[0]));
  const entries: LabelledQuery[] = indexEntries(sites, { count: ITEMS_A_SITE * INDEXED.length });
  return [
    ...entries
      .filter(({ site, paths }) => paths.some((path) => crawled.has(site + path)))
      .map((item) => ({ ...item, kind: 'index' })),
    ...titles.map((item) => ({ ...item, kind: 'titles' })),
  ];
}

export async function benchKnownItems(node: Node, set: SiteGroup, evaluation: Evaluation): Promise<void> {
  const items = knownItemsOf(set, evaluation);
  const runs = await reciprocalRanks(node, set, items, evaluation);
  console.log(`MRR@10 on ${items.length} known items of the sites of "${set}"`);
  printTable(
    [...runs].map(([run, figures]) => ({ run, all: mean(figures) })),
    3,
  );
  const groups = items.map(({ site, kind }) => (kind ? `${site}, ${kind}` : site));
  const ofGroup = (run: string, group: string) => mean(runs.get(run)!.filter((_, i) => groups[i] === group));
  printTable(
    [...new Set(groups)].map((site) => ({
      site,
      Lucene: ofGroup('Lucene', site),
      [DEFAULT_RUN]: ofGroup(DEFAULT_RUN, site),
    })),
    3,
  );
  const figure = mean(runs.get(DEFAULT_RUN)!);
  if (set === 'small') target('with no model, MRR@10 is at least 0.84', figure >= 0.84);
  else target("with no model, MRR@10 is above Lucene's", figure > mean(runs.get('Lucene')!));
  if (!runs.has(MODEL_RUN)) return;
  const withModel = mean(runs.get(MODEL_RUN)!);
  if (set === 'small') target('with the model, MRR@10 is at least 0.86', withModel >= 0.86);
  else target("with the model, MRR@10 is above Lucene's", withModel > mean(runs.get('Lucene')!));
}

/** Shows what the rules on copies and near-duplicates cost. */
export async function checkLosses(node: Node): Promise<void> {
  const items = knownItems().map((item) => ({ query: item.query, pages: pagesOf(item) }));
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
