import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunningDaemon } from '../../support/cli.js';
import { rookeryJson } from '../../support/cli.js';
import { printTable, target } from '../figures.js';
import { cpuSeconds, daemon, search, waitUntil } from '../processes.js';
import { derivedFile, speedQueries } from '../web.js';
import { questions } from './questions.js';
import type { Evaluation } from './runs.js';

const WARM_UP_QUERIES = 200;

/**
 * Compares the CPU time of a whole search with that of another build, whose `dist/cli/main.js` is `against`. Both daemons
 * hold `corpus`, and are asked in turns.
 */
export async function benchCpu({ kept }: Evaluation, against?: string, corpus?: string): Promise<void> {
  if (against === undefined) return console.error('The CPU of a search was not measured. Name a build with --against.');
  const started = async (name: string, command?: string): Promise<RunningDaemon> => {
    const data = join(kept, name);
    const node = await daemon([], data, command);
    if (!existsSync(`${data}.filled`))
      await rookeryJson(['import', '--data', data, corpus ?? derivedFile('text', 'large')]);
    await waitUntil(node, 'settled');
    writeFileSync(`${data}.filled`, '');
    return node;
  };
  const nodes = await Promise.all([started('cpu'), started('cpu-against', against)]);
  const millisecondsFor = async (queries: string[]): Promise<number[]> => {
    const before = nodes.map(cpuSeconds);
    for (const q of queries) for (const node of nodes) await search(node, { q });
    return nodes.map((node, i) => (1000 * (cpuSeconds(node) - before[i])) / queries.length);
  };
  await millisecondsFor(speedQueries('small').slice(0, WARM_UP_QUERIES));
  const sets = { 'speed queries': speedQueries('large'), questions: questions('small').map(({ query }) => query) };
  const rows = [];
  for (const [queries, texts] of Object.entries(sets)) {
    const [ours, theirs] = await millisecondsFor(texts);
    rows.push({ queries, 'this build': ours, 'the other': theirs, ratio: ours / theirs });
  }
  await Promise.all(nodes.map((node) => node.stop()));
  console.log('CPU ms for a whole search, through HTTP');
  printTable(rows);
  target("with no model, a search takes at most 1.5 times the other build's CPU", rows[0].ratio <= 1.5);
}
