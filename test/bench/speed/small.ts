import { spawnSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { COMMAND, rookeryJson, type RunningDaemon } from '../../support/cli.js';
import { median, quantile } from '../figures.js';
import { CRAWL_FLAGS, crawlSites, daemon, daemons, measure, search, serveSites } from '../processes.js';
import { speedQueries } from '../web.js';
import { latencies, warmLatencies } from './latency.js';
import { mention, report } from './report.js';

/** After the last work, indexes are flushed, threads end and V8 shrinks its heap in several collections. */
const SETTLING_SECONDS = 60;
/** Two turns of the comparison between replicas. */
const IDLE_SECONDS = 120;
const COMMAND_RUNS = 21;

export async function benchSwarm(runs: number): Promise<void> {
  const web = await serveSites('small');
  const queries = speedQueries();
  const lone = await daemon(CRAWL_FLAGS);
  await crawlSites(lone, web);
  const alone = await warmLatencies(lone, queries, runs);
  report(
    'search `small`: median ms',
    alone.map((times) => ({ ours: median(times) })),
    { most: 10 },
  );
  const own: number[] = [];
  for (const q of queries) own.push((await search(lone, { q })).cost.ms);
  mention('search `small`: median ms inside the node', median(own));
  benchCommand(lone, queries);
  await benchBusy(lone, queries, median(alone.map((times) => quantile(times, 0.99))));
  await lone.stop();

  for (const layout of ['ifl', 'ifg']) {
    const nodes = await daemons(5, CRAWL_FLAGS, ['--layout', layout]);
    await crawlSites(nodes[0], web);
    await rookeryJson(['status', '--data', nodes[0].data, '--wait']);
    const passes = await warmLatencies(nodes[0], queries, runs);
    const pairs = passes.map((times, i) => ({ ours: median(times), other: median(alone[i]) }));
    report(`five daemons, ${layout}: median ms, against a lone one`, pairs, { most: 4 });
    const percent = async (seconds: number) => {
      const cost = await measure(nodes, () => delay(seconds * 1000));
      return (100 * cost.cpuSeconds) / cost.wallSeconds / nodes.length;
    };
    mention(`five daemons, ${layout}: % of a core each in the first minute of rest`, await percent(SETTLING_SECONDS));
    report(`five daemons, ${layout}: idle % of a core, each`, [{ ours: await percent(IDLE_SECONDS) }], { most: 1 });
    await Promise.all(nodes.map((node) => node.stop()));
  }
  web.close();
}

function benchCommand({ data }: RunningDaemon, queries: string[]): void {
  const time = (args: string[]) => {
    const started = performance.now();
    const { status } = spawnSync(process.execPath, args);
    if (status !== 0) throw new Error(`node ${args.join(' ')} ended with ${status}`);
    return performance.now() - started;
  };
  const extra = queries
    .slice(0, COMMAND_RUNS)
    .map((query) => ({ ours: time([COMMAND, 'search', '--data', data, '--', query]) - time(['-e', '0']) }));
  report('`rookery search`: ms more than `node -e 0`', extra, { most: 150 });
}

/** The same sites on another port are new hosts, which the node crawls with no delay. */
async function benchBusy(node: RunningDaemon, queries: string[], idleP99: number): Promise<void> {
  const web = await serveSites('small');
  const over = new AbortController();
  const [times] = await Promise.all([
    latencies(node, queries, over.signal),
    crawlSites(node, web).finally(() => over.abort()),
  ]);
  web.close();
  mention('search during a crawl: median ms', median(times));
  report('search during a crawl: p99 ms, against idle', [{ ours: quantile(times, 0.99), other: idleP99 }], { most: 3 });
}
