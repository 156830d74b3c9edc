import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { createFetcher } from '../../../crawl/mod.js';
import { type Node, startNode } from '../../../node/node.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../../../node/settings.js';
import { inlineWork } from '../../../node/work/work.js';
import type { Store, World } from '../../../node/world.js';
import { createSigner, createTransport, generateKey, systemClock } from '../../../protocol/mod.js';
import { failingLog } from '../../support/log.js';

const SETTLE_LIMIT_MS = 3_600_000;

/** Runs `task` on a real node with default settings, but for the crawl delay. The folder may have been used before. */
export async function withNode<Result>(
  folder: string,
  task: (node: Node) => Promise<Result>,
  settings: Partial<NodeSettings> = {},
): Promise<Result> {
  await mkdir(folder, { recursive: true });
  const keyFile = join(folder, 'key');
  if (!existsSync(keyFile)) await writeFile(keyFile, await generateKey());
  const key = await readFile(keyFile);
  const level = new Level<Buffer, Buffer>(join(folder, 'store'), { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  await level.open();
  const { log, errors } = failingLog();
  const transport = await createTransport({ key, listen: ['/ip4/127.0.0.1/tcp/0'] });
  const fetcher = createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'] });
  const world: World = {
    clock: systemClock,
    random: Math.random,
    store: level as unknown as Store,
    signer: createSigner(key),
    transport,
    fetcher,
    work: inlineWork,
    log,
    disk: async () => ({ used: 0, free: Infinity }),
  };
  const node = await startNode(world, { ...DEFAULT_SETTINGS, crawlDelayMs: 0, ...settings });
  try {
    await settled(node);
    const result = await task(node);
    if (errors.length > 0) throw errors[0];
    return result;
  } finally {
    await node.stop();
    await Promise.all([transport.close(), fetcher.close()]);
    await level.close();
  }
}

export async function settled(node: Node): Promise<void> {
  const status = await node.observer.wait('settled', AbortSignal.timeout(SETTLE_LIMIT_MS));
  if (!status.settled) throw new Error(`the node did not settle: ${JSON.stringify(status)}`);
}
