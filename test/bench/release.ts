// Compares this build's top ten on a crawl of `small` with the last release's.
// usage: npm run bench:release -- [--release BUILT-CHECKOUT] [--no-crawl]
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Answer, get, isPartial, type NodeStatus, ranking, waitUntil } from '../e2e/upgrade-api.js';
import { runningAs } from '../e2e/upgrade-builds.js';
import { COMMAND, rookeryJson, type RunningDaemon, startDaemon } from '../support/cli.js';
import { printTable, target } from './figures.js';
import { fetchSet, serve } from './offline-web/offline-web.mjs';
import { CRAWL_FLAGS, scratchFolder } from './processes.js';
import { RELEASE, RELEASE_CACHE, releaseCommand } from './release-build.js';
import { knownItems, speedQueries } from './web.js';

/** The port is part of each URL, and so of the page ids that break ties. Every crawl must use the same one. */
const PORT = 8476;
const SETTLING_MS = 3_600_000;
const CRAWLED = join(RELEASE_CACHE, 'small');
const ANSWERS = join(RELEASE_CACHE, 'small.answers.json');
const WORKLOADS = [
  { name: 'speed, all', match: 'all', queries: speedQueries() },
  { name: 'speed, any', match: 'any', queries: speedQueries() },
  { name: 'known items', match: 'auto', queries: knownItems().map(({ query }) => query) },
];

interface Outcome {
  pages: number;
  /** The URLs and scores of the top ten, by workload and query. */
  rankings: string[][][];
}

const { values: flags } = parseArgs({ options: { release: { type: 'string' }, 'no-crawl': { type: 'boolean' } } });

async function crawl({ data }: RunningDaemon, command: string): Promise<void> {
  fetchSet('small');
  const { sites, close } = await serve('small', { port: PORT });
  const seeds = sites.map(({ seed }) => seed);
  await rookeryJson(['crawl', '--data', data, '--scope', 'host', ...seeds], runningAs(command)).finally(close);
}

/** Starts a build on a folder, crawls if the folder is empty, and asks every query. */
async function run(command: string, data: string): Promise<Outcome> {
  const empty = !existsSync(join(data, 'store'));
  const node = await startDaemon(data, [...CRAWL_FLAGS, '--refresh-quota', '0'], runningAs(command));
  process.once('exit', () => node.process.kill('SIGKILL'));
  if (empty) await crawl(node, command);
  await waitUntil(node, 'settled', SETTLING_MS);
  const rankings: string[][][] = [];
  for (const { match, queries } of WORKLOADS) {
    const lists: string[][] = [];
    for (const q of queries) {
      const answer = await get<Answer>(node, '/search', { q, match, limit: '10' });
      if (isPartial(answer)) throw new Error(`the answer to "${q}" is partial`);
      lists.push(ranking(answer));
    }
    rankings.push(lists);
  }
  const { pages } = await get<NodeStatus>(node, '/status');
  await node.stop();
  return { pages: pages.swarm, rankings };
}

/** The release's answers. Its crawl and its answers are kept, and made again only when the queries have changed. */
async function releaseOutcome(): Promise<Outcome> {
  const kept = existsSync(ANSWERS) && existsSync(CRAWLED) ? JSON.parse(readFileSync(ANSWERS, 'utf8')) : undefined;
  if (JSON.stringify(kept?.workloads) === JSON.stringify(WORKLOADS)) return kept.outcome;
  console.error(`${RELEASE}: crawling and searching`);
  for (const path of [ANSWERS, CRAWLED]) rmSync(path, { recursive: true, force: true });
  mkdirSync(CRAWLED, { recursive: true });
  const outcome = await run(releaseCommand(flags.release), CRAWLED);
  writeFileSync(ANSWERS, JSON.stringify({ workloads: WORKLOADS, outcome }));
  return outcome;
}

const expected = await releaseOutcome();
const columns = new Map<string, Outcome>();
if (!flags['no-crawl']) {
  console.error('this build: crawling and searching');
  columns.set('own crawl', await run(COMMAND, scratchFolder()));
}
console.error(`this build: opening the folder of ${RELEASE}`);
const copy = scratchFolder();
cpSync(CRAWLED, copy, { recursive: true });
columns.set('upgraded folder', await run(COMMAND, copy));

const urls = (list: string[]) => list.map((line) => line.split(' ')[0]).join(' ');
const rows: Record<string, string | number>[] = [{ compared: 'pages', [RELEASE]: expected.pages }];
for (const [column, { pages }] of columns) rows[0][column] = pages;
let differences = 0;
for (const [w, { name, queries }] of WORKLOADS.entries()) {
  const row: (typeof rows)[number] = { compared: name, [RELEASE]: queries.length };
  const wanted = expected.rankings[w];
  for (const [column, { rankings }] of columns) {
    const differing = queries.filter((_, i) => urls(rankings[w][i]) !== urls(wanted[i]));
    const identical = queries.filter((_, i) => rankings[w][i].join() === wanted[i].join());
    for (const query of differing.slice(0, 3)) console.error(`${column}, ${name}: "${query}" differs`);
    differences += differing.length;
    row[column] = `${queries.length - differing.length} same top ten, ${identical.length} same scores`;
  }
  rows.push(row);
}
printTable(rows);
target(`every top ten is that of ${RELEASE}`, differences === 0);
