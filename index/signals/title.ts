import { placeInTitle } from '../analysis/title-compounds.js';
import type { Evidence } from '../model/mod.js';
import { isInTitle, type QueryShares, shareWhere } from './signal.js';

/**
 * Measures, from 0 to 1, how much the title is like the query, without the name of the site at its end. Half is the share
 * of the title that is the query. The other half falls quickly if either has a word that the other lacks.
 */
export function title(evidence: Evidence, { withParts, sequence }: QueryShares): number {
  const { titlePositions, summary } = evidence;
  const length = Math.max(1, summary.ownTitleWords);
  const covered = new Set<number>();
  for (const word of [...sequence, ...withParts.map((part) => part.word)]) {
    for (const place of titlePositions[word].map(placeInTitle)) if (place < length) covered.add(place);
  }
  const ofTitle = covered.size / length;
  const both = ofTitle * shareWhere(withParts, (word) => isInTitle(evidence, word));
  return both === 0 ? 0 : (ofTitle + both * both) / 2;
}
