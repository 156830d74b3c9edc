import type { Client } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { count, printResult, table } from '../terminal/output.js';

type ClickAction = 'list' | 'on' | 'off' | 'add' | 'erase';

interface ClickFlags {
  query?: string;
  url?: string;
  position?: number;
}

const STATES = {
  on: 'Learning from clicks is on. The results that you choose while signed in rise for like queries.',
  off: 'Learning from clicks is off. Any history stays unused, until "rookery clicks on" or "rookery clicks erase".',
};

export async function clicks(invocation: Invocation, action: ClickAction = 'list', flags: ClickFlags): Promise<void> {
  const { query, url, position } = flags;
  if (action === 'add' && (query === undefined || url === undefined)) {
    throw wrongUsage('a click is a query and the result that was chosen; give --query and --url');
  }
  if (action !== 'add' && (position ?? (action === 'erase' ? undefined : (query ?? url))) !== undefined) {
    throw wrongUsage('--query and --url go with "clicks add" and "clicks erase", and --position with "clicks add"');
  }
  await withNode(invocation, action === 'list' ? 'read' : 'change', async (client) => {
    printResult(invocation.json, ...(await run(client, action, flags)));
  });
}

async function run(client: Client, action: ClickAction, flags: ClickFlags): Promise<[object, string[]]> {
  const { query, url, position } = flags;
  if (action === 'add') {
    const answer = await client.post('/clicks', { query: query!, url: url!, position });
    return [answer, [`Recorded a click on result ${answer.position}.`]];
  }
  if (action === 'erase') {
    const answer = await client.post('/clicks/erase', { query, url });
    return [answer, [`Erased ${count(answer.erased, 'click')}.`]];
  }
  if (action !== 'list')
    return [await client.post('/clicks/learning', { learning: action === 'on' }), [STATES[action]]];
  const answer = await client.get('/clicks');
  const rows = answer.clicks.map((click) => [`${click.at.slice(0, 16)}Z`, click.query, `${click.position}`, click.url]);
  const history =
    rows.length === 0 ? ['No click is recorded.'] : table([['WHEN', 'QUERY', 'POSITION', 'URL'], ...rows]);
  return [answer, [STATES[answer.learning ? 'on' : 'off'], ...history]];
}
