import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Daemon, NodeError, startDaemon } from '../../node/mod.js';
import type { Invocation } from '../client/connect.js';
import { followJob } from '../commands/crawl.js';
import { peerTable } from '../commands/status.js';
import { wrongUsage } from '../terminal/failure.js';
import { interruptSignal, whenInterrupted } from '../terminal/interruption.js';
import { createLog } from '../terminal/log.js';
import { bold, count, print, printJson, progress, table } from '../terminal/output.js';
import { answerLines, planLines } from '../terminal/search-answer.js';
import { type ServedSite, serveSites } from './server.js';

const MAX_NODES = 16;
const MAX_REPLICAS = 3;
const QUERY = 'rooks nest';
const SETTLE_MS = 120_000;

interface DemoOptions {
  nodes: number;
  layout: string;
}

export async function demo({ json }: Invocation, options: DemoOptions): Promise<void> {
  if (options.nodes < 2 || options.nodes > MAX_NODES) {
    throw wrongUsage(`--nodes cannot be ${options.nodes}; give a number from 2 to ${MAX_NODES}`);
  }
  const signal = interruptSignal();
  const folder = await mkdtemp(join(tmpdir(), 'rookery-demo-'));
  const daemons: Daemon[] = [];
  let sites: ServedSite[] = [];
  try {
    sites = await serveSites();
    await startSwarm(folder, daemons, options, json);
    await show(folder, daemons, sites, json);
    await Promise.race([whenInterrupted(), daemons[0].stopped]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await Promise.allSettled([...daemons.map((daemon) => daemon.stop()), ...sites.map((site) => site.close())]);
    await rm(folder, { recursive: true, force: true });
  }
}

/** Adds each node to `daemons` as it starts, so that all are stopped whatever fails. */
async function startSwarm(
  folder: string,
  daemons: Daemon[],
  { nodes, layout }: DemoOptions,
  json: boolean,
): Promise<void> {
  // There are fewer replicas than nodes, so that no node can answer alone.
  const replicas = Math.min(MAX_REPLICAS, nodes - 1);
  if (!json) print(bold(`Starting ${nodes} nodes on this machine (layout ${layout}, ${count(replicas, 'replica')})`));
  const log = await createLog(json);
  const shared = { listen: ['/ip4/127.0.0.1/tcp/0'], allowNet: ['127.0.0.1/32'], crawlDelay: 0, logLevel: 'warn' };
  while (daemons.length < nodes) {
    const own = daemons.length === 0 ? { layout, replicas } : { bootstrap: daemons[0].addresses, http: '127.0.0.1:0' };
    const settings = { ...shared, ...own };
    daemons.push(
      await startDaemon({ folder: join(folder, `${daemons.length + 1}`), settings, log, signal: interruptSignal() }),
    );
    progress(`${daemons.length} of ${nodes} running`);
  }
  await settle(daemons[0]);
}

async function show(folder: string, daemons: Daemon[], sites: ServedSite[], json: boolean): Promise<void> {
  const say = json ? (): void => {} : print;
  const [first] = daemons;
  say('', bold(`Crawling ${sites.length} small sites`), ...table(sites.map(({ name, url }) => [name, url])));
  const job = await followJob(
    first.client,
    await first.client.crawl({ seeds: sites.map(({ url }) => url), scope: 'host' }),
  );
  await settle(first);
  const { peers } = await first.client.peers();
  say('', bold(`Who holds what of the ${count(job.pages, 'page')}`), ...peerTable(peers));

  const answers = await Promise.all(daemons.map(({ client }) => client.search({ query: QUERY, limit: 3 })));
  const { explain } = await first.client.search({ query: QUERY, limit: 3, explain: true });
  const ranking = answers.map(({ results }) => JSON.stringify(results.map(({ url, score }) => [url, score])));
  const agreeing = ranking.filter((other) => other === ranking[0]).length;
  say('', bold(`Searching for: ${QUERY}`), ...answerLines(answers[0], 0), '', ...(explain ? planLines(explain) : []));
  say('', `${agreeing} of ${daemons.length} nodes give this same answer.`);

  const data = join(folder, '1');
  say(
    '',
    bold(`Search it yourself at ${first.http}`),
    `or run: rookery search --data ${data} tide pool`,
    `Watch the swarm at ${first.client.signInLink()}`,
    'Ctrl-C ends the demo and deletes its data.',
  );
  if (!json) return;
  const { peerId, addresses, http } = first;
  printJson({ event: 'ready', peerId, addresses, http, data, pages: job.pages, peers, agreeing, search: answers[0] });
}

async function settle({ client }: Daemon): Promise<void> {
  const { settled, pending } = await client.wait('settled', SETTLE_MS, interruptSignal());
  if (settled) return;
  throw new NodeError('not-settled', `the demo's swarm did not settle (${pending.join(', ')}); try fewer --nodes`);
}
