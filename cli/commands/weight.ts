import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { print, printJson, table } from '../terminal/output.js';

export async function weight(invocation: Invocation, host?: string, factor?: number): Promise<void> {
  if (host !== undefined && factor === undefined) throw wrongUsage('the factor is missing; add one, like 2 or 0.5');
  await withNode(invocation, host === undefined ? 'read' : 'change', async (client) => {
    const answer = await (host === undefined
      ? client.get('/weights')
      : client.post('/weights', { host, weight: factor! }));
    if (invocation.json) printJson(answer);
    else if (answer.weights.length === 0) print('No host has a weight.');
    else print(...table([['HOST', 'WEIGHT'], ...answer.weights.map((row) => [row.host, String(row.weight)])]));
  });
}
