import { isUnused } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, note, progress } from '../terminal/output.js';

const LINE_FEED = 0x0a;

export async function exportPages(invocation: Invocation, { swarm }: { swarm?: true }): Promise<void> {
  await withNode(invocation, (await isUnused(invocation.folder)) ? 'read' : 'work', async (client) => {
    let lines = 0;
    for await (const chunk of client.download('/export', { swarm }, interruptSignal())) {
      // A failed write ends the export. The error handler on stdout in main.ts reports it.
      if (await new Promise((written) => process.stdout.write(chunk, written))) return;
      for (let at = 0; (at = chunk.indexOf(LINE_FEED, at) + 1) > 0;) lines++;
      if (!process.stdout.isTTY) progress(`${count(lines, 'line')} written`);
    }
    const { pages } = await client.status();
    const marked = pages.private > 0 ? ` The file holds this node's private pages too, marked as such.` : '';
    const share =
      !swarm && pages.local - pages.private < pages.swarm ? ' Other members hold more; --swarm gets all.' : '';
    note(`Exported ${count(lines, 'line')}.${marked}${share}`);
  });
}
