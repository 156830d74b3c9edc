// After Cho and Garcia-Molina. A page changes as a Poisson process of rate λ. Checked f times a day it is fresh for
// the share F = (1 - e^-r) / r of the time, where r = λ / f. The best use of a budget gives every page the same
// weighted gain from one more check, w · dF/df = w · (1 - e^-r · (1 + r)) / λ. That common gain is the "price".

export const DAY_MS = 86_400_000;

/** What the rechecks of a page have shown. */
export interface History {
  checks: number;
  changes: number;
  /** The time that the checks cover. */
  days: number;
}

/** Pages that are alike to the policy. */
export interface Demand {
  /** Changes a day. */
  rate: number;
  weight: number;
  /** The longest that such a page may go unchecked, so that none starves. */
  maxDays: number;
}

const MIN_DAYS = 1 / 24;
/** Old checks fade, so that a page that changes its habits is followed. */
const MEMORY = 0.95;
/** Rates are weighed as powers of 2. A page is first taken to change every 16 days, give or take a factor of 4. */
const PRIOR = { mean: -4, deviation: 2 };
const [SLOWEST, FASTEST] = [-10, 6];

export function observed(history: History | undefined, days: number, changed: boolean): History {
  const { checks, changes, days: before } = history ?? { checks: 0, changes: 0, days: 0 };
  return { checks: checks * MEMORY + 1, changes: changes * MEMORY + Number(changed), days: before * MEMORY + days };
}

/**
 * Changes a day: the geometric mean of the posterior. A check cannot tell one change from several, so the plain quotient
 * would be too low, and a few checks say so little that without a prior the plan would mostly follow their noise.
 */
export function changeRate(history: History | undefined): number {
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

/** The root of a rising function between two positive bounds. */
function solve(rising: (x: number) => number, low: number, high: number): number {
  for (let i = 0; i < 32; i++) {
    const middle = Math.sqrt(low * high);
    if (rising(middle) < 0) low = middle;
    else high = middle;
  }
  return high;
}

/** Days between two checks. A page that changes too fast to be kept fresh at this price gets only the least. */
export function intervalDays({ rate, weight, maxDays }: Demand, price: number): number {
  const gain = (price * rate) / weight;
  if (gain >= 1) return maxDays;
  const changesPerCheck = solve((r) => 1 - Math.exp(-r) * (1 + r) - gain, 1e-6, 50);
  return Math.min(maxDays, Math.max(MIN_DAYS, changesPerCheck / rate));
}

/** The price at which these pages use `checksPerDay`, as far as the bounds on their intervals allow. */
export function priceFor(demands: (Demand & { pages: number })[], checksPerDay: number): number {
  const checks = (price: number): number =>
    demands.reduce((sum, demand) => sum + demand.pages / intervalDays(demand, price), 0);
  return solve((price) => checksPerDay - checks(price), 1e-9, 1e9);
}
