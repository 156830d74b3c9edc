import { setTimeout as delay } from 'node:timers/promises';
import { rookeryJson } from '../../support/cli.js';
import { daemon, memory } from '../processes.js';
import { derivedFile, speedQueries } from '../web.js';
import { warmLatencies } from './latency.js';
import { report } from './report.js';

/** Long enough for the index to be flushed, threads to end and the heap to shrink. */
const REST_MS = 45_000;
const BOUND = { most: 150 };

/** The memory that a node with `large` keeps when it has nothing to do. */
export async function benchRest(): Promise<void> {
  const importer = await daemon();
  await rookeryJson(['import', '--data', importer.data, derivedFile('text', 'large')]);
  await delay(REST_MS);
  report('idle after the import: MB', [{ ours: memory(importer) }], BOUND);
  await importer.stop();

  const node = await daemon([], importer.data);
  report('idle after a start: MB', [{ ours: memory(node) }], BOUND);
  await warmLatencies(node, speedQueries('large'), 3);
  await delay(REST_MS);
  report('idle after the searches: MB', [{ ours: memory(node) }], BOUND);
  await node.stop();
}
