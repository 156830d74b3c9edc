import type { TicketStatus } from '../../node/mod.js';
import { type Invocation, runningNode, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { count, note, print, printJson, printResult, table } from '../terminal/output.js';

interface InviteOptions {
  uses?: number;
  expires?: string;
  list?: true;
  revoke?: string;
}

/** Only the invitation goes to stdout, so that it can be piped. */
export async function invite(invocation: Invocation, { uses, expires, list, revoke }: InviteOptions): Promise<void> {
  if ([uses ?? expires, list, revoke].filter((given) => given !== undefined).length > 1) {
    throw wrongUsage('either make an invitation, --list them or --revoke one; drop the other flags');
  }
  if (list) return listInvitations(invocation);
  if (revoke !== undefined) return revokeInvitation(invocation, revoke);
  const { client } = await runningNode(invocation);
  const invitation = await client.get('/invite', { uses, expires });
  if (invocation.json) return printJson(invitation);
  print(invitation.invite);
  note(
    `Invitation ${invitation.id} admits ${count(invitation.uses, 'node')} until ${timeOf(invitation)}. ` +
      'A friend gives the line to "rookery join" while this node runs.',
  );
  note(invitation.hint ?? 'The line works from the internet, unless a firewall blocks the port.');
}

function listInvitations(invocation: Invocation): Promise<void> {
  return withNode(invocation, 'read', async (client) => {
    const answer = await client.get('/invitations');
    const rows = answer.invitations.map((each) => [
      each.id,
      each.state,
      `${each.admitted.length} of ${each.uses}`,
      timeOf(each),
      each.admitted.map((peer) => `…${peer.slice(-12)}`).join(' '),
    ]);
    const lines = table([['INVITATION', 'STATE', 'USES', 'EXPIRES', 'ADMITTED'], ...rows]);
    printResult(invocation.json, answer, rows.length > 0 ? lines : ['This node has given no invitation.']);
  });
}

function revokeInvitation(invocation: Invocation, id: string): Promise<void> {
  return withNode(invocation, 'change', async (client) => {
    const revoked = await client.post('/revoke', { id });
    const staying =
      revoked.admitted.length > 0 ? ['Those who joined with it stay; "rookery expel" shuts one out.'] : [];
    printResult(invocation.json, revoked, [`Invitation ${revoked.id} admits nobody more.`, ...staying]);
  });
}

function timeOf({ expires }: Pick<TicketStatus, 'expires'>): string {
  return `${expires.slice(0, 16).replace('T', ' ')} UTC`;
}
