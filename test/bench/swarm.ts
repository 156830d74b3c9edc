// Five daemons and a lone one crawl the same sites, and every answer of the five is compared with the lone one's.
//
// Each of the five is asked the 500 speed queries under `all` and `any`, and the 600 known items under `auto`. It must
// give the lone daemon's ten URLs in order, with full coverage. Rounds and bytes are means for a whole search.
import { parseArgs } from 'node:util';
import type { Status } from '../../node/assembly/status.js';
import { rookeryJson, type RunningDaemon } from '../support/cli.js';
import { mean, median, printTable, quantile } from './figures.js';
import { CRAWL_FLAGS, daemons, measure, search, serveSites } from './processes.js';
import { knownItems, speedQueries } from './web.js';

const PLANS = { ifl: ['broadcast'], ifg: ['threshold', 'fagin'] };
const { values: flags } = parseArgs({
  options: { layout: { type: 'string' }, only: { type: 'string' }, every: { type: 'string', default: '1' } },
});
const sample = (queries: string[]) => queries.filter((_, i) => i % Number(flags.every) === 0);
const WORKLOADS = [
  { name: 'speed, all', match: 'all', queries: sample(speedQueries()) },
  { name: 'speed, any', match: 'any', queries: sample(speedQueries()) },
  { name: 'known items', match: 'auto', queries: sample(knownItems().map(({ query }) => query)) },
];

const web = await serveSites('small', flags.only);
const crawls: Record<string, string | number>[] = [];
const searches: Record<string, string | number>[] = [];
const faults: string[] = [];

async function crawl(name: string, nodes: RunningDaemon[]): Promise<void> {
  console.error(`${name}: crawling`);
  const { data } = nodes.at(-1)!;
  const cost = await measure(nodes, async () => {
    await rookeryJson(['crawl', '--data', data, '--scope', 'host', ...web.seeds]);
    await rookeryJson(['status', '--data', data, '--wait']);
  });
  const statuses = await Promise.all(nodes.map((node) => rookeryJson<Status>(['status', '--data', node.data])));
  const requests = web.takeLog().map(({ origin, path }) => origin + path);
  const hosts = statuses.flatMap(({ crawler }) => crawler.hosts.map(({ host }) => host));
  const twice = requests.length - new Set(requests).size;
  if (twice > 0) faults.push(`${name}: ${twice} requests were repeated`);
  if (hosts.length !== web.seeds.length) faults.push(`${name}: ${hosts.length} crawlers for ${web.seeds.length} hosts`);
  crawls.push({
    swarm: name,
    pages: statuses[0].pages.swarm,
    requests: requests.length,
    repeated: twice,
    'hosts by node': statuses.map(({ crawler }) => crawler.hostCount).join(' '),
    'wall s': cost.wallSeconds,
    'CPU s': cost.cpuSeconds,
    'peak MB': cost.peakMb,
  });
}

async function ask(name: string, nodes: RunningDaemon[], plan: string, expected?: string[][]): Promise<string[][]> {
  console.error(`${name}: searching with ${plan}`);
  const lists: string[][] = [];
  for (const [w, { name: workload, match, queries }] of WORKLOADS.entries()) {
    const answers: Awaited<ReturnType<typeof search>>[] = [];
    for (const node of nodes) for (const q of queries) answers.push(await search(node, { q, match, plan }));
    const found = answers.map(({ results, coverage }) =>
      [coverage.answered, ...results.map(({ url }) => url)].join(' '),
    );
    const differing = found.flatMap((list, i) => (expected && list !== expected[w][i % queries.length] ? i : []));
    for (const i of differing.slice(0, 3)) faults.push(`${name}, ${plan}, ${match}: "${answers[i].query}" differs`);
    lists.push(found);
    const times = answers.map(({ ms }) => ms);
    searches.push({
      swarm: name,
      plan,
      queries: workload,
      agreement: expected ? `${found.length - differing.length} of ${found.length}` : '',
      'handed over': answers.filter(({ cost }) => cost.plan !== plan).length,
      rounds: mean(answers.map(({ cost }) => cost.rounds)),
      KB: mean(answers.map(({ cost }) => cost.bytes)) / 1000,
      'median ms': median(times),
      'p99 ms': quantile(times, 0.99),
    });
  }
  return lists;
}

const lone = await daemons(1, CRAWL_FLAGS);
await crawl('lone', lone);
const expected = await ask('lone', lone, 'broadcast');
await lone[0].stop();

for (const [layout, plans] of Object.entries(PLANS).filter(([name]) => name === (flags.layout ?? name))) {
  const nodes = await daemons(5, CRAWL_FLAGS, ['--layout', layout]);
  await crawl(`five, ${layout}`, nodes);
  for (const plan of plans) await ask(`five, ${layout}`, nodes, plan, expected);
  await Promise.all(nodes.map((node) => node.stop()));
}
web.close();

printTable(crawls);
printTable(searches);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
