import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Node } from '../../../node/assembly/node.js';
import { createApp } from '../../../node/http/app.js';
import { listenHttp } from '../../../node/http/server.js';
import { seededRandom } from '../../sim/random.js';
import { NO_SUPERVISOR } from '../../support/api.js';
import { importCollection, ndcg10 } from '../eval/collections.js';
import { withNode } from '../eval/node.js';
import { mean } from '../figures.js';
import { linesOf } from '../web.js';
import { type Measurement, shownIds } from './measurement.js';

const ENGINES = 3;
/** Each engine has this share of the documents, so half of them lie in two engines. */
const SHARE = 0.5;

/** Splits a collection among three nodes, at random and by ranges of ids, and asks two of them as sources of the third. */
export const measureFusion: Measurement = async ({ node, folder, queries, scratch }) => {
  const documents = linesOf(join(folder, 'corpus.jsonl'));
  const quality = async (asked: Node, sources: boolean) => {
    const each = [];
    for (const judged of queries)
      each.push(ndcg10(judged, await shownIds(asked, judged.query, { sources, wait: 10_000 })));
    return mean(each);
  };
  const fused = (name: string, places: number[], earlier: string[] = []): Promise<number> => {
    const engine = earlier.length;
    const own = join(scratch, `${name}-${engine}`);
    mkdirSync(own, { recursive: true });
    const part = documents.filter((_, i) => (places[i] + engine / ENGINES) % 1 < SHARE);
    writeFileSync(join(own, 'corpus.jsonl'), part.join('\n'));
    return withNode(own, async (holder) => {
      await importCollection(holder, own, 1);
      if (engine === ENGINES - 1) {
        for (const url of earlier) await holder.metasearch.sources.add({ url });
        return quality(holder, true);
      }
      const server = await listenHttp('127.0.0.1:0', false);
      server.serve(createApp({ node: holder, token: 'unused', anyHost: false, supervisor: NO_SUPERVISOR }));
      return fused(name, places, [...earlier, server.url]).finally(() => server.close());
    });
  };
  const whole = await quality(node, false);
  const random = seededRandom(1);
  return {
    'nDCG@10 of one index': whole,
    'fused, split at random': (await fused('random', documents.map(random))) / whole,
    'split by ranges':
      (await fused(
        'ranges',
        documents.map((_, i) => i / documents.length),
      )) / whole,
  };
};
