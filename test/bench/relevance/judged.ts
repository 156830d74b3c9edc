import { join } from 'node:path';
import { urls } from '../../support/corpus.js';
import { mean, printTable, target } from '../figures.js';
import { COLLECTIONS, documentId, importCollection, judgedQueries, ndcg10 } from './collections.js';
import { withNode } from './node.js';
import { ablations, halves, luceneRun, type Runs, type Setting } from './runs.js';

const MANY_HOSTS = 100;
const SPREAD = `any, on ${MANY_HOSTS} hosts`;

async function measure(folder: string, scratch: string): Promise<Runs> {
  const queries = judgedQueries(folder);
  const runs: Runs = new Map();
  const run = (hosts: number, settings: Setting[]) =>
    withNode(join(scratch, `${hosts}-hosts`), async (node) => {
      await importCollection(node, folder, hosts);
      for (const [name, request] of settings) {
        const figures = [];
        for (const query of queries)
          figures.push(ndcg10(query, (await urls(node, query.text, request)).map(documentId)));
        runs.set(name, figures);
      }
    });
  await run(1, [['auto', {}], ['any', { match: 'any' }], ...ablations('any')]);
  await run(MANY_HOSTS, [[SPREAD, { match: 'any' }]]);
  const lucene = luceneRun(join(folder, 'corpus.jsonl'), join(folder, 'queries.jsonl'), scratch);
  return new Map([['Lucene', queries.map((query) => ndcg10(query, lucene[query.id]))], ...runs]);
}

export async function benchJudged(judged: string, scratch: string): Promise<void> {
  const measured: Runs[] = [];
  for (const name of COLLECTIONS) {
    console.error(`searching ${name}`);
    measured.push(await measure(join(judged, name), join(scratch, name)));
  }
  const each = (name: string, measure = mean) => measured.map((runs) => measure(runs.get(name)!));
  const ratio = (name: string, measure = mean) => mean(each(name, measure)) / mean(each('Lucene', measure));
  console.log('nDCG@10 on the judged collections. The last three columns are ratios to Lucene.');
  printTable(
    [...measured[0].keys()].map((name) => ({
      run: name,
      ...Object.fromEntries(each(name).map((figure, i) => [COLLECTIONS[i], figure])),
      mean: mean(each(name)),
      all: ratio(name),
      'tuning half': ratio(name, (figures) => halves(figures).tuning),
      'other half': ratio(name, (figures) => halves(figures).heldOut),
    })),
    3,
  );
  target("any: the mean is at least 1.05 times Lucene's", ratio('any') >= 1.05);
  target(
    "any: no collection is below Lucene's",
    each('any').every((figure, i) => figure >= each('Lucene')[i]),
  );
  target("auto: the mean is at least Lucene's", ratio('auto') >= 1);
  target('many hosts are within 1% of one host', ratio(SPREAD) >= 0.99 * ratio('any'));
}
