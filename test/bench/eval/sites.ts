import { createReadStream, createWriteStream, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { exportPages } from '../../../node/admin/export/exporter.js';
import { importFile } from '../../../node/admin/import/importer.js';
import type { Node } from '../../../node/assembly/node.js';
import { catalogue, fetchSet, serve } from '../offline-web/offline-web.mjs';
import { derivedFile, linesOf } from '../web.js';
import { settled, withKeptNode, withNode } from './node.js';
import { type Evaluation, luceneRun, type Ranker, rankers, runAll, type Runs } from './runs.js';

/** Ports are part of page ids, which break ties, so a fixed one makes runs repeatable. */
export const PORT = 8475;
/**
 * These sites of `large` are crawled, each from this page and within its folder. The weights are fitted on `small` and
 * `others`. Nothing may be chosen by looking at `unseen`.
 */
export const FURTHER_SITES: Record<Exclude<SiteGroup, 'small'>, Record<string, string>> = {
  others: {
    'debian-handbook': '/en-US/index.html',
    linux: '/index.html',
    rust: '/book/index.html',
    scipy: '/index.html',
    pandas: '/index.html',
  },
  unseen: { java: '/java.base/module-summary.html', cppreference: '/en/cpp/container.html' },
};
/** The sites' own indexes would give the labels away. */
const EXCLUDED = ['genindex', 'py-modindex', '/translations/', '/class-use/', '/package-use', '/package-tree'];
/** Only these parts of the unseen sites are crawled, so that they can be embedded in minutes. */
const UNSEEN_PARTS = [
  ...['util', 'lang', 'io', 'nio', 'time', 'text'].map((name) => `/java/${name}/`),
  ...['container', 'algorithm', 'string'].map((name) => `/cpp/${name}`),
];

export type SiteGroup = 'small' | 'others' | 'unseen';

/** A labelled query names the pages that answer it. */
export interface LabelledQuery {
  query: string;
  site: string;
  paths: string[];
}

const ADDRESSES = new Map<string, string>(
  catalogue().map(({ name, address }: Record<string, string>) => [name, address]),
);

export function groupOf({ site }: LabelledQuery): SiteGroup {
  return (['others', 'unseen'] as const).find((group) => Object.hasOwn(FURTHER_SITES[group], site)) ?? 'small';
}

/** Gives the same for a page on any port, and for a folder as for its index.html. */
export function pageOf(url: string): string {
  const { hostname, pathname } = new URL(url);
  return `http://${hostname}:${PORT}${pathname.replace(/\/$/, '/index.html')}`;
}

export function pagesOf({ site, paths }: LabelledQuery): string[] {
  return paths.map((path) => pageOf(`http://${ADDRESSES.get(site)}${path}`));
}

export function siteOf(url: string): string {
  const { hostname } = new URL(url);
  return [...ADDRESSES].find(([, address]) => address === hostname)![0];
}

export function reciprocalRank(query: LabelledQuery, found: string[]): number {
  const pages = pagesOf(query);
  const rank = found.slice(0, 10).findIndex((url) => pages.includes(pageOf(url)));
  return rank < 0 ? 0 : 1 / (rank + 1);
}

/** Returns the HTML pages of a set's crawl. */
export function crawledPages(set: SiteGroup, { kept }: Evaluation): { url: string; title: string; text: string }[] {
  return linesOf(join(kept, `${set}.jsonl`)).flatMap((line) => {
    const { url, title = '', text, filetype = 'html' } = JSON.parse(line);
    return text !== undefined && filetype === 'html' ? { url, title, text } : [];
  });
}

/** Runs `task` on a node that holds one group of sites. */
export async function withSites<Result>(
  set: SiteGroup,
  evaluation: Evaluation,
  task: (node: Node) => Promise<Result>,
): Promise<Result> {
  const crawl = join(evaluation.kept, `${set}.jsonl`);
  const fill = async (node: Node): Promise<void> => {
    if (!existsSync(crawl)) await crawlSites(set, crawl, join(evaluation.scratch, `${set}-crawler`));
    console.error(`indexing the sites of "${set}"`);
    await importFile(node, createReadStream(crawl), {}, () => {});
  };
  return withKeptNode(set, evaluation, fill, task);
}

async function crawlSites(set: SiteGroup, file: string, folder: string): Promise<void> {
  console.error(`crawling the sites of "${set}"`);
  const starts = set === 'small' ? undefined : FURTHER_SITES[set];
  const [source, only] = starts ? ['large', Object.keys(starts)] : ['small', undefined];
  fetchSet(source, { only });
  const { sites, close } = await serve(source, { port: PORT, only });
  const seeds = sites.map(({ name, origin, seed }) => (starts ? origin + starts[name] : seed));
  await withNode(folder, async (node) => {
    const include = set === 'unseen' ? UNSEEN_PARTS : undefined;
    const { id } = await node.crawling.crawl({ seeds, include, exclude: only && EXCLUDED });
    while ((await node.crawling.job(id)).state !== 'finished') await setTimeout(1000);
    await settled(node);
    await pipeline(
      exportPages(node, {}),
      async function* (chunks: AsyncIterable<string>) {
        for await (const chunk of chunks) yield chunk.replaceAll(',"private":true}\n', '}\n');
      },
      createWriteStream(`${file}.part`),
    );
  }).finally(close);
  renameSync(`${file}.part`, file);
}

/** Returns each query's reciprocal rank under Lucene and under every ranker. */
export function reciprocalRanks(
  node: Node,
  set: SiteGroup,
  queries: LabelledQuery[],
  evaluation: Evaluation,
): Promise<Runs> {
  const { kept, scratch } = evaluation;
  const asked = join(scratch, 'queries.jsonl');
  writeFileSync(asked, queries.map(({ query }) => JSON.stringify({ query })).join('\n'));
  // Lucene gets the HTML pages alone, so no source file or PDF competes with a page there.
  const corpus = set === 'small' ? derivedFile('text', set) : join(kept, `${set}.html.jsonl`);
  if (!existsSync(corpus)) {
    const lines = crawledPages(set, evaluation).map((page) => JSON.stringify(page));
    writeFileSync(corpus, lines.join('\n'));
  }
  const found = luceneRun(corpus, asked, join(kept, `${set}.lucene`));
  const lucene: Ranker = ['Lucene', (query) => Promise.resolve(found[query])];
  return runAll([lucene, ...rankers(node, evaluation)], queries, reciprocalRank);
}
