import { packAscending, type PageId, unpackNumbers } from '../../index/mod.js';
import { chunks, groupBy } from '../runtime/grouping.js';

export const IDS_PER_LOOKUP = 65_536;
/** A longer chain of redirects resolves to no page, and so does any loop. */
export const MAX_ALIAS_HOPS = 10;

/**
 * Finds the page that each target stands for, by asking the workers of their partitions. `lookUp` answers with packed
 * pairs of an id and the id that it stands for. `workerOf` gives -1 for a partition that has no worker.
 */
export async function resolveTargets(
  targets: ReadonlySet<PageId>,
  workerOf: (id: PageId) => number,
  lookUp: (worker: number, ids: Uint8Array<ArrayBuffer>) => Promise<Uint8Array>,
): Promise<(target: PageId) => PageId | undefined> {
  const standsFor = new Map<PageId, PageId>();
  let wanted = targets;
  for (let hop = 0; hop <= MAX_ALIAS_HOPS && wanted.size > 0; hop++) {
    const byWorker = groupBy(Float64Array.from(wanted).sort(), workerOf);
    byWorker.delete(-1);
    const further: PageId[] = [];
    await Promise.all(
      [...byWorker].map(async ([worker, ids]) => {
        for (const chunk of chunks(ids, IDS_PER_LOOKUP)) {
          const pairs = unpackNumbers(await lookUp(worker, packAscending(chunk)));
          for (let i = 0; i + 1 < pairs.length; i += 2) {
            if (workerOf(pairs[i]) !== worker) continue;
            standsFor.set(pairs[i], pairs[i + 1]);
            if (pairs[i] !== pairs[i + 1]) further.push(pairs[i + 1]);
          }
        }
      }),
    );
    wanted = new Set(further.filter((id) => !standsFor.has(id)));
  }
  return (target) => followAliases(standsFor, target);
}

/**
 * Follows aliases from an id to a page, if there is one. `standsFor` maps a page to itself and an alias to its target.
 */
export function followAliases(standsFor: ReadonlyMap<PageId, PageId>, start: PageId): PageId | undefined {
  let id: PageId | undefined = start;
  for (let hop = 0; hop <= MAX_ALIAS_HOPS && id !== undefined; hop++) {
    const next = standsFor.get(id);
    if (next === id) return id;
    id = next;
  }
  return undefined;
}
