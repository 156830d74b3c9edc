import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Node } from '../../../node/assembly/node.js';
import { mean, printTable, target } from '../figures.js';
import { COLLECTIONS, documentId, importCollection, type JudgedQuery, judgedQueries, ndcg10 } from './collections.js';
import { withKeptNode } from './node.js';
import { DEFAULT_RUN, type Evaluation, luceneRun, MODEL_RUN, rankers, runAll, type Runs } from './runs.js';

const MANY_HOSTS = 100;
const SPREAD = `on ${MANY_HOSTS} hosts`;

async function measure(folder: string, name: string, evaluation: Evaluation): Promise<Runs> {
  const queries = judgedQueries(folder);
  const score = (query: JudgedQuery, found: string[]) => ndcg10(query, found.map(documentId));
  const run = (hosts: number, task: (node: Node) => Promise<Runs>) =>
    withKeptNode(`${name}-${hosts}`, evaluation, (node) => importCollection(node, folder, hosts), task);
  const runs = await run(1, (node) => runAll(rankers(node, evaluation), queries, score));
  const spread = evaluation.brief
    ? []
    : await run(MANY_HOSTS, (node) => runAll([[SPREAD, rankers(node, evaluation)[0][1]]], queries, score));
  const index = join(evaluation.kept, `${name}.lucene`);
  const lucene = luceneRun(join(folder, 'corpus.jsonl'), join(folder, 'queries.jsonl'), index);
  return new Map([['Lucene', queries.map((query) => ndcg10(query, lucene[query.id]))], ...runs, ...spread]);
}

export async function benchJudged(evaluation: Evaluation): Promise<void> {
  const data = process.env.ROOKERY_TEST_DATA;
  const judged = data && join(data, 'data', 'judged');
  if (!judged || !COLLECTIONS.every((name) => existsSync(join(judged, name)))) {
    console.error(
      `The judged collections were not measured. Set ROOKERY_TEST_DATA to a folder that holds data/judged/NAME/ for each of ` +
        `${COLLECTIONS.join(', ')}, in BEIR's layout: corpus.jsonl, queries.jsonl and qrels.tsv.`,
    );
    process.exitCode = 1;
    return;
  }
  const measured: Runs[] = [];
  for (const name of COLLECTIONS) {
    console.error(`searching ${name}`);
    measured.push(await measure(join(judged, name), name, evaluation));
  }
  const each = (name: string) => measured.map((runs) => mean(runs.get(name)!));
  const ratio = (name: string) => mean(each(name)) / mean(each('Lucene'));
  console.log('nDCG@10 on the judged collections');
  printTable(
    [...measured[0].keys()].map((name) => ({
      run: name,
      ...Object.fromEntries(each(name).map((figure, i) => [COLLECTIONS[i], figure])),
      mean: mean(each(name)),
      'ratio to Lucene': ratio(name),
    })),
    3,
  );
  target("with no model, the mean is at least 1.09 times Lucene's", ratio(DEFAULT_RUN) >= 1.09);
  if (evaluation.models) target("with the model, the mean is at least 1.15 times Lucene's", ratio(MODEL_RUN) >= 1.15);
  target(
    "no collection is below Lucene's",
    each(DEFAULT_RUN).every((figure, i) => figure >= each('Lucene')[i]),
  );
  if (!evaluation.brief) target('many hosts are within 1% of one host', ratio(SPREAD) >= 0.99 * ratio(DEFAULT_RUN));
}
