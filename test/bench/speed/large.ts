import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { rookeryJson, type RunningDaemon } from '../../support/cli.js';
import { median, quantile } from '../figures.js';
import { daemon, measure, memory, runPeer, scratchFolder } from '../processes.js';
import { derivedFile, linesOf, speedQueries } from '../web.js';
import { measureIndex } from './first-stage.js';
import { warmLatencies } from './latency.js';
import { mention, repeat, report } from './report.js';

/** Long enough for the index to be flushed, threads to end and the heap to shrink. */
const REST_MS = 45_000;
const CROWD = 200;
const CROWD_WAVES = 25;

interface Lucene {
  docs: number;
  indexCpuSeconds: number;
  indexBytes: number;
  and: { p50Ms: number; p99Ms: number };
  or: { p50Ms: number; p99Ms: number };
}

async function importInto(file: string) {
  const node = await daemon();
  let pages = 0;
  const cost = await measure([node], async () => {
    pages = (await rookeryJson<{ imported: number }>(['import', '--data', node.data, file])).imported;
  });
  return { node, ...cost, rate: pages / cost.cpuSeconds };
}

async function startMs(data: string): Promise<number> {
  const times = await repeat(5, async () => {
    const started = performance.now();
    const node = await daemon([], data);
    const ms = performance.now() - started;
    await node.stop();
    return ms;
  });
  return median(times);
}

function tenthOf(file: string): string {
  const tenth = join(scratchFolder(), 'tenth.jsonl');
  writeFileSync(
    tenth,
    linesOf(file)
      .filter((_, i) => i % 10 === 0)
      .join('\n'),
  );
  return tenth;
}

/** Its pages are longer than those of `large`, so what the index keeps for each page weighs less. */
async function benchSmallIndex(): Promise<void> {
  const text = derivedFile('text', 'small');
  const lucene = await runPeer<Lucene>('lucene', [text, derivedFile('queries', 'small'), '--passes', '1']);
  const { node } = await importInto(text);
  await node.stop();
  const { bytes } = await measureIndex(node.data, []);
  report('index of `small`: MB, against Lucene', [{ ours: bytes / 1e6, other: lucene.indexBytes / 1e6 }], {
    most: 1.5,
  });
}

export async function benchLarge(runs: number): Promise<void> {
  const [text, queries] = [derivedFile('text', 'large'), speedQueries('large')];
  const tenthText = tenthOf(text);
  await benchSmallIndex();
  let kept: string | undefined;
  const results = await repeat(runs, async () => {
    if (kept !== undefined) rmSync(kept, { recursive: true });
    const lucene = await runPeer<Lucene>('lucene', [text, derivedFile('queries', 'large')]);
    const tenth = await importInto(tenthText);
    await tenth.node.stop();
    const whole = await importInto(text);
    await delay(REST_MS);
    const restedMb = memory(whole.node);
    await whole.node.stop();
    kept = whole.node.data;
    const index = await measureIndex(kept, queries);
    return {
      lucene,
      tenth,
      whole,
      restedMb,
      index,
      starts: { ours: await startMs(kept), other: await startMs(tenth.node.data) },
    };
  });
  const each = (ours: (run: (typeof results)[0]) => number, other?: typeof ours) =>
    results.map((run) => ({ ours: ours(run), other: other?.(run) }));

  report(
    'import: pages a CPU-second, against Lucene',
    each(
      (run) => run.whole.rate,
      ({ lucene }) => lucene.docs / lucene.indexCpuSeconds,
    ),
    { least: 0.4 },
  );
  report(
    'index of `large`: MB, against Lucene',
    each(
      (run) => run.index.bytes / 1e6,
      (run) => run.lucene.indexBytes / 1e6,
    ),
    { most: 1.5 },
  );
  for (const [match, operator] of [
    ['all', 'and'],
    ['any', 'or'],
  ] as const) {
    for (const [name, share, figure] of [
      ['median', 0.5, 'p50Ms'],
      ['p99', 0.99, 'p99Ms'],
    ] as const) {
      const pairs = each(
        (run) => quantile(run.index.last[match], share),
        (run) => run.lucene[operator][figure],
      );
      report(`first stage, ${match}: ${name} ms, against Lucene`, pairs, { most: 3 });
    }
  }
  mention(
    'first stage, any: median ms with cold code and caches',
    median(results.map(({ index }) => median(index.first.any))),
  );
  report(
    'import: peak MB',
    each((run) => run.whole.peakMb),
    { most: 400 },
  );
  report(
    'idle after the import: MB',
    each((run) => run.restedMb),
    { most: 150 },
  );
  report(
    'import: CPU ms a page, against a tenth',
    each(
      (run) => 1000 / run.whole.rate,
      (run) => 1000 / run.tenth.rate,
    ),
    { most: 1.3 },
  );
  report(
    'import: peak MB, against a tenth',
    each(
      (run) => run.whole.peakMb,
      (run) => run.tenth.peakMb,
    ),
    { most: 1.5 },
  );
  report(
    'start: ms, against a tenth',
    results.map(({ starts }) => starts),
    { most: 1.5 },
  );

  const node = await daemon([], kept);
  report('idle after a start: MB', [{ ours: memory(node) }], { most: 150 });
  const passes = await warmLatencies(node, queries, 3);
  report(
    'search `large`: median ms',
    passes.map((times) => ({ ours: median(times) })),
    { most: 15 },
  );
  report(
    'search `large`: p99 ms',
    passes.map((times) => ({ ours: quantile(times, 0.99) })),
    { most: 60 },
  );
  await benchCrowd(node, queries);
  await delay(REST_MS);
  report('idle after the searches: MB', [{ ours: memory(node) }], { most: 150 });
  await node.stop();
}

/** Waves of searches that all come at once. */
async function benchCrowd(node: RunningDaemon, queries: string[]): Promise<void> {
  const statuses: number[] = [];
  const ask = async (_: unknown, i: number) => {
    const q = queries[(statuses.length + i) % queries.length];
    const response = await fetch(`${node.http}/api/v1/search?${new URLSearchParams({ q }).toString()}`);
    await response.arrayBuffer();
    return response.status;
  };
  const waves = () =>
    measure([node], () =>
      repeat(CROWD_WAVES, async () => statuses.push(...(await Promise.all(Array.from({ length: CROWD }, ask))))),
    );
  const [early, late] = [await waves(), await waves()];
  const odd = statuses.find((status) => status !== 200 && status !== 503);
  if (odd !== undefined) throw new Error(`a search in a crowd got status ${odd}`);
  report(
    `${CROWD} searches at once: % refused with 503`,
    [{ ours: (100 * statuses.filter((status) => status === 503).length) / statuses.length }],
    { most: 0 },
  );
  report(`${CROWD} searches at once: peak MB, against the first half`, [{ ours: late.peakMb, other: early.peakMb }], {
    most: 1.1,
  });
}
