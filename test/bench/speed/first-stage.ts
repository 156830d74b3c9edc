import {
  compileQuery,
  gatherStatistics,
  openPageIndex,
  type PageShard,
  parseQuery,
  runPlan,
  type Shards,
  weigh,
} from '../../../index/mod.js';
import { openStore } from '../../../node/storage/level-store.js';
import { section } from '../../../node/storage/sections.js';

/** As for Lucene, the last of this many passes counts. */
const PASSES = 10;

/** Opens the shared index of a stopped node. Times run from the query's text to ten page ids. */
export async function measureIndex(data: string, queries: string[]) {
  const store = await openStore(data);
  const part = await section(store, 'sharedIndex');
  const index = await openPageIndex(part);
  await index.merged();
  const shards: Shards = { pages: async (partitions, ask) => [await ask(index as unknown as PageShard, partitions)] };
  const pass = async (match: 'all' | 'any') => {
    const times: number[] = [];
    for (const text of queries) {
      const started = performance.now();
      const query = compileQuery(parseQuery(text), { match });
      const statistics = await gatherStatistics('broadcast', query.words, shards);
      const { ranking } = await runPlan('broadcast', weigh(query, statistics), statistics, 10, shards);
      times.push(performance.now() - started);
      if (match === 'any' && ranking.hits.length === 0) throw new Error(`nothing matches ${text}`);
    }
    return times;
  };
  const passes = [];
  while (passes.length < PASSES) passes.push({ any: await pass('any'), all: await pass('all') });
  await index.close();
  let bytes = 0;
  for await (const [key, value] of part.iterator()) bytes += key.length + value.length;
  await store.close();
  return { bytes, first: passes[0], last: passes[PASSES - 1] };
}
