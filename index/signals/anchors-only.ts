import { ANCHORS, type Evidence } from '../model/mod.js';
import { hasOwn, type QueryShares, shareWhere } from './signal.js';

/** Returns the share of the query that occurs in links to the page, but not in the page itself. */
export function anchorsOnly(evidence: Evidence, { typed }: QueryShares): number {
  return shareWhere(typed, (word) => evidence.counts[word][ANCHORS] > 0 && !hasOwn(evidence, word));
}
