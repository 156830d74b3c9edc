import type { IndexStore } from './index-store.js';
import { SEGMENT_LIMIT, segmentKey } from './keys.js';

export function eraseSegment(store: IndexStore, segment: number): Promise<void> {
  return store.clear({ gte: segmentKey(segment), lt: segmentKey(segment + 1) });
}

/**
 * Erases segments and frees their disk space, with that of any erased earlier from number `from` on. LevelDB frees keys
 * only when it compacts their range, which it has no cause to do once writes have moved on to later segments.
 */
export async function eraseAndCompact(store: IndexStore, segments: number[], from: number): Promise<void> {
  // Any compaction writes out the memtable. Keys that left it together with their tombstones would not be compacted.
  await compact(store, from, from);
  for (const segment of segments) await eraseSegment(store, segment);
  await compact(store, from, Math.max(...segments) + 1);
}

/** Compacts a range of segments. Only the root database can do that, and a memory store does not need it. */
async function compact(store: IndexStore, from: number, to: number): Promise<void> {
  const root: unknown = 'db' in store ? store.db : store;
  if (!canCompact(root)) return;
  const [start, end] = [from, to].map((segment) => store.prefixKey(segmentKey(segment), 'buffer'));
  await root.compactRange(start, end, { keyEncoding: 'buffer' });
}

interface CompactableDatabase {
  compactRange(start: Buffer, end: Buffer, options: { keyEncoding: 'buffer' }): Promise<void>;
}

function canCompact(database: unknown): database is CompactableDatabase {
  return typeof database === 'object' && database !== null && 'compactRange' in database;
}

/** Erases what a crash left behind: segments half written, and those merged but not yet erased. */
export async function eraseSegmentsExcept(store: IndexStore, kept: number[]): Promise<void> {
  let from = 1;
  for (const segment of [...kept.toSorted((a, b) => a - b), SEGMENT_LIMIT]) {
    if (from < segment) await store.clear({ gte: segmentKey(from), lt: segmentKey(segment) });
    from = segment + 1;
  }
}
