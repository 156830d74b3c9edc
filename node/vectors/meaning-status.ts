import { PARTITIONS } from '../../index/mod.js';
import type { ModelState } from '../inference/model-files.js';
import { DEFAULT_PINS, type ModelRole } from '../inference/pins.js';
import type { Poll } from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import type { World } from '../runtime/world.js';
import type { Embedding } from './embedding.js';

export interface ModelStatus {
  name: string;
  state: ModelState;
}

export interface MeaningStatus {
  /** These are this node's own models. */
  model: ModelStatus;
  crossEncoder: ModelStatus;
  /** This counts the members that embed pages with the model that this node pins. */
  members: number;
  /** These count the pages that have been embedded, in the swarm and among this node's private ones. */
  shared: { done: number; total: number };
  private: { done: number; total: number };
}

export function modelStatus({ models }: Pick<World, 'models'>, role: ModelRole): ModelStatus {
  return { name: (models?.pins ?? DEFAULT_PINS)[role].name, state: models?.states[role] ?? 'missing' };
}

export function meaningStatus(
  { world, swarm, embedding }: { world: Pick<World, 'models'>; swarm: Swarm; embedding: Embedding },
  { activities, partitions }: Poll,
): MeaningStatus {
  const { shared, own } = embedding.stores;
  const embedded = new Uint32Array(PARTITIONS);
  for (const state of [...activities.values()].flatMap(({ held }) => held)) {
    embedded[state.partition] = Math.max(embedded[state.partition], state.embedded);
  }
  const total = partitions.reduce((sum, state) => sum + (state?.pages ?? 0), 0);
  const done = embedded.reduce((sum, pages) => sum + pages, 0);
  return {
    model: modelStatus(world, 'embedder'),
    crossEncoder: modelStatus(world, 'cross-encoder'),
    members: swarm.roster.active().filter(({ model }) => model === shared.model.id).length,
    shared: { done: Math.min(done, total), total },
    private: { done: Math.min(own.embedded, own.pages.pages), total: own.pages.pages },
  };
}
