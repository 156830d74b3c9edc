// A lone node crawls `small` and exports it, a fresh one imports that, and both answer the speed queries.
// Usage: tsx test/bench/round-trip.ts [SITE]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ImportCounts, Status } from '../../node/mod.js';
import { COMMAND, rookeryJson, type RunningDaemon } from '../support/cli.js';
import { printTable } from './figures.js';
import { CRAWL_FLAGS, daemon, measure, scratchFolder, search, serveSites } from './processes.js';
import { speedQueries } from './web.js';

const settled = ({ data }: RunningDaemon) =>
  rookeryJson<Status>(['status', '--data', data, '--wait', '--timeout', '1800']);

const web = await serveSites('small', process.argv[2]);
const source = await daemon(CRAWL_FLAGS);
await rookeryJson(['crawl', '--data', source.data, ...web.seeds]);
const crawled = await settled(source);
web.close();

const file = join(scratchFolder(), 'pages.jsonl');
const exporting = await measure([source], async () => {
  const command = spawn(process.execPath, [COMMAND, 'export', '--data', source.data], {
    stdio: ['ignore', openSync(file, 'w'), 'ignore'],
  });
  const [code] = await once(command, 'close');
  if (code !== 0) throw new Error(`rookery export ended with ${code}`);
});

const copy = await daemon();
let imported!: ImportCounts;
const importing = await measure([copy], async () => {
  imported = await rookeryJson<ImportCounts>(['import', '--data', copy.data, file]);
  await settled(copy);
});

const queries = speedQueries();
let [same, answered] = [0, 0];
for (const q of queries) {
  const [before, after] = await Promise.all([source, copy].map((node) => search(node, { q })));
  answered += Number(before.results.length > 0);
  if (isDeepStrictEqual([before.total, before.results], [after.total, after.results])) same++;
  else console.error(`differs: ${q}`);
}

printTable([
  {
    crawled: crawled.pages.swarm,
    imported: imported.shared,
    aliases: imported.aliases,
    'file MB': statSync(file).size / 1e6,
    queries: queries.length,
    'with results': answered,
    identical: same,
  },
]);
printTable([
  { step: 'export', ...exporting },
  { step: 'import', ...importing },
]);
process.exit(same === queries.length && answered > 0 ? 0 : 1);
