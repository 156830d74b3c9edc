import { type Invocation, withNode } from '../client/connect.js';
import { clean, count, print, printJson } from '../terminal/output.js';

export const ban = (invocation: Invocation, peers: string[]): Promise<void> => setBans(invocation, 'ban', peers);
export const unban = (invocation: Invocation, peers: string[]): Promise<void> => setBans(invocation, 'unban', peers);

function setBans(invocation: Invocation, action: 'ban' | 'unban', peers: string[]): Promise<void> {
  return withNode(invocation, peers.length === 0 ? 'read' : 'change', async (client) => {
    const answer = await (peers.length === 0 ? client.get('/banned') : client.post(`/${action}`, { peers }));
    if (invocation.json) printJson(answer);
    else if (answer.banned.length === 0) print('No peer is banned.');
    else print(`${count(answer.banned.length, 'peer')} banned:`, ...answer.banned.map(clean));
  });
}
