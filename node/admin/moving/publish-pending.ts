import type { PageType } from '../../../crawl/mod.js';
import { pageId } from '../../../index/mod.js';
import { type OpenRecord, Part, RecordKind, unpackContent, unpackLinks } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import type { Write } from '../../replication/publisher.js';
import { BackgroundTask } from '../../runtime/background-task.js';
import { inBatches, PendingPages } from './pending-pages.js';

/**
 * Publishes the node's luggage in the background. A page leaves it only once the replicas have it, or once it is private
 * here because the swarm refused it. The returned function stops the work.
 */
export function publishPending({ world, publisher, own, blocklist }: Node): () => Promise<void> {
  let giveUp = (): void => {};
  const task: BackgroundTask = new BackgroundTask(world, 'sharing the pages that this node brought', async () => {
    const pending = await PendingPages.open(world.store);
    for await (const items of inBatches(pending.items())) {
      if (task.stopped) break;
      const writes = items.flatMap(({ body }) => writeOf(body));
      const offered = writes.filter((write) => !blocklist.hides(urlOf(write)));
      // No answer comes while the replicas are away.
      const refusals = await new Promise<(string | undefined)[] | undefined>((resolve, reject) => {
        giveUp = () => resolve(undefined);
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
    giveUp();
    return task.stop();
  };
}

function urlOf(write: Write): string {
  return write.kind === 'page' ? write.page.url : write.url;
}

/** None for a body that cannot be read, and so could never be found. */
function writeOf(record: OpenRecord): Write[] {
  const { header } = record;
  if (header.kind === RecordKind.alias) return [{ kind: 'alias', url: header.url, target: header.target }];
  const content = unpackContent(record);
  if (content === undefined) return [];
  const page = { ...content, type: content.type as PageType, links: unpackLinks(record) };
  return [{ kind: 'page', page, imported: header.imported }];
}
