import { type Evidence, HEADINGS, TITLE } from '../model/mod.js';
import { type QueryShares, shareWhere } from './signal.js';

/** Returns the share of the query in the title or a heading, where a page defines what other pages only mention. */
export function headings({ counts }: Evidence, { typed }: QueryShares): number {
  return shareWhere(typed, (word) => counts[word][TITLE] + counts[word][HEADINGS] > 0);
}
