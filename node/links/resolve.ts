import { packAscending, type PageId, unpackNumbers } from '../../index/mod.js';

export const IDS_PER_LOOKUP = 65_536;
/** A longer chain of redirects, and so any loop, leads nowhere. */
export const MAX_ALIAS_HOPS = 10;

/**
 * Finds the page that each target stands for, by asking the workers of their partitions. `lookUp` answers with packed
 * pairs of an id and the id that it stands for.
 */
export async function resolveTargets(
  targets: ReadonlySet<PageId>,
  workerOf: (id: PageId) => number,
  lookUp: (worker: number, ids: Uint8Array<ArrayBuffer>) => Promise<Uint8Array>,
): Promise<(target: PageId) => PageId | undefined> {
  const standsFor = new Map<PageId, PageId>();
  let wanted = targets;
  for (let hop = 0; hop <= MAX_ALIAS_HOPS && wanted.size > 0; hop++) {
    const byWorker = new Map<number, PageId[]>();
    for (const id of Float64Array.from(wanted).sort()) {
      const worker = workerOf(id);
      if (worker >= 0 && byWorker.get(worker)?.push(id) === undefined) byWorker.set(worker, [id]);
    }
    const further: PageId[] = [];
    await Promise.all(
      [...byWorker].map(async ([worker, ids]) => {
        for (let start = 0; start < ids.length; start += IDS_PER_LOOKUP) {
          const pairs = unpackNumbers(await lookUp(worker, packAscending(ids.slice(start, start + IDS_PER_LOOKUP))));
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
  return (target) => endOfAliases(standsFor, target);
}

/** The page that an id leads to, if any. In `standsFor` a page stands for itself, and an alias for its target. */
export function endOfAliases(standsFor: ReadonlyMap<PageId, PageId>, start: PageId): PageId | undefined {
  let id: PageId | undefined = start;
  for (let hop = 0; hop <= MAX_ALIAS_HOPS && id !== undefined; hop++) {
    const next = standsFor.get(id);
    if (next === id) return id;
    id = next;
  }
  return undefined;
}
