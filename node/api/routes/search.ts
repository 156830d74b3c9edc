import { z } from 'zod';
import { PLAN_NAMES, SYNONYM_ORIGINS } from '../../../index/mod.js';
import { BLOCK_KINDS } from '../../../protocol/mod.js';
import { FAULTS, MATCHES, MAX_LIMIT, MAX_RESULTS, type SearchAnswer, VIEWS } from '../../search/coordinator/answer.js';
import { SOURCE_TIMEOUT_MS } from '../../sources/source-client.js';
import { route } from '../route.js';
import { count, oneOf, progress, strings, trueOrFalse, wholeNumber } from '../values.js';
import { SOURCE_REPORT } from './sources.js';

const SEARCH_INPUT = z.object({
  q: z.string(),
  limit: wholeNumber(1, MAX_LIMIT).optional(),
  offset: wholeNumber(0, MAX_RESULTS).optional(),
  match: oneOf(MATCHES).optional(),
  view: oneOf(VIEWS).optional(),
  topic: wholeNumber(1).optional(),
  plan: oneOf(PLAN_NAMES).optional(),
  explain: trueOrFalse.optional(),
  verify: trueOrFalse.optional(),
  local: trueOrFalse.optional(),
  meaning: trueOrFalse.optional(),
  rerank: trueOrFalse.optional(),
  sources: trueOrFalse.optional(),
  wait: wholeNumber(0, SOURCE_TIMEOUT_MS).optional(),
});

const score = z.number();
const traffic = { rounds: count, peers: count, bytes: count };

const alternatives = z.array(z.object({ text: z.string(), instead: z.string() })).optional();
const ranges = z.array(z.tuple([count, count]).meta({ minItems: 2, maxItems: 2 }));

const SEARCH_ANSWER: z.ZodType<SearchAnswer> = z.object({
  query: z.string(),
  total: count,
  totalIsExact: z.boolean(),
  relaxed: z.boolean(),
  suggestion: z.string().optional(),
  excluded: alternatives,
  flags: alternatives,
  unquoted: z.literal(true).optional(),
  results: z.array(
    z.object({
      url: z.string(),
      title: z.string(),
      snippet: z.string(),
      highlights: ranges,
      code: ranges.optional(),
      section: z.object({ id: z.string(), title: z.string(), url: z.string(), page: count.optional() }).optional(),
      forms: z.array(z.string()).optional(),
      score,
      image: z.string().optional(),
      date: z.string().optional(),
      private: z.literal(true).optional(),
      lacks: strings.optional(),
      from: z.array(z.object({ source: z.string(), rank: count })).optional(),
      topic: count.optional(),
      chosen: z.literal(true).optional(),
      explain: z
        .object({
          words: z.array(
            z.object({ word: z.string(), score, fields: z.record(z.string(), z.object({ count: z.number(), score })) }),
          ),
          adjustments: z.array(z.object({ name: z.string(), score, reason: z.string().optional() })),
        })
        .optional(),
    }),
  ),
  coverage: z.object({ answered: count, of: count }),
  stale: z.object({ since: z.string() }).optional(),
  reindexing: progress.optional(),
  meaning: z.object({ used: z.boolean(), embedded: progress.optional(), notice: z.string().optional() }).optional(),
  rerankedBy: z.string().optional(),
  cost: z.object({ plan: z.enum(PLAN_NAMES), ...traffic, ms: z.number() }),
  synonyms: z.array(z.object({ word: z.string(), from: z.enum(SYNONYM_ORIGINS), added: strings })).optional(),
  sources: z.array(SOURCE_REPORT).optional(),
  topics: z.array(z.object({ id: count, name: z.string(), urls: strings, titles: strings })).optional(),
  verification: z
    .object({
      records: count,
      answers: count,
      compared: count,
      caught: z.array(z.object({ peer: z.string(), fault: z.enum(FAULTS), url: z.string().optional() })),
      disputed: z.array(z.object({ peers: strings, url: z.string().optional() })),
    })
    .optional(),
  explain: z
    .object({
      query: z.string(),
      peersAnswered: count,
      matches: count,
      steps: strings,
      phases: z.array(z.object({ name: z.string(), ...traffic })),
    })
    .optional(),
});

const span = { level: count.optional(), start: count, end: count };
const BLOCK = z.object({
  kind: z.enum(BLOCK_KINDS),
  ...span,
  anchor: z.string().optional(),
  ordered: z.boolean().optional(),
  header: z.boolean().optional(),
});
const SECTION = z.object({ id: z.string(), kind: z.enum(['heading', 'term', 'page']), title: z.string(), ...span });

const WEIGHTS = z.object({ weights: z.array(z.object({ host: z.string(), weight: z.number() })) });

export const SEARCH_ROUTES = {
  'GET /search': route({
    summary: 'Searches the swarm, and with the token also the private pages',
    access: 'anyone',
    input: SEARCH_INPUT,
    output: SEARCH_ANSWER,
    handle: ({ q, ...options }, { node, operator, signal }) =>
      node.metasearch.search({ query: q, ...options, private: operator, signal }),
  }),
  'GET /suggest': route({
    summary: "Completes a query's last word from the pages on this node",
    access: 'anyone',
    input: z.object({ q: z.string() }),
    output: z.object({ suggestions: strings }),
    handle: async ({ q }, { node, operator, signal }) => ({
      suggestions: await node.searcher.complete(q, { private: operator, signal }),
    }),
  }),
  'GET /page': route({
    summary: 'Gives the stored copy of a page as text with its structure, and with the token also of a private one',
    access: 'anyone',
    input: z.object({ url: z.string() }),
    output: z.object({
      url: z.string(),
      title: z.string(),
      text: z.string(),
      blocks: z.array(BLOCK).optional(),
      sections: z.array(SECTION).optional(),
      date: z.string().optional(),
      published: z.string().optional(),
      modified: z.string().optional(),
      language: z.string().optional(),
      private: z.literal(true).optional(),
    }),
    handle: ({ url }, { node, operator, signal }) => node.searcher.page(url, { private: operator, signal }),
  }),
  'GET /weights': route({
    summary: 'Lists the hosts that are raised or lowered on this node',
    output: WEIGHTS,
    handle: (_, { node }) => ({ weights: node.searcher.weights.all() }),
  }),
  'POST /weights': route({
    summary: "Multiplies a host's scores on this node; 1 forgets the host",
    input: z.strictObject({ host: z.string(), weight: z.number() }),
    output: WEIGHTS,
    async handle({ host, weight }, { node }) {
      await node.searcher.weights.set(host, weight);
      return { weights: node.searcher.weights.all() };
    },
  }),
};
