import { z } from 'zod';
import { type Explanation, type JobStatus, type Removal, SCOPES, type WorkReport } from '../../crawling/contract.js';
import type { PageLinkInfo } from '../../search/coordinator/graph.js';
import { type Route, route } from '../route.js';
import { count, filledList, list, NOTHING, oneOf, texts, wholeNumber } from '../values.js';

const BLOCKED = z.object({ blocked: texts });

const CRAWL_INPUT = z.strictObject({
  seeds: filledList,
  scope: oneOf(SCOPES).optional(),
  depth: wholeNumber(0).optional(),
  maxPages: wholeNumber(1).optional(),
  private: z.boolean().optional(),
  publicOnly: z.boolean().optional(),
  include: list.optional(),
  exclude: list.optional(),
  keep: list.optional(),
  drop: list.optional(),
});

const REMOVE_INPUT = z
  .strictObject({ urls: filledList.optional(), site: z.string().optional(), job: z.string().optional() })
  .refine((what) => Object.keys(what).length > 0, 'nothing is named to remove; give URLs, a site or a job');

const HOSTS_INPUT = z.strictObject({ hosts: filledList });

const JOB: z.ZodType<JobStatus> = z.object({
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

const EXPLANATION: z.ZodType<Explanation & { standing?: PageLinkInfo }> = z.object({
  url: z.string(),
  indexed: z.boolean(),
  reason: z.string(),
  by: z.string().optional(),
  at: z.string().optional(),
  aliasOf: z.string().optional(),
  standing: z
    .object({ rank: z.number(), inLinks: count, best: z.array(z.object({ url: z.string(), rank: z.number() })) })
    .optional(),
  private: z.boolean().optional(),
});

const REMOVAL: z.ZodType<Removal> = z.object({ deleted: count, hidden: count, message: z.string() });

const WORK: z.ZodType<WorkReport> = z.object({
  peerId: z.string(),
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

export const CRAWLING_ROUTES: Route[] = [
  route({
    method: 'POST',
    path: '/jobs',
    summary: 'Starts a crawl job, or resumes the same one',
    access: 'operator',
    input: CRAWL_INPUT,
    output: JOB,
    handle: (request, { node }) => node.crawling.crawl(request),
  }),
  route({
    method: 'GET',
    path: '/jobs',
    summary: 'Lists the crawl jobs',
    access: 'operator',
    input: NOTHING,
    output: z.object({ jobs: z.array(JOB) }),
    handle: async (_, { node }) => ({ jobs: await node.crawling.jobs() }),
  }),
  route({
    method: 'GET',
    path: '/jobs/:id',
    summary: "Tells a job's progress across the swarm",
    access: 'operator',
    input: z.object({ id: z.string() }),
    output: JOB,
    handle: ({ id }, { node }) => node.crawling.job(id),
  }),
  route({
    method: 'POST',
    path: '/jobs/:id/:action',
    summary: 'Pauses, resumes or cancels a job',
    access: 'operator',
    input: z.object({ id: z.string(), action: oneOf(['pause', 'resume', 'cancel']) }),
    output: JOB,
    handle: ({ id, action }, { node }) => node.crawling.control(id, action),
  }),
  route({
    method: 'GET',
    path: '/work',
    summary: 'Lists what this node has fetched and holds, and for whom',
    access: 'operator',
    input: NOTHING,
    output: WORK,
    handle: (_, { node }) => node.crawling.work(),
  }),
  route({
    method: 'GET',
    path: '/why',
    summary: 'Says when and by whom a URL was indexed, or what kept it out',
    access: 'operator',
    input: z.object({ url: z.string() }),
    output: EXPLANATION,
    async handle({ url }, { node }) {
      const found = await node.crawling.why(url);
      if (!found.indexed) return found;
      return { ...found, standing: await node.searcher.linkInfo(found.url, found.private ? 'private' : 'shared') };
    },
  }),
  route({
    method: 'POST',
    path: '/remove',
    summary: 'Hides pages here, and deletes from the swarm those that only this node brought',
    access: 'operator',
    input: REMOVE_INPUT,
    output: REMOVAL,
    handle: (request, { node }) => node.crawling.remove(request),
  }),
  route({
    method: 'GET',
    path: '/blocked',
    summary: 'Lists the blocked hosts',
    access: 'operator',
    input: NOTHING,
    output: BLOCKED,
    handle: (_, { node }) => ({ blocked: node.blocklist.blockedHosts() }),
  }),
  route({
    method: 'POST',
    path: '/block',
    summary: 'Blocks hosts on this node',
    access: 'operator',
    input: HOSTS_INPUT,
    output: REMOVAL,
    handle: ({ hosts }, { node }) => node.crawling.block(hosts),
  }),
  route({
    method: 'POST',
    path: '/unblock',
    summary: 'Lifts blocks',
    access: 'operator',
    input: HOSTS_INPUT,
    output: BLOCKED,
    async handle({ hosts }, { node }) {
      await node.crawling.unblock(hosts);
      return { blocked: node.blocklist.blockedHosts() };
    },
  }),
];
