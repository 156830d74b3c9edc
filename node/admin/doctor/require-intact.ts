import type { PageId } from '../../../index/mod.js';
import { Refusal } from '../../../protocol/mod.js';
import { wholePartition } from '../../pages/id-ranges.js';
import { PageStore } from '../../pages/page-store.js';
import { VISIBILITIES } from '../../pages/repository.js';
import { NodeError } from '../../runtime/errors.js';
import { count } from '../../runtime/figures.js';
import type { Store } from '../../runtime/world.js';
import { section } from '../../storage/sections.js';
import { monitorOf } from '../../storage/store-monitor.js';

/** Throws if a file of the store or a stored page is damaged, so that no backup holds damage as good data. */
export async function requireIntact(store: Store): Promise<void> {
  await monitorOf(store)?.requireIntact();
  await requireIntactPages(store);
}

/** Passes an export on. It fails at once if a file is damaged, and at its end if it has left out a damaged page. */
export async function* checkedExport<Chunk>(store: Store, chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  await monitorOf(store)?.requireIntact();
  try {
    yield* chunks;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new NodeError('damaged-store', `the export is cut short, as ${error.message}; export again in a moment`);
  }
  await requireIntactPages(store);
}

async function requireIntactPages(store: Store): Promise<void> {
  let damaged = 0;
  for (const visibility of VISIBILITIES) {
    const pages = await PageStore.open(await section(store, `${visibility}Pages`));
    for (const partition of pages.occupied) {
      const ids = new Set<PageId>();
      for await (const versions of pages.versionsIn(wholePartition(partition))) {
        for (const { id } of pages.damaged(versions)) ids.add(id);
      }
      damaged += ids.size;
    }
  }
  if (damaged === 0) return;
  throw new NodeError(
    'damaged-store',
    `the disk has damaged ${count(damaged, 'stored page')}; run "rookery doctor --rebuild", and try again`,
  );
}
