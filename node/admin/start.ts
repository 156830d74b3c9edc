import { type Node, startNode } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { blameIndex, rebuildIfAsked } from './doctor/rebuild.js';

/** Starts a node after doing what `doctor --rebuild` has asked for. If an index does not open, the error says so. */
export async function prepareAndStart(world: World, settings: NodeSettings): Promise<Node> {
  await rebuildIfAsked(world);
  return startNode(world, settings).catch(async (error: unknown) => {
    throw error instanceof NodeError ? error : ((await blameIndex(world.store)) ?? error);
  });
}
