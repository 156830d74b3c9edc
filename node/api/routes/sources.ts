import { z } from 'zod';
import { SOURCE_STATES } from '../../search/coordinator/answer.js';
import { ENGINE_KINDS } from '../../sources/engines/engine.js';
import { route } from '../route.js';
import { count, strings, trueOrFalse } from '../values.js';

const SOURCE = z.object({
  name: z.string(),
  kind: z.enum(ENGINE_KINDS),
  url: z.string(),
  host: z.string(),
  public: z.boolean(),
});
const SOURCES = z.object({ sources: z.array(SOURCE) });

export const NEW_SOURCE = { url: z.string(), name: z.string().optional(), public: trueOrFalse.optional() };

export const SOURCE_REPORT = z.object({
  name: z.string(),
  state: z.enum(SOURCE_STATES),
  results: count,
  ms: count.optional(),
  reason: z.string().optional(),
  ignored: strings.optional(),
});

export const SOURCE_ROUTES = {
  'GET /sources': route({
    summary: 'Lists the other engines that a search can ask',
    output: SOURCES,
    handle: (_, { node }) => ({ sources: node.metasearch.sources.all() }),
  }),
  'POST /sources': route({
    summary: 'Finds out which engine runs at a URL, tries a search, and adds it as a source',
    input: z.strictObject(NEW_SOURCE),
    output: SOURCE,
    handle: (request, { node }) => node.metasearch.sources.add(request),
  }),
  'POST /sources/remove': route({
    summary: 'Removes a source',
    input: z.strictObject({ name: z.string() }),
    output: SOURCES,
    async handle({ name }, { node }) {
      await node.metasearch.sources.remove(name);
      return { sources: node.metasearch.sources.all() };
    },
  }),
};
