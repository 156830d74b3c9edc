import { ANCHORED_TERM } from '../analysis/sections.js';
import type { Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** A definition that has every word counts as much as a heading that is this much the query. */
const DEFINITION = 0.75;

/**
 * Measures, from 0 to 1, how much one heading is like the query: the share of the query that it has, times the share of it
 * that is the query. The length of a defined term does not count, since a function's parameters follow its name.
 */
export function headings({ summary, bodyPositions }: Evidence, { withParts }: QueryShares): number {
  const { starts, headingEnds, depths } = summary.sections;
  const found = new Map<number, { share: number; positions: number[] }>();
  for (const { word, share } of withParts) {
    const positions = bodyPositions[word];
    for (let i = 0, section = 0, last = -1; i < positions.length; i++) {
      while (section + 1 < starts.length && starts[section + 1] <= positions[i]) section++;
      if (positions[i] >= headingEnds[section] || section === last) continue;
      const heading = found.get((last = section)) ?? { share: 0, positions: [] };
      heading.share += share;
      if (!heading.positions.includes(positions[i])) heading.positions.push(positions[i]);
      found.set(section, heading);
    }
  }
  let best = 0;
  for (const [section, { share, positions }] of found) {
    const ofHeading = positions.length / (headingEnds[section] - starts[section]);
    if (depths[section] < ANCHORED_TERM) best = Math.max(best, share * ofHeading);
    else if (depths[section] === ANCHORED_TERM) best = Math.max(best, DEFINITION * share * share);
  }
  return best;
}
