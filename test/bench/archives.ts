// Imports ZIM archives of 10,000 and 100,000 articles, each into a fresh daemon, and compares the daemons' memory.
// libzim writes the archives: set PYTHON to an interpreter that has it, such as Debian's with python3-libzim.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { rookeryJson } from '../support/cli.js';
import { median, printTable, target } from './figures.js';
import { daemon, measure, memory, scratchFolder } from './processes.js';

const WRITER = fileURLToPath(new URL('archives/write-zim.py', import.meta.url));
const SIZES = [10_000, 100_000];
const MOST_GROWTH = 1.25;

const rows = [];
for (const articles of SIZES) {
  const file = join(scratchFolder(), 'articles.zim');
  execFileSync(process.env.PYTHON ?? 'python3', [WRITER, file, String(articles)]);
  const node = await daemon();
  const samples: number[] = [];
  const sampling = setInterval(() => samples.push(memory(node)), 200);
  const cost = await measure([node], async () => {
    const { imported } = await rookeryJson<{ imported: number }>(['import', '--data', node.data, file]);
    if (imported !== articles) throw new Error(`${imported} of ${articles} articles came in`);
  });
  clearInterval(sampling);
  await node.stop();
  const quarter = (i: number): number =>
    median(samples.slice((i * samples.length) / 4, ((i + 1) * samples.length) / 4));
  rows.push({
    articles,
    'peak RssAnon, MB': cost.peakMb,
    'median by quarter': [0, 1, 2, 3].map((i) => quarter(i).toFixed(0)).join(' '),
    'CPU ms an article': (1000 * cost.cpuSeconds) / articles,
  });
}
printTable(rows);
const growth = rows[1]['peak RssAnon, MB'] / rows[0]['peak RssAnon, MB'];
target(
  `ten times the articles take at most ${MOST_GROWTH} times the memory (${growth.toFixed(2)})`,
  growth <= MOST_GROWTH,
);
