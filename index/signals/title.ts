import { type Evidence, TITLE } from '../model/mod.js';
import { type QueryShares, shareWhere } from './signal.js';

/** Returns the share of the query that the title has, times the share of the title that is the query. */
export function title({ titlePositions, lengths }: Evidence, { withParts }: QueryShares): number {
  const covered = new Set(withParts.flatMap(({ word }) => titlePositions[word].slice(0, 1)));
  const ofQuery = shareWhere(withParts, (word) => titlePositions[word].length > 0);
  return ofQuery * Math.min(1, covered.size / Math.max(1, lengths[TITLE]));
}
