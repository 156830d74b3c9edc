import { z } from 'zod';
import { JOB_ACTIONS, type JobStatus, type Removal, SCOPES, type WorkReport } from '../../crawling/contract.js';
import { explainUrl, type UrlExplanation } from '../explain-url.js';
import { route } from '../route.js';
import { count, list, nonEmptyList, oneOf, strings, wholeNumber } from '../values.js';

const BLOCKED = z.object({ blocked: strings });

const CRAWL_INPUT = z.strictObject({
  seeds: list.default([]),
  scope: oneOf(SCOPES).optional(),
  depth: wholeNumber(0).optional(),
  maxPages: wholeNumber(1).optional(),
  private: z.boolean().optional(),
  keepShared: z.boolean().optional(),
  publicOnly: z.boolean().optional(),
  include: list.optional(),
  exclude: list.optional(),
  keep: list.optional(),
  drop: list.optional(),
  render: z.boolean().optional(),
  topic: z.string().optional(),
  like: list.optional(),
  forms: z.boolean().optional(),
  formBudget: wholeNumber(1).optional(),
});

const REMOVE_INPUT = z
  .strictObject({ urls: nonEmptyList.optional(), site: z.string().optional(), job: z.string().optional() })
  .refine((what) => Object.keys(what).length > 0, 'nothing is named to remove; give URLs, a site or a job');

const HOSTS_INPUT = z.strictObject({ hosts: nonEmptyList });
export const JOB_ACTION_INPUT = z.object({ id: z.string(), action: oneOf(JOB_ACTIONS) });

const JOB: z.ZodType<JobStatus> = z.object({
  id: z.string(),
  owner: z.string(),
  seeds: z.array(
    z.object({
      url: z.string(),
      state: z.enum(['pending', 'fetched', 'failed']),
      reason: z.string().optional(),
      cause: z.string().optional(),
      advice: z.string().optional(),
    }),
  ),
  covers: strings,
  sharing: z.enum(['shared', 'private', 'mixed']),
  state: z.enum(['running', 'paused', 'cancelled', 'finished']),
  fetched: count,
  pages: count,
  queued: count,
  skipped: count,
  failed: count,
  remaining: z.object({ pages: count, cause: z.enum(['removed', 'blocked']) }).optional(),
  account: z.array(
    z.object({
      reason: z.string(),
      count,
      label: z.string(),
      flag: z.string().optional(),
      example: z.string().optional(),
      detail: z.string().optional(),
    }),
  ),
  topic: z.object({ name: z.string(), judged: count, onTopic: count, share: z.number() }).optional(),
  failure: z.object({ reason: z.string(), url: z.string(), cause: z.string(), advice: z.string() }).optional(),
  limit: z.string().optional(),
  waiting: z.string().optional(),
  withdrawn: z.object({ pages: count, kept: count, message: z.string() }).optional(),
});

const EXPLANATION: z.ZodType<UrlExplanation> = z.object({
  url: z.string(),
  indexed: z.boolean(),
  reason: z.string(),
  by: z.string().optional(),
  at: z.string().optional(),
  aliasOf: z.string().optional(),
  standing: z
    .object({ rank: z.number(), inLinks: count, best: z.array(z.object({ url: z.string(), rank: z.number() })) })
    .optional(),
  counting: z.enum(['links', 'rank']).optional(),
  private: z.boolean().optional(),
});

const REMOVAL: z.ZodType<Removal> = z.object({ deleted: count, hidden: count, message: z.string() });

const WORK: z.ZodType<WorkReport> = z.object({
  peerId: z.string(),
  labels: z.record(z.string(), z.string()),
  fetched: z.array(
    z.object({
      host: z.string(),
      job: z.string(),
      owner: z.string(),
      fetched: count,
      bytes: count,
      pages: count,
      queued: count,
    }),
  ),
  held: z.array(z.object({ host: z.string(), by: z.string(), pages: count })),
  complete: z.boolean(),
});

export const CRAWLING_ROUTES = {
  'POST /jobs': route({
    summary: 'Starts a crawl job, or resumes the same one',
    input: CRAWL_INPUT,
    output: JOB,
    handle: (request, { node }) => node.crawling.crawl(request),
  }),
  'GET /jobs': route({
    summary: 'Lists the crawl jobs',
    output: z.object({ jobs: z.array(JOB) }),
    handle: async (_, { node }) => ({ jobs: await node.crawling.jobs() }),
  }),
  'GET /jobs/:id': route({
    summary: "Tells a job's progress across the swarm",
    input: z.object({ id: z.string() }),
    output: JOB,
    handle: ({ id }, { node }) => node.crawling.job(id),
  }),
  'POST /jobs/:id/:action': route({
    summary: 'Pauses, resumes, cancels or restarts a job, or clears one that has no pages from the list',
    input: JOB_ACTION_INPUT,
    output: JOB,
    handle: ({ id, action }, { node }) => node.crawling.control(id, action),
  }),
  'GET /work': route({
    summary: 'Lists what this node has fetched and holds, and for whom',
    output: WORK,
    handle: (_, { node }) => node.crawling.workReport(),
  }),
  'GET /why': route({
    summary: 'Says when and by whom a URL was indexed, or what kept it out',
    input: z.object({ url: z.string() }),
    output: EXPLANATION,
    handle: ({ url }, { node }) => explainUrl(node, url),
  }),
  'POST /remove': route({
    summary: 'Hides pages here, and deletes from the swarm those that only this node brought',
    input: REMOVE_INPUT,
    output: REMOVAL,
    handle: (request, { node }) => node.crawling.remove(request),
  }),
  'GET /blocked': route({
    summary: 'Lists the blocked hosts',
    output: BLOCKED,
    handle: (_, { node }) => ({ blocked: node.blocklist.blockedHosts() }),
  }),
  'POST /block': route({
    summary: 'Blocks hosts on this node, and hides or deletes their pages that no other node has',
    input: HOSTS_INPUT.extend({ delete: z.boolean().optional() }),
    output: REMOVAL,
    handle: ({ hosts, ...options }, { node }) => node.crawling.block(hosts, options),
  }),
  'POST /unblock': route({
    summary: 'Lifts blocks, and brings back the pages that they hid',
    input: HOSTS_INPUT,
    output: BLOCKED,
    async handle({ hosts }, { node }) {
      await node.crawling.unblock(hosts);
      return { blocked: node.blocklist.blockedHosts() };
    },
  }),
};
