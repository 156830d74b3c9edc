import { NO } from './formula.js';
import type { AccessRound, ListScan } from './list-scan.js';
import type { PlanOutcome } from './plan.js';

/** Batches double in each round, so the lists of honest peers end long before this many rounds. */
const MAX_ROUNDS = 24;

/**
 * Fagin's algorithm (Combining fuzzy information from multiple systems, 1996) makes sorted accesses to all lists in
 * parallel until k pages have been seen in every one, then random accesses for the other pages seen. If exclusions or
 * phrases then leave fewer than k, it reads on.
 */
export async function fagin(scan: ListScan): Promise<PlanOutcome> {
  let batch = scan.k + 1;
  let checks = 2 * scan.k;
  while (!scan.topKSeen || scan.pending.length > 0) {
    if (scan.rounds === MAX_ROUNDS) return scan.handover(`no answer within ${MAX_ROUNDS} rounds`);
    let failure: string | undefined;
    if (scan.pending.length > 0 && (scan.allMatchesSeen || seenInEveryList(scan) >= scan.k)) {
      const round = randomAccess(scan, checks);
      if (round.checks.length > 0) checks *= 2;
      failure = await scan.run('random access', round);
    } else {
      failure = await scan.run('sorted access', sortedAccess(scan, batch));
      batch *= 2;
    }
    if (failure) return scan.handover(failure);
  }
  return scan.finish();
}

/** Counts the pages whose impact is known in every list, and whose score is strictly above that of any unseen page. */
function seenInEveryList(scan: ListScan): number {
  const bound = scan.unseenBound;
  return scan.count(({ matches, lower, upper }) => matches !== NO && lower === upper && lower > bound);
}

function sortedAccess(scan: ListScan, count: number): AccessRound {
  const { cover } = scan;
  const reads = scan.words
    .filter((word) => word.multiplier > 0 || cover.includes(word))
    .flatMap((word) => word.lists)
    .filter((list) => list.next > 0)
    .map((list) => ({ list, count: Math.min(count, list.readDownTo(0).count), floor: 0, outline: false }));
  return { reads, probes: [], checks: [] };
}

function randomAccess(scan: ListScan, checks: number): AccessRound {
  const probes = scan.pending.map((page) => ({ page, words: scan.unknownWords(page) }));
  const forHomes = probes.filter(({ words }) => words.length === 0).map(({ page }) => page);
  return { reads: [], probes, checks: forHomes.slice(0, checks) };
}
