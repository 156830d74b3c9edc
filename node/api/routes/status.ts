import { z } from 'zod';
import type { PeerStatus, Status } from '../../assembly/status.js';
import { giveUp } from '../../replication/give-up.js';
import { type Route, route } from '../route.js';
import { count, NOTHING, oneOf, texts, wholeNumber } from '../values.js';

const LONGEST_WAIT_MS = 3_600_000;

const STATUS = z.object({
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
  repair: z.object({ copies: count, pages: count, graceSeconds: count.optional() }),
  crawler: z
    .object({
      hosts: z.array(z.object({ host: z.string(), fetched: count })),
      hostCount: count,
      queued: count,
      waiting: z.string().optional(),
    })
    .optional(),
});

const PEER: z.ZodType<PeerStatus> = z.object({
  peerId: z.string(),
  self: z.boolean(),
  addresses: texts,
  state: z.enum(['up', 'unreachable', 'leaving', 'gone', 'banned', 'distrusted']),
  hosts: count.optional(),
  partitions: count,
  pages: count.optional(),
});

export const STATUS_ROUTES: Route[] = [
  route({
    method: 'GET',
    path: '/health',
    summary: 'Says that the node runs, without asking any peer',
    access: 'anyone',
    input: NOTHING,
    output: z.object({ peerId: z.string() }),
    handle: (_, { node }) => ({ peerId: node.swarm.self }),
  }),
  route({
    method: 'GET',
    path: '/status',
    summary: 'Tells how the node and its swarm stand',
    access: 'anyone',
    bounded: true,
    input: NOTHING,
    output: STATUS,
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
    output: STATUS.extend({ reached: z.boolean() }),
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
    input: NOTHING,
    output: z.object({ peers: z.array(PEER) }),
    handle: async (_, { node }) => ({ peers: await node.observer.peers() }),
  }),
  route({
    method: 'POST',
    path: '/give-up',
    summary: 'Stops waiting for members that do not answer, and for partitions that only they hold',
    access: 'operator',
    input: NOTHING,
    output: z.object({ members: texts, partitions: count }),
    handle: (_, { node }) => giveUp(node.swarm, node.holdings),
  }),
  route({
    method: 'POST',
    path: '/stop',
    summary: 'Stops the node',
    access: 'operator',
    input: NOTHING,
    output: z.object({ stopping: z.literal(true) }),
    handle(_, { supervisor }) {
      supervisor.stop().catch(() => {});
      return { stopping: true as const };
    },
  }),
];

/** The crawler's hosts and the count of private pages are the operator's business. */
function publicPart({ pages, ...status }: Status): z.output<typeof STATUS> {
  return { ...status, crawler: undefined, pages: { local: pages.local - pages.private, swarm: pages.swarm } };
}
