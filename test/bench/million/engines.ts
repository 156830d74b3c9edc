import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runPeer, scratchFolder } from '../processes.js';
import { corpusFiles } from './corpus-files.js';
import { MATCHES, readQueries, warmUpPasses } from './queries.js';
import { attempt, type Run } from './run.js';

const ENGINES = { Lucene: 'lucene', tantivy: 'tantivy' } as const;

type Engine = keyof typeof ENGINES;
type EngineFigures = { docs: number; indexCpuSeconds: number; indexBytes: number } & Record<
  'all' | 'any',
  { p50Ms: number; p99Ms: number; p50MsWithoutIds: number }
>;

export async function indexWithPeers(run: Run, corpus: string): Promise<void> {
  await forEachEngine((engine) => runEngine(run, corpus, engine, []));
}

export async function searchWithPeers(run: Run, corpus: string): Promise<void> {
  const queries = readQueries((await corpusFiles(corpus)).queries);
  const [any, all, warmUp] = [queries.any, queries.all, warmUpPasses(queries)].map((lines) => {
    const file = join(scratchFolder(), 'queries');
    writeFileSync(file, lines.join('\n'));
    return file;
  });
  await forEachEngine(async (engine) => {
    const figures = await runEngine(run, corpus, engine, [any, '--all', all, '--warm-up', warmUp]);
    for (const match of MATCHES) {
      run.record(corpus, {
        [`${engine}, ${match}, p50 ms`]: figures[match].p50Ms,
        [`${engine}, ${match}, p99 ms`]: figures[match].p99Ms,
        [`${engine}, ${match}, p50 ms without reading ids`]: figures[match].p50MsWithoutIds,
      });
    }
  });
}

async function forEachEngine(step: (engine: Engine) => Promise<unknown>): Promise<void> {
  for (const engine of Object.keys(ENGINES) as Engine[]) await attempt(engine, () => step(engine));
}

/** The engine indexes the corpus unless the run's folder has its index. */
async function runEngine(run: Run, corpus: string, engine: Engine, args: string[]): Promise<EngineFigures> {
  const { pages } = await corpusFiles(corpus);
  const index = join(run.folder, corpus, ENGINES[engine]);
  const figures = await runPeer<EngineFigures>(ENGINES[engine], [pages, '--index', index, ...args]);
  run.record(corpus, {
    [`${engine}, pages a CPU-second`]: figures.docs / figures.indexCpuSeconds,
    [`${engine}, index MB`]: figures.indexBytes / 1e6,
  });
  return figures;
}
