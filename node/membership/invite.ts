import { hash } from 'node:crypto';
import { checkAddress, isLoopbackAddress, swarmKeyOf, swarmKeySecret } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import { invitationAddresses, MAX_INVITE_ADDRESSES } from './reachability.js';
import type { Ticket } from '../runtime/settings.js';
import type { Swarm } from './swarm.js';

/** An invitation of version 1 has no ticket. */
const VERSION = 2;
const CHECK_BYTES = 4;
const MAX_LENGTH = 8192;
const NO_KEY = '-';
const INVITE_ONLY = 'invite-only';

/** An invite holds all that a node needs to join a swarm. */
export interface Invite {
  swarm: string;
  key?: string;
  ticket?: Ticket;
  /** It is set if the joiner must ask others for an invitation, although it reaches the swarm on loopback. */
  inviteOnly?: true;
  addresses: string[];
}

export interface Invitation {
  invite: string;
  /** The hint says who cannot use the invitation, and how to change that. */
  hint?: string;
}

export function invitation(
  swarm: Swarm,
  own: string[],
  key: string | undefined,
  ticket?: Ticket,
  closed = false,
): Invitation {
  const { addresses, hint } = invitationAddresses(swarm, own);
  // An address beyond loopback makes the joiner invite-only by itself.
  const inviteOnly = (closed && addresses.every(isLoopbackAddress)) || undefined;
  return {
    invite: writeInvite({ swarm: swarm.manifest.id, key, ticket, inviteOnly, addresses }),
    hint,
  };
}

/** Encodes an invite as one word that no shell or chat program alters. A checksum shows if it was cut short. */
export function writeInvite({ swarm, key, ticket, inviteOnly, addresses }: Invite): string {
  const admission = ticket === undefined ? [] : [ticket.inviter, ticket.secret, ...(inviteOnly ? [INVITE_ONLY] : [])];
  const body = Buffer.from(
    [swarm, key === undefined ? NO_KEY : swarmKeySecret(key), ...admission, ...addresses].join(' '),
  );
  return `rookery${ticket === undefined ? 1 : VERSION}_${Buffer.concat([body, checksum(body)]).toString('base64url')}`;
}

/** Takes an invitation as it is pasted: wrapped over lines, in quotes, or after the words "rookery join". */
export function readInvite(text: string): Invite {
  if (text.length > MAX_LENGTH) throw refusal('that is far too long for an invitation');
  const [, version, encoded] = /rookery(\d+)_([\w-]*)/.exec(text.replace(/[\s\p{Cf}]/gu, '')) ?? [];
  if (version === undefined) {
    const remedy = text.startsWith('/') ? 'an address goes to "rookery start --bootstrap"' : undefined;
    throw refusal(`that is no invitation, which starts with rookery${VERSION}_`, remedy);
  }
  if (Number(version) > VERSION) throw refusal('the invitation is from a newer rookery', 'upgrade this one');
  const bytes = Buffer.from(encoded, 'base64url');
  const body = bytes.subarray(0, -CHECK_BYTES);
  const [swarm, secret, ...addresses] = body.toString().split(' ');
  const [inviter, ticket] = version === '1' ? [] : addresses.splice(0, 2);
  const inviteOnly = addresses[0] === INVITE_ONLY || undefined;
  if (inviteOnly) addresses.shift();
  const valid =
    checksum(body).equals(bytes.subarray(-CHECK_BYTES)) &&
    /^[0-9a-f]{24}$/.test(swarm) &&
    (secret === NO_KEY || /^[0-9a-f]{64}$/.test(secret)) &&
    addresses.length > 0 &&
    addresses.length <= MAX_INVITE_ADDRESSES &&
    addresses.every((address) => checkAddress(address, 'dial') === undefined);
  if (!valid) throw refusal('the invitation is cut short or altered');
  return {
    swarm,
    key: secret === NO_KEY ? undefined : swarmKeyOf(secret),
    ticket: ticket === undefined ? undefined : { inviter, secret: ticket },
    inviteOnly,
    addresses,
  };
}

function checksum(body: Buffer): Buffer {
  return hash('sha256', body, 'buffer').subarray(0, CHECK_BYTES);
}

function refusal(cause: string, remedy = 'copy the whole line that "rookery invite" prints'): NodeError {
  return new NodeError('bad-request', `${cause}; ${remedy}`);
}
