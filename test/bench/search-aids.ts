import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { COLLECTIONS, importCollection, judgedQueries } from './eval/collections.js';
import { withNode } from './eval/node.js';
import { printTable } from './figures.js';
import { measureClicks } from './search-aids/clicks.js';
import type { Measurement } from './search-aids/measurement.js';
import { measureFusion } from './search-aids/sources.js';
import { measureSynonyms } from './search-aids/synonyms.js';
import { benchMixtures, measureTopicCost } from './search-aids/topics.js';

const PARTS: Record<string, Measurement> = {
  topics: measureTopicCost,
  synonyms: measureSynonyms,
  sources: measureFusion,
  clicks: measureClicks,
};
const NAMES = ['mixtures', ...Object.keys(PARTS)];

const { values, positionals } = parseArgs({
  options: { collection: { type: 'string', multiple: true } },
  allowPositionals: true,
});
const data = process.env.ROOKERY_TEST_DATA;
if (data === undefined || positionals.some((part) => !NAMES.includes(part))) {
  console.error(
    `usage: ROOKERY_TEST_DATA=FOLDER npm run bench:search-aids -- [${NAMES.join('] [')}] [--collection NAME]`,
  );
  process.exit(2);
}
const wanted = (part: string) => positionals.length === 0 || positionals.includes(part);
const judged = join(data, 'data', 'judged');
if (wanted('mixtures')) benchMixtures(judged);

const parts = Object.keys(PARTS).filter(wanted);
const scratch = mkdtempSync(join(tmpdir(), 'rookery-aids-'));
try {
  for (const collection of parts.length === 0 ? [] : (values.collection ?? COLLECTIONS)) {
    const folder = join(judged, collection);
    // The constants were chosen on the first, third, fifth query and so on.
    const queries = judgedQueries(folder).filter((_, i) => i % 2 === 1);
    await withNode(join(scratch, collection), async (node) => {
      await importCollection(node, folder, 1);
      for (const part of parts) {
        const figures = await PARTS[part]({ node, folder, queries, scratch: join(scratch, `${collection}-${part}`) });
        printTable([{ [part]: collection, ...figures }], 3);
      }
    });
  }
} finally {
  rmSync(scratch, { recursive: true });
}
