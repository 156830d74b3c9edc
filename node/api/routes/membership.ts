import { z } from 'zod';
import { type Joining, joinSwarm, leaveSwarm, type Leaving } from '../../admin/moving/join-leave.js';
import { expel, type Expulsion } from '../../membership/expulsion.js';
import { issueInvitation } from '../../membership/invitations.js';
import { MAX_USES, TICKET_STATES, type TicketStatus } from '../../membership/tickets.js';
import { route } from '../route.js';
import { count, list, strings, trueOrFalse, wholeNumber } from '../values.js';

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

const TICKET: z.ZodType<TicketStatus> = z.object({
  id: z.string(),
  state: z.enum(TICKET_STATES),
  uses: count,
  expires: z.string(),
  admitted: strings,
});

const NAMED_PEER = z.object({ peerId: z.string(), label: z.string() });
const EXPULSION: z.ZodType<Expulsion> = z.object({
  expelled: z.boolean(),
  member: NAMED_PEER,
  followers: z.array(NAMED_PEER),
  lostPartitions: count,
  unheard: z.boolean(),
});

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const LONGEST_LIFETIME_MS = 3650 * UNIT_MS.d;

/** Returns NaN if the text is not a duration. */
function parseDuration(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([smhdw])$/.exec(text) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit]);
}

const duration = z
  .string()
  .refine(
    (text) => parseDuration(text) > 0 && parseDuration(text) <= LONGEST_LIFETIME_MS,
    'write a duration like 30m, 12h or 7d, of at most 3650d',
  );

export const MEMBERSHIP_ROUTES = {
  'GET /invite': route({
    summary: 'Makes a new invitation, with which another node joins this swarm',
    input: z.object({ uses: wholeNumber(1, MAX_USES).optional(), expires: duration.optional() }),
    output: z.object({
      invite: z.string(),
      id: z.string(),
      uses: count,
      expires: z.string(),
      hint: z.string().optional(),
    }),
    handle: ({ uses, expires }, { node }) =>
      issueInvitation(node, uses, expires === undefined ? undefined : parseDuration(expires)),
  }),
  'GET /invitations': route({
    summary: 'Lists the invitations that this node has given',
    output: z.object({ invitations: z.array(TICKET) }),
    handle: (_, { node }) => ({ invitations: node.swarm.tickets.all() }),
  }),
  'POST /revoke': route({
    summary: 'Makes an invitation admit nobody more',
    input: z.strictObject({ id: z.string() }),
    output: TICKET,
    handle: ({ id }, { node }) => node.swarm.tickets.revoke(id),
  }),
  'POST /expel': route({
    summary: 'Shuts a member out of the whole swarm, or first lists what would go with it',
    input: z.strictObject({
      member: z.string(),
      dropPages: trueOrFalse.default(false),
      confirmed: trueOrFalse.default(false),
    }),
    output: EXPULSION,
    handle: (request, { node }) => expel(node.swarm, request),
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
