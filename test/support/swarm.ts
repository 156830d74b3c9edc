import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { prepareAndStart } from '../../node/admin/start.js';
import type { Node } from '../../node/assembly/node.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../../node/runtime/settings.js';
import type { World } from '../../node/runtime/world.js';
import { generateKey } from '../../protocol/mod.js';
import { failingLog } from './log.js';
import { openWorld, type WorldOptions } from './world.js';

export interface TestNodeOptions extends Partial<NodeSettings>, Pick<WorldOptions, 'fetcher'> {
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
  let listen: string | undefined;
  let stop = async () => {};
  onTestFinished(async () => {
    await stop();
    await rm(folder, { recursive: true });
    if (errors.length > 0) throw errors[0];
  });

  async function start({ fetcher, world: change, ...settings }: TestNodeOptions): Promise<TestNode> {
    const { world, close } = await openWorld({ folder, key, log, listen, fetcher });
    const [address] = world.transport.addresses();
    listen = address.replace(/\/p2p\/.*/, '');
    stop = close;
    const node = await prepareAndStart(change?.(world) ?? world, { ...DEFAULT_SETTINGS, crawlDelayMs: 0, ...settings });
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
