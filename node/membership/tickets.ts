import { hash, randomBytes } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { type Clock, type PeerId, Refusal } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

const TICKETS_KEY = Buffer.from('tickets');
const SECRET_BYTES = 16;
const ID_LENGTH = 8;
const MAX_TICKETS = 1000;
export const MAX_USES = 1000;
export const DEFAULT_LIFETIME_MS: number = 7 * 86_400_000;
export const TICKET_STATES = ['open', 'used', 'expired', 'revoked'] as const;

/** The ticket's secret is only in the invitation. */
interface StoredTicket {
  hash: string;
  uses: number;
  expires: number;
  revoked: boolean;
  admitted: PeerId[];
}

export interface TicketStatus {
  id: string;
  state: (typeof TICKET_STATES)[number];
  uses: number;
  /** This is an ISO date. */
  expires: string;
  admitted: PeerId[];
}

/** Keeps the tickets of the invitations that this node has given. Only this node counts their uses. */
export class Tickets {
  private readonly writes = new Mutex();

  private constructor(
    private readonly clock: Clock,
    private readonly store: Store,
    private readonly tickets: StoredTicket[],
  ) {}

  static async open(clock: Clock, store: Store): Promise<Tickets> {
    const stored = await store.get(TICKETS_KEY);
    return new Tickets(clock, store, stored ? (JSON.parse(stored.toString()) as StoredTicket[]) : []);
  }

  all(): TicketStatus[] {
    return this.tickets.map((ticket) => this.describe(ticket));
  }

  async create(uses: number, lifetimeMs: number): Promise<TicketStatus & { secret: string }> {
    if (this.tickets.length >= MAX_TICKETS) {
      const spent = this.all().findIndex(({ state }) => state !== 'open');
      if (spent < 0) throw new NodeError('bad-request', `${MAX_TICKETS} invitations are open already; revoke some`);
      this.tickets.splice(spent, 1);
    }
    // The world's random source is predictable, so it cannot make a secret.
    const secret = randomBytes(SECRET_BYTES).toString('hex');
    const expires = this.clock.now() + lifetimeMs;
    const ticket = { hash: hash('sha256', secret), uses, expires, revoked: false, admitted: [] };
    this.tickets.push(ticket);
    await this.save();
    return { ...this.describe(ticket), secret };
  }

  async revoke(id: string): Promise<TicketStatus> {
    const ticket = this.tickets.find((each) => each.hash.slice(0, ID_LENGTH) === id);
    if (ticket === undefined) {
      const name = JSON.stringify(id.slice(0, 40));
      throw new NodeError('not-found', `this node gave no invitation ${name}; "rookery invite --list" has the ids`);
    }
    ticket.revoked = true;
    await this.save();
    return this.describe(ticket);
  }

  /** Says why a secret admits nobody, or returns undefined if it does. Only its holder can learn of a ticket's state. */
  refusal(secret: string): Refusal | undefined {
    const ticket = this.find(secret);
    if (ticket === undefined) return invitationNeeded();
    const { state } = this.describe(ticket);
    const cause = { used: 'has been used', expired: 'has expired', revoked: 'was revoked' };
    return state === 'open' ? undefined : new Refusal('forbidden', `the invitation ${cause[state]}; ask for a new one`);
  }

  /** The use counts at once, so two joiners cannot share it. */
  use(secret: string, peer: PeerId): Promise<void> {
    this.find(secret)?.admitted.push(peer);
    return this.save();
  }

  private find(secret: string): StoredTicket | undefined {
    const wanted = hash('sha256', secret);
    return this.tickets.find((ticket) => ticket.hash === wanted);
  }

  private describe({ hash: digest, uses, expires, revoked, admitted }: StoredTicket): TicketStatus {
    const unused = this.clock.now() >= expires ? 'expired' : 'open';
    const state = revoked ? 'revoked' : admitted.length >= uses ? 'used' : unused;
    return { id: digest.slice(0, ID_LENGTH), state, uses, expires: new Date(expires).toISOString(), admitted };
  }

  private save(): Promise<void> {
    return this.writes.runExclusive(() =>
      this.store.put(TICKETS_KEY, Buffer.from(JSON.stringify(this.tickets)), DURABLY),
    );
  }
}

/** Revokes and counts the open tickets of a store that may have lost their later uses and revocations. */
export async function revokeOpenTickets(store: Store, clock: Clock): Promise<number> {
  const tickets = await Tickets.open(clock, await section(store, 'membership'));
  const open = tickets.all().filter(({ state }) => state === 'open');
  for (const { id } of open) await tickets.revoke(id);
  return open.length;
}

/** This is all that a stranger is told. */
export function invitationNeeded(): Refusal {
  return new Refusal('forbidden', INVITATION_NEEDED);
}

export const INVITATION_NEEDED = 'this swarm is invite-only; ask a member for an invitation';
