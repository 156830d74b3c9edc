import type { Evidence } from '../model/mod.js';
import { isInTitle, type QueryShares, shareWhere } from './signal.js';

/** Matches a file that is named by a version and no more, as `2.1.html` and `v3_7_0` are, or by a numbered release. */
const NAMED_BY_VERSION =
  /\/(?:v?\d{1,3}(?:(?:\.\d{1,3}){1,3}|(?:_\d{1,3}){2,3})(?:\.[a-z]+)*|release[-_]v?\d[^/]*\/?)$/i;

/**
 * Notes on one release mention every subject that changed in it, and explain none. For a page that is named by a version,
 * this returns the share of the query that its title lacks, so a search for the notes themselves still finds them.
 */
export function releaseNotes(evidence: Evidence, { withParts }: QueryShares): number {
  const path = evidence.summary.url.replace(/^[^/]*\/\/[^/]*/, '');
  return NAMED_BY_VERSION.test(path) ? shareWhere(withParts, (word) => !isInTitle(evidence, word)) : 0;
}
