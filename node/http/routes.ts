import { z } from 'zod';
import { importPages } from '../import/importer.js';
import { readJsonLines } from '../import/json-lines.js';
import type { Status } from '../status.js';
import { type Route, route } from './route.js';
import * as schemas from './schemas.js';
import { oneOf, truth, wholeNumber } from './values.js';

const BLOCKED = z.object({ blocked: z.array(z.string()) });
const LONGEST_WAIT_MS = 3_600_000;

export const ROUTES: Route[] = [
  route({
    method: 'GET',
    path: '/search',
    summary: 'Searches the swarm, and with the token also the private pages',
    access: 'anyone',
    bounded: true,
    input: schemas.SEARCH_INPUT,
    output: schemas.SEARCH_ANSWER,
    handle: ({ q, ...options }, { node, operator }) =>
      node.searcher.search({ query: q, ...options, private: operator }),
  }),
  route({
    method: 'GET',
    path: '/suggest',
    summary: "Completes a query's last word",
    access: 'anyone',
    bounded: true,
    input: z.object({ q: z.string() }),
    output: z.object({ suggestions: z.array(z.string()) }),
    handle: async ({ q }, { node, operator }) => ({
      suggestions: await node.searcher.complete(q, { private: operator }),
    }),
  }),
  route({
    method: 'GET',
    path: '/health',
    summary: 'Says that the node runs, without asking any peer',
    access: 'anyone',
    input: schemas.NOTHING,
    output: z.object({ peerId: z.string() }),
    handle: (_, { node }) => ({ peerId: node.core.swarm.self }),
  }),
  route({
    method: 'GET',
    path: '/status',
    summary: 'Tells how the node and its swarm stand',
    access: 'anyone',
    bounded: true,
    input: schemas.NOTHING,
    output: schemas.STATUS,
    async handle(_, { node, operator }) {
      const status = await node.observer.status();
      return operator ? status : publicPart(status);
    },
  }),
  route({
    method: 'GET',
    path: '/wait',
    summary: 'Waits until the swarm has settled, or until what was published is searchable',
    access: 'operator',
    input: z.object({
      until: oneOf(['settled', 'searchable']).default('settled'),
      timeoutMs: wholeNumber(0, LONGEST_WAIT_MS).default(30_000),
    }),
    output: schemas.STATUS.extend({ reached: z.boolean() }),
    async handle({ until, timeoutMs }, { node, signal }) {
      const over = new AbortController();
      const timer = setTimeout(() => over.abort(), timeoutMs);
      signal.addEventListener('abort', () => over.abort());
      return node.observer.wait(until, over.signal).finally(() => clearTimeout(timer));
    },
  }),
  route({
    method: 'GET',
    path: '/peers',
    summary: 'Lists the members, with their hosts and partitions',
    access: 'operator',
    input: schemas.NOTHING,
    output: z.object({ peers: z.array(schemas.PEER) }),
    handle: async (_, { node }) => ({ peers: await node.observer.peers() }),
  }),
  route({
    method: 'POST',
    path: '/jobs',
    summary: 'Starts a crawl job, or resumes the same one',
    access: 'operator',
    input: schemas.CRAWL_INPUT,
    output: schemas.JOB,
    handle: (request, { node }) => node.crawling.crawl(request),
  }),
  route({
    method: 'GET',
    path: '/jobs',
    summary: 'Lists the crawl jobs',
    access: 'operator',
    input: schemas.NOTHING,
    output: z.object({ jobs: z.array(schemas.JOB) }),
    handle: async (_, { node }) => ({ jobs: await node.crawling.jobs() }),
  }),
  route({
    method: 'GET',
    path: '/jobs/:id',
    summary: "Tells a job's progress across the swarm",
    access: 'operator',
    input: z.object({ id: z.string() }),
    output: schemas.JOB,
    handle: ({ id }, { node }) => node.crawling.job(id),
  }),
  route({
    method: 'POST',
    path: '/jobs/:id/:action',
    summary: 'Pauses, resumes or cancels a job',
    access: 'operator',
    input: z.object({ id: z.string(), action: oneOf(['pause', 'resume', 'cancel']) }),
    output: schemas.JOB,
    handle: ({ id, action }, { node }) => node.crawling.control(id, action),
  }),
  route({
    method: 'GET',
    path: '/why',
    summary: 'Says when and by whom a URL was indexed, or what kept it out',
    access: 'operator',
    input: z.object({ url: z.string() }),
    output: schemas.EXPLANATION,
    handle: ({ url }, { node }) => node.crawling.why(url),
  }),
  route({
    method: 'POST',
    path: '/import',
    summary: 'Stores the pages of a JSON Lines file',
    access: 'operator',
    input: z.strictObject({ private: truth.default(false) }),
    output: schemas.IMPORT_EVENT,
    upload: (options, { node, body }, emit) => importPages(node, readJsonLines(body), options, emit),
  }),
  route({
    method: 'POST',
    path: '/remove',
    summary: 'Hides pages here, and deletes from the swarm those that only this node brought',
    access: 'operator',
    input: schemas.REMOVE_INPUT,
    output: schemas.REMOVAL,
    handle: (request, { node }) => node.crawling.remove(request),
  }),
  route({
    method: 'GET',
    path: '/blocked',
    summary: 'Lists the blocked hosts',
    access: 'operator',
    input: schemas.NOTHING,
    output: BLOCKED,
    handle: (_, { node }) => ({ blocked: node.crawling.blocked() }),
  }),
  route({
    method: 'POST',
    path: '/block',
    summary: 'Blocks hosts on this node',
    access: 'operator',
    input: schemas.HOSTS_INPUT,
    output: schemas.REMOVAL,
    handle: ({ hosts }, { node }) => node.crawling.block(hosts),
  }),
  route({
    method: 'POST',
    path: '/unblock',
    summary: 'Lifts blocks',
    access: 'operator',
    input: schemas.HOSTS_INPUT,
    output: BLOCKED,
    async handle({ hosts }, { node }) {
      await node.crawling.unblock(hosts);
      return { blocked: node.crawling.blocked() };
    },
  }),
  route({
    method: 'POST',
    path: '/stop',
    summary: 'Stops the node',
    access: 'operator',
    input: schemas.NOTHING,
    output: z.object({ stopping: z.literal(true) }),
    handle(_, { stop }) {
      stop();
      return { stopping: true as const };
    },
  }),
];

/** The crawler's hosts and the count of private pages are the operator's business. */
function publicPart({ pages, ...status }: Status): z.output<typeof schemas.STATUS> {
  return { ...status, crawler: undefined, pages: { local: pages.local - pages.private, swarm: pages.swarm } };
}
