import { type Invocation, runningNode } from '../client/connect.js';
import { note, print, printJson } from '../terminal/output.js';

/** Only the invitation goes to stdout, so that it can be piped. */
export async function invite(invocation: Invocation): Promise<void> {
  const { client } = await runningNode(invocation);
  const invitation = await client.get('/invite');
  if (invocation.json) return printJson(invitation);
  print(invitation.invite);
  note('A friend joins with "rookery join" and that line. Whoever has it can join.');
  note(invitation.hint ?? 'The line works from the internet, unless a firewall blocks the port.');
}
