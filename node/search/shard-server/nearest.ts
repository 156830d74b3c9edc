import { setImmediate } from 'node:timers/promises';
import {
  compareHits,
  type Hit,
  type PageId,
  type PartitionSet,
  QueryVector,
  TopKHeap,
  type WeightedQuery,
} from '../../../index/mod.js';
import type { EmbeddedQuery, SimilarPage, VectorShard } from '../../../protocol/mod.js';
import { isPageId } from '../../pages/entry.js';
import type { PageRepository } from '../../pages/repository.js';
import type { VectorStore } from '../../pages/vector-store.js';
import { chunks } from '../../runtime/grouping.js';

/** Scanning this many pages takes a few milliseconds, after which the event loop runs. */
const PAGES_PER_TURN = 100_000;
/**
 * A filter is tried on this many of each partition's nearest pages. The limit is by partition, so that the outcome does
 * not depend on which member answers for which.
 */
const FILTERED_PER_PARTITION = 128;
const PAGES_PER_PROBE = 1000;

/** Answers a search from a repository's vectors. It needs no model, since the query comes with its vector. */
export function vectorShardOf({
  pages,
  index,
  vectors,
}: Pick<PageRepository, 'pages' | 'index' | 'vectors'>): VectorShard {
  const storeFor = async ({ model, vector }: EmbeddedQuery): Promise<VectorStore | undefined> => {
    if (vectors?.model.id !== model || vectors.model.dimensions !== vector.length) return undefined;
    await vectors.settled();
    return vectors;
  };
  const matching = async (hits: Hit[], filter: WeightedQuery, k: number): Promise<Hit[]> => {
    const found: Hit[] = [];
    for (const some of chunks(hits, PAGES_PER_PROBE)) {
      const ids = some.map(({ id }) => id);
      const matches = new Set((await index.shard.probe(ids, filter)).map(({ id }) => id));
      if (found.push(...some.filter(({ id }) => matches.has(id))) >= k) break;
    }
    return found.slice(0, k);
  };
  return {
    async nearest(partitions, query, k, filter) {
      const store = await storeFor(query);
      const sum = (count: (partition: number) => number): number =>
        [...partitions].reduce((all, partition) => all + count(partition), 0);
      const total = sum((partition) => pages.summary(partition).pages);
      if (store === undefined) return { pages: [], total, embedded: 0, otherModel: vectors !== undefined };
      const vector = new QueryVector(query.vector);
      const hits = filter
        ? await matching(await scan(store, partitions, vector, () => new TopKHeap(FILTERED_PER_PARTITION)), filter, k)
        : await scan(store, partitions, vector, (last) => last ?? new TopKHeap(k));
      const found = hits.flatMap(({ id, score }) => compared(store, vector, id, score));
      return { pages: found, total, embedded: sum((partition) => store.embeddedIn(partition)), otherModel: false };
    },
    async similarities(ids, query) {
      const store = await storeFor(query);
      const vector = store && new QueryVector(query.vector);
      return store && vector ? ids.filter(isPageId).flatMap((id) => compared(store, vector, id, 0)) : [];
    },
  };
}

/** Scans each partition into the heap that `heapAfter` gives it, and returns the hits of all heaps, best first. */
async function scan(
  store: VectorStore,
  partitions: PartitionSet,
  vector: QueryVector,
  heapAfter: (last?: TopKHeap) => TopKHeap,
): Promise<Hit[]> {
  const heaps = new Set<TopKHeap>();
  let heap: TopKHeap | undefined;
  let scanned = 0;
  for (const partition of partitions) {
    const signs = store.signs(partition);
    if (signs === undefined) continue;
    heaps.add((heap = heapAfter(heap)));
    signs.scan(vector, heap);
    scanned += signs.size;
    if (scanned >= PAGES_PER_TURN) scanned = await setImmediate(0);
  }
  return [...heaps].flatMap((each) => each.sorted()).sort(compareHits);
}

function compared(store: VectorStore, vector: QueryVector, id: PageId, score: number): SimilarPage[] {
  const record = store.get(id);
  const similarity = record && vector.similarity(record.codes);
  return similarity ? [{ id, score, ...similarity }] : [];
}
