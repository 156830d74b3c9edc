import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRun } from '../../../node/daemon/run.js';
import { seededRandom } from '../../sim/random.js';
import type { RunningDaemon } from '../../support/cli.js';
import { rookeryJson } from '../../support/cli.js';
import { failingLog } from '../../support/log.js';
import { printTable, target } from '../figures.js';
import { cpuSeconds, daemon, search, waitUntil } from '../processes.js';
import { derivedFile, speedQueries } from '../web.js';
import { settled } from './node.js';
import { questions } from './questions.js';
import type { Evaluation } from './runs.js';

const WARM_UP_QUERIES = 200;
const QUERIES_A_TURN = 50;

export interface CpuOptions {
  /** This is the `dist/cli/main.js` of the build to compare with. */
  against?: string;
  corpus?: string;
  /** This is a data folder in which the model is installed. */
  models?: string;
}

/** Compares the CPU time of a whole search with that of another build. Both daemons hold the corpus, and are asked in turns. */
export async function benchCpu({ kept }: Evaluation, { against, corpus, models }: CpuOptions): Promise<void> {
  if (against === undefined) return console.error('The CPU of a search was not measured. Name a build with --against.');
  const fill = async (name: string, command?: string): Promise<string> => {
    const data = join(kept, name);
    if (existsSync(`${data}.filled`)) return data;
    const node = await daemon([], data, command);
    await rookeryJson(['import', '--data', data, corpus ?? derivedFile('text', 'large')]);
    await waitUntil(node, 'settled');
    await node.stop();
    writeFileSync(`${data}.filled`, '');
    return data;
  };
  const folders = await Promise.all([fill('cpu'), fill('cpu-against', against)]);
  if (models !== undefined) await addMadeUpVectors(folders[0], models);
  const [ours, theirs] = await Promise.all([daemon([], folders[0]), daemon([], folders[1], against)]);
  for (const node of [ours, theirs]) await waitUntil(node, 'settled');

  const runs: [RunningDaemon, Record<string, string>][] = [
    [theirs, {}],
    [ours, { meaning: 'false' }],
  ];
  if (models !== undefined) runs.push([ours, { rerank: 'false' }]);
  const millisecondsFor = async (queries: string[]): Promise<number[]> => {
    const spent = runs.map(() => 0);
    for (let first = 0; first < queries.length; first += QUERIES_A_TURN) {
      // The runs take turns to go first, since the one that follows finds this build's caches warm.
      const order = (first / QUERIES_A_TURN) % 2 === 0 ? [...runs.keys()] : [...runs.keys()].reverse();
      for (const i of order) {
        const [node, options] = runs[i];
        const before = cpuSeconds(node);
        for (const q of queries.slice(first, first + QUERIES_A_TURN)) await search(node, { q, ...options });
        spent[i] += cpuSeconds(node) - before;
      }
    }
    return spent.map((seconds) => (1000 * seconds) / queries.length);
  };
  await millisecondsFor(speedQueries('small').slice(0, WARM_UP_QUERIES));
  const sets = { 'speed queries': speedQueries('large'), questions: questions('small').map(({ query }) => query) };
  const rows = [];
  for (const [queries, texts] of Object.entries(sets)) {
    const [other, words, meaning = NaN] = await millisecondsFor(texts);
    rows.push({ queries, 'the other': other, words, ratio: words / other, meaning, 'its ratio': meaning / other });
  }
  await Promise.all([ours.stop(), theirs.stop()]);
  console.log('CPU ms for a whole search, through HTTP');
  printTable(rows);
  target(
    "with no model, a search takes at most 1.5 times the other build's CPU",
    rows.every(({ ratio }) => ratio <= 1.5),
  );
  if (models !== undefined)
    target(
      'with the model, it takes at most 5 times',
      rows.every((row) => row['its ratio'] <= 5),
    );
}

/** Embedding all of `large` would take hours, so its passages get random vectors. Queries still go through the model. */
async function addMadeUpVectors(folder: string, modelsFrom: string): Promise<void> {
  cpSync(join(modelsFrom, 'models'), join(folder, 'models'), { recursive: true });
  const run = await openRun({ folder, given: {}, forgotten: [], visitor: false, log: failingLog().log });
  const models = run.node.world.models!;
  const { dimensions } = models.pins.embedder;
  const random = seededRandom(1);
  models.embed = async () => new Float32Array(dimensions).map(() => (random() - 0.5) * Math.sqrt(12 / dimensions));
  await settled(run.node);
  await run.close();
}
