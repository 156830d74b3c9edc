import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Level } from 'level';
import { onTestFinished } from 'vitest';
import { createFetcher } from '../../crawl/mod.js';
import { type Node, startNode } from '../../node/node.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../../node/settings.js';
import { inlineWork } from '../../node/work/work.js';
import type { Store, World } from '../../node/world.js';
import { createSigner, createTransport, generateKey, systemClock } from '../../protocol/mod.js';
import { failingLog } from './log.js';

export interface TestNodeOptions extends Partial<NodeSettings> {
  /** Loopback is allowed unless this says otherwise. */
  fetcher?: Partial<Parameters<typeof createFetcher>[0]>;
  /** Changes the world before the node starts. */
  world?: (world: World) => World;
}

export interface TestNode extends Node {
  address: string;
  /** Stops the node if it runs, and starts it again on the same folder, key and port. */
  restart(options?: TestNodeOptions): Promise<TestNode>;
}

/** A node on real libp2p and LevelDB. It is stopped and deleted when the test ends. */
export async function startTestNode(options: TestNodeOptions = {}): Promise<TestNode> {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  const key = await generateKey();
  const { log, errors } = failingLog();
  let listen = '/ip4/127.0.0.1/tcp/0';
  let stop = async () => {};
  onTestFinished(async () => {
    await stop();
    await rm(folder, { recursive: true });
    if (errors.length > 0) throw errors[0];
  });

  async function start({ fetcher: fetching, world: change, ...settings }: TestNodeOptions): Promise<TestNode> {
    const level = new Level<Buffer, Buffer>(folder, { keyEncoding: 'buffer', valueEncoding: 'buffer' });
    await level.open();
    const transport = await createTransport({ key, listen: [listen] });
    const [address] = transport.addresses();
    listen = address.replace(/\/p2p\/.*/, '');
    const fetcher = createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'], ...fetching });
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
    const close = async () => {
      await Promise.all([transport.close(), fetcher.close()]);
      await level.close();
    };
    stop = close;
    const node = await startNode(change?.(world) ?? world, { ...DEFAULT_SETTINGS, crawlDelayMs: 0, ...settings });
    let stopped: Promise<void> | undefined;
    stop = () => (stopped ??= node.stop().then(close));
    return {
      ...node,
      address,
      stop,
      restart: async (changes) => {
        await stop();
        return start({ ...options, ...changes });
      },
    };
  }
  return start(options);
}

/** Nodes joined through the first one's address, and settled. */
export async function startSwarm(size: number, options: TestNodeOptions = {}): Promise<TestNode[]> {
  const nodes = [await startTestNode(options)];
  while (nodes.length < size) nodes.push(await startTestNode({ ...options, bootstrap: [nodes[0].address] }));
  await settle(nodes[0]);
  return nodes;
}

export async function settle(node: Node): Promise<void> {
  const status = await node.observer.wait('settled', AbortSignal.timeout(100_000));
  if (!status.settled) throw new Error(`the swarm did not settle: ${JSON.stringify(status)}`);
}
