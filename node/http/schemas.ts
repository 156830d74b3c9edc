import { z } from 'zod';
import { PLAN_NAMES } from '../../index/mod.js';
import { type Explanation, type JobStatus, type Removal, SCOPES } from '../crawling/contract.js';
import type { ImportEvent } from '../import/importer.js';
import { MATCHES, MAX_LIMIT, MAX_RESULTS, type SearchAnswer } from '../search/answer.js';
import type { PeerStatus } from '../status.js';
import { oneOf, truth, wholeNumber } from './values.js';

const MAX_LIST = 10_000;
const count = z.int();
const texts = z.array(z.string());
const list = texts.max(MAX_LIST, `give at most ${MAX_LIST} at a time`);
const filledList = list.min(1, 'give at least one');

export const NOTHING = z.object({});

export const SEARCH_INPUT = z.object({
  q: z.string(),
  limit: wholeNumber(1, MAX_LIMIT).optional(),
  offset: wholeNumber(0, MAX_RESULTS).optional(),
  match: oneOf(MATCHES).optional(),
  plan: oneOf(PLAN_NAMES).optional(),
  explain: truth.optional(),
  local: truth.optional(),
});

export const CRAWL_INPUT = z.strictObject({
  seeds: filledList,
  scope: oneOf(SCOPES).optional(),
  depth: wholeNumber(0).optional(),
  maxPages: wholeNumber(1).optional(),
  private: z.boolean().optional(),
  include: list.optional(),
  exclude: list.optional(),
  keep: list.optional(),
  drop: list.optional(),
});

export const REMOVE_INPUT = z
  .strictObject({ urls: filledList.optional(), site: z.string().optional(), job: z.string().optional() })
  .refine((what) => Object.keys(what).length > 0, 'nothing is named to remove; give URLs, a site or a job');

export const HOSTS_INPUT = z.strictObject({ hosts: filledList });

const score = z.number();
const traffic = { rounds: count, peers: count, bytes: count };

export const SEARCH_ANSWER: z.ZodType<SearchAnswer> = z.object({
  query: z.string(),
  total: count,
  totalIsExact: z.boolean(),
  relaxed: z.boolean(),
  suggestion: z.string().optional(),
  results: z.array(
    z.object({
      url: z.string(),
      title: z.string(),
      snippet: z.string(),
      highlights: z.array(z.tuple([count, count])),
      score,
      date: z.string().optional(),
      private: z.literal(true).optional(),
      explain: z
        .object({
          words: z.array(
            z.object({ word: z.string(), score, fields: z.record(z.string(), z.object({ count: z.number(), score })) }),
          ),
          adjustments: z.array(z.object({ name: z.string(), score })),
        })
        .optional(),
    }),
  ),
  coverage: z.object({ answered: count, of: count }),
  cost: z.object({ plan: z.enum(PLAN_NAMES), ...traffic, ms: z.number() }),
  explain: z
    .object({ query: z.string(), steps: texts, phases: z.array(z.object({ name: z.string(), ...traffic })) })
    .optional(),
});

export const STATUS = z.object({
  peerId: z.string(),
  addresses: texts,
  layout: z.string(),
  replicas: count,
  routing: z.boolean(),
  members: count,
  settled: z.boolean(),
  pending: texts,
  unreachable: texts,
  pages: z.object({ local: count, swarm: count, private: count.optional() }),
  partitions: z.object({ held: count, copying: count, lacking: count, lost: count, of: count }),
  crawler: z
    .object({
      hosts: z.array(z.object({ host: z.string(), fetched: count })),
      hostCount: count,
      queued: count,
      waiting: z.string().optional(),
    })
    .optional(),
});

export const PEER: z.ZodType<PeerStatus> = z.object({
  peerId: z.string(),
  self: z.boolean(),
  addresses: texts,
  state: z.enum(['up', 'unreachable', 'leaving', 'gone']),
  hosts: count.optional(),
  partitions: count,
  pages: count.optional(),
});

export const JOB: z.ZodType<JobStatus> = z.object({
  id: z.string(),
  owner: z.string(),
  seeds: z.array(
    z.object({ url: z.string(), state: z.enum(['pending', 'fetched', 'failed']), reason: z.string().optional() }),
  ),
  covers: texts,
  sharing: z.enum(['shared', 'private', 'mixed']),
  state: z.enum(['running', 'paused', 'cancelled', 'finished']),
  fetched: count,
  pages: count,
  queued: count,
  skipped: count,
  failed: count,
  waiting: z.string().optional(),
});

export const EXPLANATION: z.ZodType<Explanation> = z.object({
  url: z.string(),
  indexed: z.boolean(),
  reason: z.string(),
  by: z.string().optional(),
  at: z.string().optional(),
  aliasOf: z.string().optional(),
  private: z.boolean().optional(),
});

export const REMOVAL: z.ZodType<Removal> = z.object({ deleted: count, hidden: count, message: z.string() });

const counts = { shared: count, private: count, queued: count, refused: count };

export const IMPORT_EVENT: z.ZodType<ImportEvent> = z.discriminatedUnion('event', [
  z.object({ event: z.literal('progress'), ...counts }),
  z.object({ event: z.literal('refused'), line: count, reason: z.string() }),
  z.object({ event: z.literal('done'), ...counts, stopped: z.string().optional() }),
]);
