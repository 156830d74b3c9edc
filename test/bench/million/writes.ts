import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { RunningDaemon } from '../../support/cli.js';
import { median, quantile } from '../figures.js';
import { daemon, measure, search, waitUntil } from '../processes.js';
import { linesOf } from '../web.js';
import { corpusFiles } from './corpus-files.js';
import { imported, importLines } from './import.js';
import { readQueries } from './queries.js';
import { type Run, withCopy } from './run.js';
import { QUIET_QUERIES, warmUp } from './searches.js';

const SINGLE_PAGES = 10;
/** No further single page is imported after this long. */
const SINGLE_PAGES_MS = 20_000;
const PAGES_A_SECOND = 20;

/** What one more page costs, and what steady writes cost a search. */
export async function benchWrites(run: Run, corpus: string): Promise<void> {
  const files = await corpusFiles(corpus);
  const [unwritten, queries] = [linesOf(files.extra!), readQueries(files.queries)];
  const nextLine = () => Readable.from(`${unwritten.pop()!}\n`);
  await withCopy(await imported(run, corpus), async (copy) => {
    const node = await daemon([], copy);
    try {
      await waitUntil(node, 'settled');
      const oneMore = async () => {
        await importLines(node, nextLine());
        await waitUntil(node, 'searchable');
      };
      // The first page also starts the worker threads.
      const first = await measure([node], oneMore);
      let pages = 0;
      const later = await measure([node], async () => {
        for (const end = Date.now() + SINGLE_PAGES_MS; pages < SINGLE_PAGES && Date.now() < end; pages++)
          await oneMore();
      });
      run.record(corpus, {
        'one more page, CPU ms of the first': 1000 * first.cpuSeconds,
        'one more page, CPU ms': (1000 * later.cpuSeconds) / pages,
        'one more page, peak MB': Math.max(first.peakMb, later.peakMb),
      });

      await warmUp(node, queries);
      const [times, over] = [[] as number[], new AbortController()];
      const searching = async () => {
        for (const q of queries.any.slice(0, QUIET_QUERIES)) times.push((await search(node, { q, match: 'any' })).ms);
      };
      await Promise.all([writeSteadily(node, nextLine, over.signal), searching().finally(() => over.abort())]);
      run.record(corpus, {
        'search while importing, any, p50 ms': median(times),
        'search while importing, any, p99 ms': quantile(times, 0.99),
      });
    } finally {
      await node.stop('SIGKILL');
    }
  });
}

/** Each page is an import of its own, since one import would gather them into batches. */
async function writeSteadily(node: RunningDaemon, nextLine: () => Readable, over: AbortSignal): Promise<void> {
  const writer = async (turn: number) => {
    await delay((1000 * turn) / PAGES_A_SECOND);
    while (!over.aborted) await Promise.all([importLines(node, nextLine()), delay(1000)]);
  };
  await Promise.all(Array.from({ length: PAGES_A_SECOND }, (_, turn) => writer(turn)));
}
