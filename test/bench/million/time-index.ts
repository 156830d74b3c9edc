// Times the first stage on the shared index of a stopped node, from a query's text to ten page ids.
// Arguments: FOLDER QUERIES [PAGES]. With PAGES, one of them is written before each query, which spoils the folder.
import { setImmediate } from 'node:timers/promises';
import type * as Index from '../../../index/mod.js';
import type * as LevelStore from '../../../node/storage/level-store.js';
import type * as Sections from '../../../node/storage/sections.js';
import { median, quantile } from '../figures.js';
import { linesOf } from '../web.js';
import { built } from './built.js';
import type { MadePage } from './corpus.js';
import { MATCHES, type Match, readQueries, warmUpPasses } from './queries.js';

/** A node flushes its index every 20 seconds, which at 20 pages a second is this many. */
const PAGES_PER_FLUSH = 400;

const { analysePage, compileQuery, gatherStatistics, openPageIndex, packPage, pageId, parseQuery, runPlan, weigh } =
  await built<typeof Index>('index/mod.js');
const { openLevel } = await built<typeof LevelStore>('node/storage/level-store.js');
const { section } = await built<typeof Sections>('node/storage/sections.js');

const [data, queryFile, pageFile] = process.argv.slice(2) as [string, string, string?];
const queries = readQueries(queryFile);
const store = await openLevel(data, false);
const part = await section(store, 'sharedIndex');
const index = await openPageIndex(part);
await index.merged();
const shards: Index.Shards = {
  pages: async (partitions, ask) => [await ask(index as unknown as Index.PageShard, partitions)],
};

async function time(text: string, match: Match): Promise<{ ms: number; hits: number }> {
  const started = performance.now();
  const query = compileQuery(parseQuery(text), { match });
  const statistics = await gatherStatistics('broadcast', query.words, shards);
  const { ranking } = await runPlan('broadcast', weigh(query, statistics), statistics, 10, shards);
  return { ms: performance.now() - started, hits: ranking.hits.length };
}

/** A node analyses pages on other threads, so here that is done beforehand. */
const unwritten = (pageFile === undefined ? [] : linesOf(pageFile))
  .slice(0, queries.all.length + queries.any.length)
  .map((line) => {
    const { url, title, text } = JSON.parse(line) as MadePage;
    const page = { url, title, text, description: '', headings: [], images: [], language: 'en', type: 'html' };
    return { id: pageId(url), analysed: packPage(analysePage(page)) };
  });

async function writeOne(): Promise<void> {
  const { id, analysed } = unwritten.pop()!;
  index.put(id, analysed);
  if (index.full || unwritten.length % PAGES_PER_FLUSH === 0) await index.flush(index.checkpoint!);
}

for (const text of warmUpPasses(queries)) for (const match of MATCHES) await time(text, match);
let unmatched = 0;
const times: Record<Match, number[]> = { all: [], any: [] };
for (const match of MATCHES) {
  for (const text of queries[match]) {
    if (pageFile !== undefined) await writeOne();
    // Merges run between the queries.
    await setImmediate();
    const { ms, hits } = await time(text, match);
    if (match === 'any' && hits === 0) unmatched++;
    times[match].push(ms);
  }
}
await index.close();
// Every query comes from a page, though a few are stemmed in another language than that page's.
if (unmatched > queries.any.length / 50) throw new Error(`${unmatched} any-word queries match nothing`);

const name = pageFile === undefined ? 'first stage' : 'first stage while writing';
const figures: Record<string, number> = {};
for (const match of MATCHES) {
  figures[`${name}, ${match}, p50 ms`] = median(times[match]);
  figures[`${name}, ${match}, p99 ms`] = quantile(times[match], 0.99);
}
if (pageFile === undefined) {
  figures['index MB'] = 0;
  for await (const [key, value] of part.iterator()) figures['index MB'] += (key.length + value.length) / 1e6;
}
await store.close();
console.log(JSON.stringify(figures));
