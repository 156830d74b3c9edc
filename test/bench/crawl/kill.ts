// A daemon is killed several times in its crawl, and must end with what an unbroken one has.
import { setTimeout as delay } from 'node:timers/promises';
import { findNode } from '../../../node/mod.js';
import { rookeryJson, type RunningDaemon } from '../../support/cli.js';
import { printTable } from '../figures.js';
import { CRAWL_FLAGS, daemon, search, type Web } from '../processes.js';
import { knownItems } from '../web.js';
import type { Survey } from './survey.js';
import { target } from './target.js';

/** The shares of the crawl's requests after which the daemon is killed. */
const KILLS = [0.05, 0.4, 0.8, 0.98];

const clientOf = async ({ data }: RunningDaemon) => (await findNode(data))!.client;

async function stateOf(node: RunningDaemon, urls: string[]) {
  const client = await clientOf(node);
  const [fates, answers]: string[][] = [[], []];
  for (const url of urls) {
    const { indexed, aliasOf } = await client.why(url);
    fates.push(`${url} ${aliasOf ?? indexed}`);
  }
  for (const { query: q } of knownItems().filter((_, i) => i % 3 === 0)) {
    answers.push([q, ...(await search(node, { q })).results.map(({ url }) => url)].join(' '));
  }
  return { pages: (await client.status()).pages.swarm, fates, answers };
}

export async function benchKill(web: Web, { answers }: Survey, unbroken: RunningDaemon): Promise<void> {
  web.takeLog();
  let node = await daemon(CRAWL_FLAGS);
  await rookeryJson(['crawl', '--data', node.data, '--detach', '--scope', 'host', ...web.seeds]);
  const asked = new Set<string>();
  let requests = 0;
  const readLog = () => {
    const log = web.takeLog();
    requests += log.length;
    for (const { origin, path } of log) asked.add(origin + path);
  };
  for (const share of KILLS) {
    const client = await clientOf(node);
    const isRunning = async () => (await client.jobs()).jobs[0].state === 'running';
    for (readLog(); asked.size < share * answers.size && (await isRunning()); readLog()) await delay(200);
    await node.stop('SIGKILL');
    console.error(`killed after ${requests} requests`);
    node = await daemon(CRAWL_FLAGS, node.data);
  }
  await rookeryJson(['status', '--data', node.data, '--wait']);
  readLog();

  console.error('comparing');
  const urls = [...new Set([...answers.keys(), ...asked])];
  const [expected, found] = [await stateOf(unbroken, urls), await stateOf(node, urls)];
  await node.stop();
  const [otherFates, otherAnswers] = (['fates', 'answers'] as const).map((kind) =>
    found[kind].filter((line, i) => line !== expected[kind][i]),
  );
  for (const line of [...otherFates.slice(0, 5), ...otherAnswers.slice(0, 5)]) console.log(`differs: ${line}`);
  printTable([
    {
      kills: KILLS.length,
      'pages, unbroken': expected.pages,
      'pages, killed': found.pages,
      'URLs with the same fate': `${urls.length - otherFates.length} of ${urls.length}`,
      'queries with the same top 10': `${found.answers.length - otherAnswers.length} of ${found.answers.length}`,
      'requests repeated': requests - asked.size,
    },
  ]);
  const differences = otherFates.length + otherAnswers.length;
  target('a killed crawl ends as an unbroken one does', found.pages === expected.pages && differences === 0);
}
