import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Node, startNode } from '../../../node/assembly/node.js';
import type { Models } from '../../../node/inference/model-runner.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../../../node/runtime/settings.js';
import { generateKey } from '../../../protocol/mod.js';
import { failingLog } from '../../support/log.js';
import { openWorld } from '../../support/world.js';
import type { Evaluation } from './runs.js';

const SETTLE_LIMIT_MS = 6 * 3_600_000;

/** Runs `task` on a real node with default settings, but for the crawl delay. The folder may have been used before. */
export async function withNode<Result>(
  folder: string,
  task: (node: Node) => Promise<Result>,
  settings: Partial<NodeSettings> = {},
  models?: Models,
): Promise<Result> {
  await mkdir(folder, { recursive: true });
  const keyFile = join(folder, 'key');
  if (!existsSync(keyFile)) await writeFile(keyFile, await generateKey());
  const key = await readFile(keyFile);
  const { log, errors } = failingLog();
  const { world, close } = await openWorld({ folder: join(folder, 'store'), key, log });
  const node = await startNode({ ...world, models }, { ...DEFAULT_SETTINGS, crawlDelayMs: 0, ...settings });
  try {
    await settled(node);
    const result = await task(node);
    if (errors.length > 0) throw errors[0];
    return result;
  } finally {
    await node.stop();
    await close();
  }
}

/** Runs `task` on the kept node of this name. `fill` gives it its pages, unless an earlier run has. */
export async function withKeptNode<Result>(
  name: string,
  { kept, reindexed, models }: Evaluation,
  fill: (node: Node) => Promise<void>,
  task: (node: Node) => Promise<Result>,
): Promise<Result> {
  const folder = join(kept, name);
  const mark = join(folder, 'filled');
  if (!existsSync(mark) || reindexed?.has(name) === false) await rm(folder, { recursive: true, force: true });
  reindexed?.add(name);
  return withNode(
    folder,
    async (node) => {
      if (!existsSync(mark)) {
        await fill(node);
        await settled(node);
        await writeFile(mark, '');
      }
      return task(node);
    },
    {},
    models,
  );
}

export async function settled(node: Node): Promise<void> {
  const status = await node.observer.wait('settled', AbortSignal.timeout(SETTLE_LIMIT_MS));
  if (!status.settled) throw new Error(`the node did not settle: ${JSON.stringify(status)}`);
}
