import { pageId } from '../../../index/mod.js';
import { Part } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import { type Write, writeOf } from '../../replication/publisher.js';
import { BackgroundTask } from '../../runtime/background-task.js';
import { inBatches, PendingPages } from './pending-pages.js';

/**
 * Publishes the pending pages in the background. A page stays pending until the replicas have it, or until it has been
 * stored as a private page because the swarm refused it. The returned function stops the work.
 */
export function publishPending(node: Pick<Node, 'world' | 'publisher' | 'own' | 'blocklist'>): () => Promise<void> {
  const { world, publisher, own, blocklist } = node;
  let stopWaiting = (): void => {};
  const task: BackgroundTask = new BackgroundTask(world, 'sharing the pages that this node brought', async () => {
    const pending = await PendingPages.open(world.store);
    for await (const items of inBatches(pending.items())) {
      if (task.stopped) break;
      // An old page that was dated today would look like a lie to the members that check it.
      const writes = items.flatMap(({ header: { time }, body }) => writeOf(body).map((write) => ({ ...write, time })));
      // The publisher keeps the pages of a blocked host back by itself.
      const offered = writes.filter((write) => !blocklist.isRemoved(urlOf(write)));
      // Publishing does not resolve while the replicas are unreachable, so stopping must be able to end the wait.
      const refusals = await new Promise<(string | undefined)[] | undefined>((resolve, reject) => {
        stopWaiting = () => resolve(undefined);
        publisher
          .publish(offered, 'shared')
          .then((outcomes) => Promise.all(outcomes))
          .then(resolve, reject);
      });
      if (refusals === undefined) break;
      const taken = new Set(offered.filter((_, i) => refusals[i] === undefined));
      const isPrivate = (write: Write): boolean => own.pages.version(pageId(urlOf(write)), Part.record)?.live === true;
      const staying = writes.filter((write) => !taken.has(write) && !isPrivate(write));
      await Promise.all(await publisher.publish(staying, 'private'));
      await pending.remove(items);
    }
    return undefined;
  });
  task.wake();
  return () => {
    stopWaiting();
    return task.stop();
  };
}

function urlOf(write: Write): string {
  return write.kind === 'page' ? write.page.url : write.url;
}
