import { type Client, isUnused, type Leaving, NodeError } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, print, printJson, progress } from '../terminal/output.js';
import { describePaused } from '../terminal/quotas.js';

export async function leave(invocation: Invocation, { force }: { force?: true }): Promise<void> {
  if (await isUnused(invocation.folder)) {
    throw new NodeError('no-swarm', `no node has run on ${invocation.folder}; give --data the node's folder`);
  }
  await withNode(invocation, 'work', async (client) => {
    const left = await handOver(client, force === true);
    if (invocation.json) return printJson(left);
    print(
      `This node has left the swarm, and is a lone node with ${count(left.privatePages, 'private page')}.`,
      ...describePaused(left.pausedJobs),
    );
  });
}

async function handOver(client: Client, force: boolean): Promise<Leaving & { left: true }> {
  const signal = interruptSignal();
  let last = '';
  while (!signal.aborted) {
    const leaving = await client.post('/leave', { force });
    if (leaving.left) return leaving;
    const { partitions, hosts, leads, writes } = leaving.remaining;
    const line = `Handing over: ${count(partitions, 'partition')}, ${count(hosts, 'host')}, ${count(leads + writes, 'URL')} to go`;
    const silent = line === last ? (await client.status()).unreachable.length : 0;
    progress(silent > 0 ? `${line}; ${count(silent, 'member')} not answering (--force leaves now)` : line);
    last = line;
  }
  await client.post('/stay');
  throw new NodeError('interrupted', 'interrupted, so this node stays in the swarm; run the command again to leave');
}
