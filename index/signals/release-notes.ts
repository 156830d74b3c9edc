import type { Evidence } from '../model/mod.js';
import { isInTitle, type QueryShares, shareWhere } from './signal.js';

/** Matches a URL whose last segment ends in a version, as `/news/2.1.html` and `/release-15-4` do. A date is no version. */
const NAMED_BY_VERSION = /(?:\/|[a-z][._-]?)\d{1,3}(?:[._-]\d{1,3}){1,3}(?:\.[a-z]+)*\/?$/i;

/**
 * Notes on one release mention every subject that changed in it, and explain none. For a page that is named by a version,
 * this returns the share of the query that its title lacks, so a search for the notes themselves still finds them.
 */
export function releaseNotes(evidence: Evidence, { withParts }: QueryShares): number {
  const path = evidence.summary.url.replace(/^[^/]*\/\/[^/]*/, '');
  return NAMED_BY_VERSION.test(path) ? shareWhere(withParts, (word) => !isInTitle(evidence, word)) : 0;
}
