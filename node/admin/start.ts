import { type Node, startNode } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { findDamagedIndex, rebuildIfRequested } from './doctor/rebuild.js';
import { eraseStaleData } from './upgrade/derived-data.js';

/** Starts a node after erasing the derived data that it must make again. If an index does not open, the error says so. */
export async function prepareAndStart(world: World, settings: NodeSettings): Promise<Node> {
  await eraseStaleData(world, settings.versions);
  await rebuildIfRequested(world);
  return startNode(world, settings).catch(async (error: unknown) => {
    throw error instanceof NodeError ? error : ((await findDamagedIndex(world.store)) ?? error);
  });
}
