import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { requireMembership } from './expulsion.js';
import { type Invitation, invitation } from './invite.js';
import type { Swarm } from './swarm.js';
import { DEFAULT_LIFETIME_MS, type TicketStatus } from './tickets.js';

export type IssuedInvitation = Invitation & Pick<TicketStatus, 'id' | 'uses' | 'expires'>;

interface Inviter {
  world: Pick<World, 'transport'>;
  settings: Pick<NodeSettings, 'swarmKey' | 'access'>;
  swarm: Swarm;
}

/** Stores a new ticket, and writes the invitation that carries it. */
export async function issueInvitation(
  { world, settings, swarm }: Inviter,
  uses = 1,
  lifetimeMs: number = DEFAULT_LIFETIME_MS,
): Promise<IssuedInvitation> {
  requireMembership(swarm);
  const { id, expires, secret } = await swarm.tickets.create(uses, lifetimeMs);
  const ticket = { inviter: swarm.self, secret };
  const closed = settings.access === 'invited';
  return { ...invitation(swarm, world.transport.addresses(), settings.swarmKey, ticket, closed), id, uses, expires };
}
