// A link's promise is the log-odds that it leads to the topic, in whole steps, so that it can order a queue on disk.

export const MAX_PROMISE = 127;
const STEPS_PER_UNIT = 8;
const EVEN_ODDS = 72;
/** Hosts whose best links lie this close to the best of all are fetched from at the same time. */
const SLACK = 2;
/** A link with this much promise never waits for a better one. */
const GOOD_ENOUGH = EVEN_ODDS + 2 * STEPS_PER_UNIT;

/** The result stays below `MAX_PROMISE`, which is for seeds. */
export function promiseOfOdds(logOdds: number): number {
  return Math.max(0, Math.min(MAX_PROMISE - 1, Math.round(EVEN_ODDS + STEPS_PER_UNIT * logOdds)));
}

/** Whether a link may be fetched while the best one that waits has the promise `best`. */
export function isNearBest(promise: number, best = 0): boolean {
  return promise >= Math.min(best, GOOD_ENOUGH) - SLACK;
}
