import { z } from 'zod';
import { MODEL_STATES } from '../../inference/model-files.js';
import { DEFAULT_PINS, MODEL_FILES, MODEL_ROLES } from '../../inference/pins.js';
import { modelStatus } from '../../vectors/meaning-status.js';
import { fetchFromMembers } from '../../vectors/model-sharing.js';
import { route } from '../route.js';
import { oneOf } from '../values.js';

export const MODEL_STATUS = z.object({ name: z.string(), state: z.enum(MODEL_STATES) });

export const MODEL_ROUTES = {
  'POST /model/reload': route({
    summary: "Checks the models' files again, and starts or stops using them",
    output: z.object({ model: MODEL_STATUS, crossEncoder: MODEL_STATUS }),
    async handle(_, { node: { world } }) {
      await world.models?.reload();
      return { model: modelStatus(world, 'embedder'), crossEncoder: modelStatus(world, 'cross-encoder') };
    },
  }),
  'POST /model/embed': route({
    summary: 'Has a node that runs for one command embed pages, as a daemon does by itself',
    output: z.object({ embedding: z.boolean() }),
    handle(_, { node: { embedding } }) {
      embedding.enable();
      return { embedding: embedding.hasEmbedder };
    },
  }),
  'GET /model/file': route({
    summary: 'Fetches a file of a pinned model from other members, without checking or installing it',
    input: z.strictObject({ role: oneOf(MODEL_ROLES), file: oneOf(MODEL_FILES) }),
    mediaType: 'application/octet-stream',
    download: ({ role, file }, { node }) =>
      fetchFromMembers(node.swarm, (node.world.models?.pins ?? DEFAULT_PINS)[role].files[file]),
  }),
};
