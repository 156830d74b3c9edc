import { homeOf, SortedLinks } from '../../index/mod.js';
import type { AnchorWork } from './anchor-work.js';
import { mergeIntoLeaves } from './in-link-table.js';
import type { QueuedBlock } from './link-tables.js';

const STEPS = { row: 1, forward: 10, target: 25, leaf: 400 };

/** Merges the queued changes into the in-links, as many at a time as the buffer holds. Returns how many there were. */
export async function mergeChanges(work: AnchorWork): Promise<number> {
  const { context, tables } = work;
  let rows = 0;
  let blocks: QueuedBlock[] = [];
  let bytes = 0;
  for (const partition of work.assignment.partitions) {
    for (const block of tables.blocks('incoming', partition)) {
      blocks.push(block);
      bytes += block.bytes.length;
      if (work.pacer.spend(block.bytes.length / 256)) await work.pacer.pause();
      if (bytes < 2 * context.bufferBytes) continue;
      rows += await merge(work, blocks);
      [blocks, bytes] = [[], 0];
    }
  }
  return blocks.length === 0 ? rows : rows + (await merge(work, blocks));
}

/** The blocks leave their queues last. Until then all of this may be done again, to the same effect. */
async function merge(work: AnchorWork, blocks: QueuedBlock[]): Promise<number> {
  const { context, tables, router, pacer } = work;
  const changes = new SortedLinks(blocks.map(({ bytes }) => bytes));
  for (const _ of changes.sort()) await pacer.pause();

  for (let target = NaN, standsFor: number | undefined; changes.next();) {
    if (changes.target !== target) {
      ({ target } = changes);
      const source = tables.source(target);
      standsFor = source?.standsFor;
      if (source?.host !== undefined) tables.addId('stale', homeOf(target), target);
      pacer.spend(STEPS.target);
    }
    if (standsFor !== undefined) router.forward(changes, standsFor);
    if (pacer.spend(standsFor === undefined ? STEPS.row : STEPS.forward)) await pacer.pause();
  }
  changes.rewind();
  for await (const { write, last } of mergeIntoLeaves(tables.store, changes)) {
    tables.write(write);
    if (last && tables.pendingBytes >= context.bufferBytes) await tables.commit();
    if (pacer.spend(STEPS.leaf)) await pacer.pause();
  }
  for (const block of blocks) tables.remove(block);
  await tables.commit();
  return changes.size;
}
