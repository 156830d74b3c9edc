import { groupBy } from '../runtime/grouping.js';

/** A crawler is reported only if an honest one would fare as badly with less than this probability. */
const SIGNIFICANCE = 1 / 4000;
/** Some sites answer each visitor differently, so a small share of differences, or those of a few hosts, is allowed. */
const TOLERATED_SHARE = 0.03;
const MIN_HOSTS = 3;
const HOUR_MS = 3_600_000;

/**
 * A check fetches a page twice, so that the time from signing to the first fetch equals the time to the second.
 * - `same`: all three versions agree.
 * - `differed`: the two fetches agree, and the signed page does not.
 * - `changed`: the first fetch agrees with the signed page, and the second does not.
 * - `volatile`: each version differs from the one before, which shows nothing.
 */
export type CheckOutcome = 'same' | 'differed' | 'changed' | 'volatile';

export interface FinishedCheck {
  /** This is the stamp of the record that was checked. */
  stamp: number;
  host: string;
  signedAt: number;
  /** It is true if the first fetch came soon after the signing. */
  fresh: boolean;
  outcome: CheckOutcome;
}

/**
 * Says whether a crawler's pages differ more often than change on the web explains. A page is as likely to change in
 * the first interval of a check as in the second, so for an honest crawler `differed` and `changed` are equally likely,
 * however fast its sites change. This is McNemar's test. Fresh pages are judged apart, as few of them have changed.
 */
export function keepsDiffering(checks: FinishedCheck[]): boolean {
  return [...groupBy(checks, ({ fresh }) => fresh).values()].some(isSignificant);
}

function isSignificant(checks: FinishedCheck[]): boolean {
  const hosts = new Set(checks.flatMap(({ host, outcome }) => (outcome === 'differed' ? host : [])));
  if (hosts.size < MIN_HOSTS || excess(checks) < TOLERATED_SHARE * checks.length) return false;
  // One change to a site's template changes all its pages, so the checks that it could affect share one vote.
  const groups = groupBy(checks, ({ host, fresh, signedAt }) =>
    fresh ? `${host} ${Math.floor(signedAt / HOUR_MS)}` : host,
  );
  const votes = [...groups.values()].map(excess).filter((vote) => vote !== 0);
  return chanceOfHeads(votes.filter((vote) => vote > 0).length, votes.length) < SIGNIFICANCE;
}

function excess(checks: FinishedCheck[]): number {
  return checks.reduce((sum, { outcome }) => sum + Number(outcome === 'differed') - Number(outcome === 'changed'), 0);
}

/** Returns the probability of at least this many heads in tosses of a fair coin. */
function chanceOfHeads(heads: number, tosses: number): number {
  let sum = 0;
  for (let k = tosses, chance = 2 ** -tosses; k >= heads; k--) {
    sum += chance;
    chance *= k / (tosses - k + 1);
  }
  return sum;
}
