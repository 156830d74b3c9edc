import type { RunningDaemon } from '../../support/cli.js';
import { median, quantile } from '../figures.js';
import { daemon, memory, search } from '../processes.js';
import { releaseCommand } from '../release-build.js';
import { repeat } from '../speed/report.js';
import { corpusFiles } from './corpus-files.js';
import { imported, importedByRelease } from './import.js';
import { benchCostlyQueries, benchCrowd } from './load.js';
import { MATCHES, type Queries, readQueries } from './queries.js';
import { attempt, isMade, type Run, withCopy } from './run.js';

/** This many of each set are timed alone. The rest are left for the measurements under load. */
export const QUIET_QUERIES = 500;
const WARM_UP_QUERIES = 500;
const STARTS = 5;

interface Side {
  corpus: string;
  /** Starts the names of its figures. */
  prefix: '' | 'release, ';
  data: string;
  command?: string;
}

/** The daemons that are set against each other run together and are asked in turns, so that both meet the same noise. */
export async function benchSearches(run: Run, corpora: string[], checkout?: string): Promise<void> {
  const ours = async (corpus: string): Promise<Side> => ({ corpus, prefix: '', data: await imported(run, corpus) });
  for (const corpus of corpora.filter((name) => !isMade(name))) {
    await attempt(corpus, async () => {
      const [data, command] = [await importedByRelease(corpus, checkout), releaseCommand(checkout)];
      await compare(run, [await ours(corpus), { corpus, prefix: 'release, ', data, command }]);
    });
  }
  const made: Side[] = [];
  for (const corpus of corpora.filter(isMade)) await attempt(corpus, async () => made.push(await ours(corpus)));
  if (made.length > 0) await compare(run, made);
}

/** Makes the daemon compile its code, with queries that are never timed. */
export async function warmUp(node: RunningDaemon, { warmUp: texts }: Queries): Promise<void> {
  for (const [i, q] of texts.slice(0, WARM_UP_QUERIES).entries())
    await search(node, { q, match: MATCHES[(i >> 2) % 2] });
}

async function compare(run: Run, sides: Side[], nodes: RunningDaemon[] = []): Promise<void> {
  if (nodes.length === sides.length) return measureSearches(run, sides, nodes);
  const { corpus, prefix, data, command } = sides[nodes.length];
  await withCopy(data, async (copy) => {
    // The first start reads all the tables of a copy, as it does after any change to them from outside.
    let node = await daemon([], copy, command);
    const times = await repeat(STARTS, async () => {
      await node.stop();
      const started = performance.now();
      node = await daemon([], copy, command);
      return performance.now() - started;
    });
    run.record(corpus, { [`${prefix}start-up ms`]: median(times), [`${prefix}MB after a start`]: memory(node) });
    await compare(run, sides, [...nodes, node]).finally(() => node.stop());
  });
}

async function measureSearches(run: Run, sides: Side[], nodes: RunningDaemon[]): Promise<void> {
  const queries = readQueries((await corpusFiles(sides[0].corpus)).queries);
  for (const node of nodes) await warmUp(node, queries);
  const peaks = nodes.map(memory);
  for (const match of MATCHES) {
    const times = nodes.map((): number[] => []);
    for (const q of queries[match].slice(0, QUIET_QUERIES)) {
      for (const [i, node] of nodes.entries()) {
        times[i].push((await search(node, { q, match })).ms);
        peaks[i] = Math.max(peaks[i], memory(node));
      }
    }
    for (const [i, { corpus, prefix }] of sides.entries()) {
      run.record(corpus, {
        [`${prefix}search, ${match}, p50 ms`]: median(times[i]),
        [`${prefix}search, ${match}, p99 ms`]: quantile(times[i], 0.99),
      });
    }
  }
  for (const [i, { corpus, prefix }] of sides.entries()) run.record(corpus, { [`${prefix}search, peak MB`]: peaks[i] });

  const sizes = sides.map(({ corpus }) => Number(corpus));
  const largest = sizes.indexOf(Math.max(...sizes));
  if (largest < 0) return;
  const [{ corpus }, node] = [sides[largest], nodes[largest]];
  await attempt('crowd', () => benchCrowd(run, corpus, node, queries.all.slice(QUIET_QUERIES)));
  const unasked = [...queries.any.slice(QUIET_QUERIES), ...queries.warmUp.slice(WARM_UP_QUERIES)];
  await attempt('costly queries', () => benchCostlyQueries(run, corpus, node, unasked));
}
