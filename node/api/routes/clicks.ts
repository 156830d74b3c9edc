import { z } from 'zod';
import { MAX_RESULTS } from '../../search/coordinator/answer.js';
import { route } from '../route.js';
import { count, trueOrFalse, wholeNumber } from '../values.js';

const CLICK = z.object({ query: z.string(), url: z.string(), position: count, at: z.string() });

export const NEW_CLICK = { query: z.string(), url: z.string(), position: wholeNumber(1, MAX_RESULTS).optional() };
export const CLICK_SELECTION = { query: z.string().optional(), url: z.string().optional() };

export const CLICK_ROUTES = {
  'GET /clicks': route({
    summary: 'Says whether the node learns from clicks, and lists those that it has, the newest first',
    output: z.object({ learning: z.boolean(), clicks: z.array(CLICK) }),
    handle: (_, { node: { clicks } }) => ({ learning: clicks.history.learning, clicks: clicks.history.all() }),
  }),
  'POST /clicks': route({
    summary: 'Records that the operator chose a result of a query',
    input: z.strictObject(NEW_CLICK),
    output: z.object({ position: count }),
    handle: async (click, { node }) => ({ position: await node.clicks.record(click) }),
  }),
  'POST /clicks/learning': route({
    summary: 'Turns learning from clicks on or off',
    input: z.strictObject({ learning: trueOrFalse }),
    output: z.object({ learning: z.boolean() }),
    async handle({ learning }, { node }) {
      await node.clicks.history.setLearning(learning);
      return { learning };
    },
  }),
  'POST /clicks/erase': route({
    summary: 'Erases the clicks of a query or a URL, or all of them',
    input: z.strictObject(CLICK_SELECTION),
    output: z.object({ erased: count }),
    handle: async (selection, { node }) => ({ erased: await node.clicks.history.erase(selection) }),
  }),
};
