import { z } from 'zod';
import { type Joining, joinSwarm, leaveSwarm, type Leaving } from '../../admin/moving/join-leave.js';
import { invitation } from '../../membership/invite.js';
import { route } from '../route.js';
import { count, list, trueOrFalse } from '../values.js';

/** One request waits this long for the handover, and then reports what remains. */
const LEAVE_SLICE_MS = 1000;

const JOINING: z.ZodType<Joining> = z.discriminatedUnion('joined', [
  z.object({
    joined: z.literal(true),
    unsent: count,
    pausedJobs: count,
    terms: z.object({ client: z.boolean(), peerQuota: count, refreshQuota: count, maxDiskBytes: count }),
    hint: z.string().optional(),
  }),
  z.object({ joined: z.literal(false), pages: count, hosts: z.array(z.object({ host: z.string(), pages: count })) }),
]);

const LEAVING: z.ZodType<Leaving> = z.discriminatedUnion('left', [
  z.object({ left: z.literal(true), privatePages: count, pausedJobs: count }),
  z.object({
    left: z.literal(false),
    remaining: z.object({ partitions: count, hosts: count, leads: count, writes: count }),
  }),
]);

export const MEMBERSHIP_ROUTES = {
  'GET /invite': route({
    summary: 'Gives the line with which another node joins this swarm',
    output: z.object({ invite: z.string(), hint: z.string().optional() }),
    handle: (_, { node }) => invitation(node.swarm, node.world.transport.addresses(), node.settings.swarmKey),
  }),
  'POST /join': route({
    summary: "Moves a lone node into an invitation's swarm, or lists its hosts if it must be told what to share",
    input: z.strictObject({
      invite: z.string(),
      share: z.union([z.literal('all'), list], 'it must be "all" or a list of hosts').optional(),
    }),
    output: JOINING,
    handle: ({ invite, share }, { node, supervisor }) => joinSwarm(node, supervisor, invite, share),
  }),
  'POST /leave': route({
    summary: 'Hands over for a second and tells what remains, or makes the node a lone one once nothing does',
    input: z.strictObject({ force: trueOrFalse.default(false) }),
    output: LEAVING,
    handle: ({ force }, { node, supervisor }) =>
      leaveSwarm(node, supervisor, force, AbortSignal.timeout(LEAVE_SLICE_MS)),
  }),
  'POST /stay': route({
    summary: 'Calls off a leaving that is not finished',
    output: z.object({ staying: z.literal(true) }),
    handle(_, { node }) {
      node.swarm.membership.stay();
      return { staying: true as const };
    },
  }),
};
