import { isUnused } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { describeStaleness } from '../client/waiting.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, note, progress } from '../terminal/output.js';

const LINE_FEED = 0x0a;

export async function exportPages(
  invocation: Invocation,
  { swarm, withPrivate }: { swarm?: true; withPrivate?: true },
): Promise<void> {
  await withNode(invocation, (await isUnused(invocation.folder)) ? 'read' : 'work', async (client) => {
    let lines = 0;
    const chunks = client.export({ swarm, withPrivate }, warnOfPrivatePages, interruptSignal(), warnOfBlockedPages);
    for await (const chunk of chunks) {
      // A failed write ends the export. The error handler on stdout in main.ts reports it.
      if (await new Promise((written) => process.stdout.write(chunk, written))) return;
      for (let at = 0; (at = chunk.indexOf(LINE_FEED, at) + 1) > 0;) lines++;
      if (!process.stdout.isTTY) progress(`${count(lines, 'line')} written`);
    }
    const { pages, stale } = await client.status();
    if (stale) note(`warning: this export may be stale: ${describeStaleness(stale)}; see "rookery status"`);
    const omitted =
      swarm && !withPrivate && pages.private > 0 ? ' Private pages are left out; --with-private adds them.' : '';
    const share =
      !swarm && pages.local - pages.private < pages.swarm ? ' Other members hold more; --swarm gets all.' : '';
    note(`Exported ${count(lines, 'line')}.${omitted}${share}`);
  });
}

function warnOfBlockedPages(pages: number): void {
  if (pages > 0) note(`This export leaves out ${count(pages, 'page')} of blocked hosts. Unblock those to export all.`);
}

/** The note comes first, so that it shows even if the export breaks off. */
function warnOfPrivatePages(pages: number): void {
  if (pages > 0)
    note(`This export holds ${count(pages, 'private page')}. To give a file away, use "export --swarm" alone.`);
}
