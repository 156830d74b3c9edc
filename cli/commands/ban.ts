import { type Invocation, withNode } from '../connect.js';
import { clean, count, print, printJson } from '../terminal.js';

interface Banned {
  banned: string[];
}

export function ban(invocation: Invocation, action: 'ban' | 'unban', peers: string[]): Promise<void> {
  return withNode(invocation, peers.length === 0 ? 'read' : 'change', async (client) => {
    const answer = await (peers.length === 0
      ? client.get<Banned>('/banned')
      : client.post<Banned>(`/${action}`, { peers }));
    if (invocation.json) printJson(answer);
    else if (answer.banned.length === 0) print('No peer is banned.');
    else print(`${count(answer.banned.length, 'peer')} banned:`, ...answer.banned.map(clean));
  });
}
