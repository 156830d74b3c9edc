import { z } from 'zod';
import type { PeerStatus, Status } from '../../assembly/status.js';
import { type PageRepository, reindexingProgress } from '../../pages/repository.js';
import { giveUp } from '../../replication/give-up.js';
import { route } from '../route.js';
import { count, oneOf, progress, strings, wholeNumber } from '../values.js';
import { FOLDER } from './folders.js';
import { MODEL_STATUS } from './models.js';

const LONGEST_WAIT_MS = 3_600_000;

const SUSPECT = z.object({
  peerId: z.string(),
  label: z.string(),
  checked: count,
  differed: count,
  changed: count,
  examples: z.array(
    z.object({ url: z.string(), signedAt: z.string(), fetchedAt: z.string(), signed: z.string(), fetched: z.string() }),
  ),
});

const STATUS = z.object({
  peerId: z.string(),
  addresses: strings,
  layout: z.string(),
  replicas: count,
  routing: z.boolean(),
  members: count,
  inviteOnly: z.boolean(),
  expelled: z.string().optional(),
  settled: z.boolean(),
  pending: strings,
  linksStalled: z.string().optional(),
  unreachable: strings,
  pages: z.object({ local: count, swarm: count, private: count }),
  partitions: z.object({ held: count, copying: count, lacking: count, lost: count, of: count }),
  copies: z.object({ single: count, waiting: count, waitingFor: strings }),
  stale: z.object({ since: z.string() }).optional(),
  repair: z.object({ copies: count, pages: count, graceSeconds: count.optional() }),
  upgrade: z.object({ reindexing: progress.optional(), outdated: strings }),
  suspects: z.array(SUSPECT),
  folders: z.array(FOLDER),
  meaning: z.object({
    model: MODEL_STATUS,
    crossEncoder: MODEL_STATUS,
    members: count,
    shared: progress,
    private: progress,
  }),
  crawler: z.object({
    hosts: z.array(z.object({ host: z.string(), fetched: count })),
    hostCount: count,
    queued: count,
    waiting: z.string().optional(),
  }),
});

/** Without the token, a status lacks the crawler, the folders, the suspects and the count of private pages. */
const PUBLIC_STATUS = STATUS.partial({ crawler: true, folders: true, suspects: true }).extend({
  pages: STATUS.shape.pages.partial({ private: true }),
  meaning: STATUS.shape.meaning.partial({ private: true }),
});

const PEER: z.ZodType<PeerStatus> = z.object({
  peerId: z.string(),
  name: z.string().optional(),
  label: z.string(),
  self: z.boolean(),
  addresses: strings,
  state: z.enum(['up', 'unreachable', 'leaving', 'gone', 'banned', 'distrusted']),
  hosts: count.optional(),
  partitions: count,
  pages: count.optional(),
  checked: count.optional(),
  suspected: SUSPECT.optional(),
});

export const STATUS_ROUTES = {
  'GET /health': route({
    summary: 'Says that the node runs, without asking any peer',
    access: 'anyone',
    output: z.object({ peerId: z.string() }),
    handle: (_, { node }) => ({ peerId: node.swarm.self }),
  }),
  'GET /status': route({
    summary: 'Tells how the node and its swarm stand',
    access: 'anyone',
    output: PUBLIC_STATUS,
    async handle(_, { node, operator, signal }) {
      const status = await node.observer.queuedStatus(signal);
      return operator ? status : publicPart(status, node.shared);
    },
  }),
  'GET /wait': route({
    summary: 'Waits until the swarm has settled, or until what was published is searchable',
    input: z.object({
      until: oneOf(['settled', 'searchable']).default('settled'),
      timeoutMs: wholeNumber(0, LONGEST_WAIT_MS).default(30_000),
    }),
    output: STATUS.extend({ reached: z.boolean() }),
    async handle({ until, timeoutMs }, { node, signal }) {
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), timeoutMs);
      signal.addEventListener('abort', () => deadline.abort());
      try {
        // Peers hear nothing of the folders, so those are no part of the polls.
        if (until === 'settled') await node.folders.upToDate(deadline.signal);
        const isReading = until === 'settled' && node.folders.busy;
        const status = await node.observer.wait(until, deadline.signal);
        return isReading
          ? { ...status, settled: false, reached: false, pending: [...status.pending, 'folders'] }
          : status;
      } finally {
        clearTimeout(timer);
      }
    },
  }),
  'GET /peers': route({
    summary: 'Lists the members, with their hosts and partitions',
    output: z.object({ peers: z.array(PEER) }),
    handle: async (_, { node }) => ({ peers: await node.observer.peers() }),
  }),
  'POST /give-up': route({
    summary: 'Stops waiting for members that do not answer, and for partitions that only they hold',
    output: z.object({ members: strings, partitions: count }),
    handle: (_, { node }) => giveUp(node.swarm, node.holdings),
  }),
  'POST /stop': route({
    summary: 'Stops the node',
    output: z.object({ stopping: z.literal(true) }),
    handle(_, { supervisor }) {
      supervisor.stop().catch(() => {});
      return { stopping: true as const };
    },
  }),
};

function publicPart({ pages, ...status }: Status, shared: PageRepository): z.output<typeof PUBLIC_STATUS> {
  const upgrade = { ...status.upgrade, reindexing: reindexingProgress([shared]) };
  return {
    ...status,
    upgrade,
    // The cause may name a file of the operator's.
    linksStalled: undefined,
    crawler: undefined,
    folders: undefined,
    suspects: undefined,
    meaning: { ...status.meaning, private: undefined },
    pages: { local: pages.local - pages.private, swarm: pages.swarm },
  };
}
