import type { ChangeHistory } from '../state/url-record.js';

// This follows Cho and Garcia-Molina. A page changes as a Poisson process of rate λ. Checked f times a day, it is fresh
// for the share F = (1 - e^-r) / r of the time, where r = λ / f. The best use of a budget gives every page the same
// weighted gain from one more check, w · dF/df = w · (1 - e^-r · (1 + r)) / λ. That gain is the Lagrange multiplier.

/** A class of pages that the policy treats alike. */
export interface RefreshClass {
  /** The expected number of changes a day. */
  rate: number;
  weight: number;
  /** The longest that such a page may go unchecked, so that none starves. */
  maxDays: number;
}

const MIN_DAYS = 1 / 24;
/** Older checks are discounted by this factor, so that the estimate follows a page whose rate changes. */
const DISCOUNT = 0.95;
/** The prior is over the base-2 logarithm of the rate: a change every 16 days, give or take a factor of 4. */
const PRIOR = { mean: -4, deviation: 2 };
const [SLOWEST, FASTEST] = [-10, 6];

export function addCheck(history: ChangeHistory | undefined, days: number, changed: boolean): ChangeHistory {
  const { checks, changes, days: before } = history ?? { checks: 0, changes: 0, days: 0 };
  return {
    checks: checks * DISCOUNT + 1,
    changes: changes * DISCOUNT + Number(changed),
    days: before * DISCOUNT + days,
  };
}

/**
 * Estimates the changes a day as the geometric mean of the posterior. A check cannot tell one change from several, so
 * the plain quotient would be too low, and without a prior the plan would mostly follow the noise of a few checks.
 */
export function changeRate(history: ChangeHistory | undefined): number {
  if (!history || history.days <= 0) return 2 ** PRIOR.mean;
  const { checks, changes, days } = history;
  let [moment, mass] = [0, 0];
  for (let exponent = SLOWEST; exponent <= FASTEST; exponent++) {
    const perCheck = (2 ** exponent * days) / checks;
    const prior = Math.exp(-(((exponent - PRIOR.mean) / PRIOR.deviation) ** 2) / 2);
    const weight = prior * (-Math.expm1(-perCheck)) ** changes * Math.exp(-perCheck * (checks - changes));
    moment += weight * exponent;
    mass += weight;
  }
  // Checks that no rate explains, such as changes within milliseconds, can round every weight to 0.
  return 2 ** (mass > 0 ? moment / mass : PRIOR.mean);
}

/** Finds the root of a rising function between two positive bounds, by bisection. */
function solve(rising: (x: number) => number, low: number, high: number): number {
  for (let i = 0; i < 32; i++) {
    const middle = Math.sqrt(low * high);
    if (rising(middle) < 0) low = middle;
    else high = middle;
  }
  return high;
}

/** Returns the days between two checks. A page that changes too fast to be kept fresh gets the longest interval. */
export function intervalDays({ rate, weight, maxDays }: RefreshClass, multiplier: number): number {
  const gain = (multiplier * rate) / weight;
  if (gain >= 1) return maxDays;
  const changesPerCheck = solve((r) => 1 - Math.exp(-r) * (1 + r) - gain, 1e-6, 50);
  return Math.min(maxDays, Math.max(MIN_DAYS, changesPerCheck / rate));
}

/** Finds the multiplier at which these pages use `checksPerDay`, as far as the bounds on their intervals allow. */
export function multiplierFor(classes: (RefreshClass & { pages: number })[], checksPerDay: number): number {
  const checks = (multiplier: number): number =>
    classes.reduce((sum, each) => sum + each.pages / intervalDays(each, multiplier), 0);
  return solve((multiplier) => checksPerDay - checks(multiplier), 1e-9, 1e9);
}
