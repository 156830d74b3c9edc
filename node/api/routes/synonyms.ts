import { z } from 'zod';
import { decodeBody } from '../../../crawl/mod.js';
import { requireListSize } from '../../search/coordinator/own-synonyms.js';
import { route } from '../route.js';
import { count } from '../values.js';

export const SYNONYM_ROUTES = {
  'GET /synonyms': route({
    summary: "Gives this node's list of synonyms, as it was written",
    output: z.object({ text: z.string(), rules: count }),
    handle: (_, { node: { searcher } }) => ({
      text: searcher.synonyms.text,
      rules: searcher.synonyms.list?.rules ?? 0,
    }),
  }),
  'POST /synonyms': route({
    summary: "Replaces this node's list of synonyms with a file in Solr's format",
    output: z.object({ event: z.literal('done'), rules: count }),
    async upload(_, { node, body }, emit) {
      const chunks: Buffer[] = [];
      let bytes = 0;
      for await (const chunk of body) {
        requireListSize((bytes += chunk.length));
        chunks.push(chunk);
      }
      emit({ event: 'done', rules: await node.searcher.synonyms.set(decodeBody(Buffer.concat(chunks), 'text')) });
    },
  }),
};
