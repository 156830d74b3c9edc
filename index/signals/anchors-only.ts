import { ANCHORS, BODY, type Evidence, TITLE, URL_PATH } from '../model/mod.js';
import { type QueryShares, shareWhere } from './signal.js';

/** Returns the share of the query that occurs in links to the page, but not in the page itself. */
export function anchorsOnly({ counts }: Evidence, { typed }: QueryShares): number {
  const ownCount = (word: number): number => counts[word][TITLE] + counts[word][URL_PATH] + counts[word][BODY];
  return shareWhere(typed, (word) => counts[word][ANCHORS] > 0 && ownCount(word) === 0);
}
