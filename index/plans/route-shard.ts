import type { PartitionSet } from '../model/partition.js';
import type { Term } from '../model/query.js';
import { type CollectionTotals, MAX_IMPACT, SATURATION, stepLength } from '../model/scoring.js';

/** A route says which home partitions have pages with one term. */
export interface TermHomes {
  frequency: number;
  /** This counts the pages that have the term only in their rest. */
  restOnly: number;
  homes: PartitionSet;
  /** For each of `homes` in turn, this has a ceiling that no page's impact there exceeds. */
  ceilings: Uint8Array;
}

export interface TermRoutes {
  /** The ceilings hold under the average lengths of these totals. */
  totals: CollectionTotals;
  routes: TermHomes[];
  /** These homes have not reported on these terms yet, and so may hold any of them. */
  unreported: PartitionSet;
}

export interface RouteShard {
  routes(terms: Term[]): Promise<TermRoutes>;
}

/** A ceiling is an impact rounded up to one byte. */
const CEILING_UNIT = MAX_IMPACT / 0xff;

export function ceilingOf(impact: number): number {
  return Math.ceil(impact / CEILING_UNIT);
}

export function impactUnder(ceiling: number): number {
  return ceiling * CEILING_UNIT;
}

/**
 * Converts a ceiling to other average lengths. When a field's average grows r times, what an occurrence there adds to
 * the weighted frequency grows at most r times, so the largest ratio keeps the ceiling an upper bound.
 */
export function rescaleCeiling(ceiling: number, from: readonly number[], to: readonly number[]): number {
  let ratio = 1;
  for (let field = 0; field < to.length; field++) {
    if (to[field] > from[field]) ratio = Math.max(ratio, stepLength(to[field]) / stepLength(from[field]));
  }
  if (ratio === 1 || ceiling === 0xff) return ceiling;
  // Impacts are rounded, so the true value may lie a little higher.
  const unrounded = impactUnder(ceiling) + 1;
  const x = (ratio * SATURATION * unrounded) / (MAX_IMPACT - unrounded);
  return Math.min(0xff, ceilingOf((MAX_IMPACT * x) / (SATURATION + x)));
}
