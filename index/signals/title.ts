import { type Evidence, TITLE } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** Returns the share of the query that the title has, times the share of the title that is the query. */
export function title({ titlePositions, lengths }: Evidence, { withParts }: QueryShares): number {
  const found = withParts.filter(({ word }) => titlePositions[word].length > 0);
  const covered = new Set(found.map(({ word }) => titlePositions[word][0]));
  const ofQuery = found.reduce((sum, { share }) => sum + share, 0);
  return ofQuery * Math.min(1, covered.size / Math.max(1, lengths[TITLE]));
}
